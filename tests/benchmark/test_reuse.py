"""Work that ran a user's code is reused only with --resume, and even then not after a change that shows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import loguniform
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from mlpbench.benchmark.outside.importing import Given, imported
from mlpbench.benchmark.outside.loading import outside_method
from support import ALONE, OWN_ESTIMATORS, runs_of

LATE = """
import os, sys


class Forking(Nearest):
    def fit(self, X, y):
        if hasattr(os, "fork") and not (child := os.fork()):
            sys.exit(0)
        assert os.waitpid(child, 0)[1] == 0 if hasattr(os, "fork") else not os.system("exit")
        return super().fit(X, y)


class Helped(Nearest):
    def predict(self, X):
        return (super().predict(X) + int(open("shift.txt").read())) % 3
"""


def test_a_users_fits_are_trained_again_unless_they_ask_to_resume(cli):
    Path("late.py").write_text(OWN_ESTIMATORS + LATE)
    command = ("compare", "uci/iris", "--estimator", "Helped=late.py:Helped", *ALONE, "--jobs", 1)
    Path("shift.txt").write_text("0")
    assert min(runs_of(cli(*command).json)["uci/iris", "Helped", "accuracy"]) > 75
    Path("shift.txt").write_text("1")
    changed = cli(*command)
    assert "Reused: majority (2)." in changed.err
    assert max(runs_of(changed.json)["uci/iris", "Helped", "accuracy"]) < 25
    assert "Reused: majority (2) and Helped (2)" in cli(*command, "--resume").err
    Path("shift.txt").unlink()  # so that this run finishes none, as if it were interrupted
    assert "Resuming" not in cli(*command, "--fresh").err
    assert "Reused: majority (2)." in cli(*command, "--resume").err
    cli(*command, "--fresh", "--resume").refused("contradict")


def test_a_changed_file_or_library_is_another_estimator(monkeypatch, tmp_path):
    Path("late.py").write_text(OWN_ESTIMATORS)
    monkeypatch.syspath_prepend(tmp_path)
    signatures = [outside_method(imported("--estimator", "m=late.py:Nearest")).signature for _ in range(2)]
    Path("late.py").write_text(OWN_ESTIMATORS + LATE)
    signatures.append(outside_method(imported("--estimator", "m=late.py:Nearest")).signature)
    Path("library-2.0.dist-info").mkdir()
    signatures.append(outside_method(imported("--estimator", "m=late.py:Nearest")).signature)
    assert (signatures[0] == signatures[1], len(set(signatures))) == (True, 3)


def test_an_estimator_that_starts_a_process_is_scored(cli):
    Path("late.py").write_text(OWN_ESTIMATORS + LATE)
    assert cli("compare", "uci/iris", "--estimator", "f=late.py:Forking", *ALONE, "--jobs", 1).json["failures"] == []


def test_what_a_parameter_does_not_print_is_part_of_the_signature():
    def method(**params):
        return outside_method(Given("m", make_pipeline(FunctionTransformer(**params), LogisticRegression())))

    long = pd.Series(np.zeros(1000))
    signatures = [method(kw_args={"w": one}).signature for one in (long, long.copy(), long.mask(long.index == 500, 1))]
    assert signatures[0] == signatures[1] != signatures[2]


@pytest.mark.parametrize(("old", "new"), [("a,b,", "b,a,"), ("left", "port")])
def test_other_names_or_spellings_are_another_table(cli, old, new):
    rows = "a,b,y\n" + "".join(
        f"{number * 7 % 11},{('left', 'right')[number % 3 > 0]},{number % 2}\n" for number in range(19)
    )
    Path("d.csv").write_text(rows)
    assert cli("compare", "d.csv", *ALONE).code == 0
    assert "Resuming" in cli("compare", "d.csv", *ALONE).err
    Path("d.csv").write_text(rows.replace(old, new))
    again = cli("compare", "d.csv", *ALONE)
    assert (again.code, "Resuming" in again.err) == (0, False)


def test_a_distribution_is_part_of_the_signature_and_its_address_is_not():
    def signature(high):
        return outside_method(
            Given("s", RandomizedSearchCV(LogisticRegression(), {"C": loguniform(1e-3, high)}))
        ).signature

    assert signature(1) == signature(1) != signature(2)
