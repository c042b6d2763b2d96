"""An outside estimator's finished fit is reused only while all that it could have read is unchanged."""

import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import loguniform
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from mlpbench.benchmark.outside.loading import load_outside_method, outside_method
from mlpbench.core.runner.dependencies import why_stale
from mlpbench.core.runner.tracking import tracked
from support import ALONE, OWN_ESTIMATORS, runs_of

LATE = """
import os, sys


class Late(Nearest):
    def __init__(self, steps=3):
        self.steps = steps

    def fit(self, X, y):
        self.shift_ = int(os.environ.get("SHIFT", 0))
        if len(X) > 80:
            import late_helper

            self.shift_ += late_helper.SHIFT
        return super().fit(X, y)

    def predict(self, X):
        return (super().predict(X) + self.shift_) % len(self.classes_)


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


def test_finished_fits_are_reused_only_while_the_files_that_they_read_are_unchanged(cli):
    Path("late.py").write_text(OWN_ESTIMATORS + LATE)
    command, key = (
        ("compare", "uci/iris", "--estimator", "Helped=late.py:Helped", *ALONE, "--jobs", 1),
        ("uci/iris", "Helped", "accuracy"),
    )
    Path("shift.txt").write_text("0")
    assert min(runs_of(cli(*command).json)[key]) > 75
    assert "Reused: majority (2) and Helped (2)" in cli(*command).err
    Path("shift.txt").write_text("1")
    changed = cli(*command)
    assert "shift.txt, which has changed" in changed.err
    assert "Reused: majority (2)." in changed.err
    assert max(runs_of(changed.json)[key]) < 25
    assert "Resuming" not in cli(*command, "--fresh").err


def test_no_old_score_is_shown_after_a_change_that_only_some_fits_or_no_file_shows(cli, monkeypatch):
    Path("late.py").write_text(OWN_ESTIMATORS + LATE)
    Path("late_helper.py").write_text("SHIFT = 0")
    command = (
        "suite",
        "uci/iris",
        "uci/hepatitis",
        "uci/wine",
        "--estimator",
        "late=late.py:Late",
        *ALONE,
        "--jobs",
        1,
    )

    def scores():
        runs = runs_of(cli(*command).json)
        return [min(runs[name, "late", "accuracy"]) > 70 for name in ("uci/iris", "uci/wine")]

    assert scores() == [True, True]
    Path("late_helper.py").write_text("SHIFT = 1  # for the largest table only")
    assert scores() == [True, False]
    monkeypatch.setenv("SHIFT", "1")
    assert scores() == [False, False]


def test_an_estimator_that_starts_a_process_is_scored_and_never_reused(cli):
    Path("late.py").write_text(OWN_ESTIMATORS + LATE)
    command = ("compare", "uci/iris", "--estimator", "forking=late.py:Forking", *ALONE, "--jobs", 1)
    assert cli(*command).json["failures"] == []
    again = cli(*command).err
    assert "forking starts another process, so what it read cannot be known" in again
    assert "Reused: majority (2)." in again


@pytest.mark.parametrize(
    "code",
    [
        "open(chr(97) + '/b').read()",
        "import pathlib; list(pathlib.Path(chr(97)).glob('*'))",
        "import os; os.path.getsize('a/b')",
        "import ctypes",  # compiled code could open any file
        "import os; 'SETTING' in os.environ",
        "import os; [name for name in os.environ if name.startswith('SET')]",
        "import pathlib; pathlib.Path(chr(97), 'c').exists()",
    ],
)
def test_what_an_import_could_have_read_is_a_dependency(code, monkeypatch, tmp_path):
    (tmp_path / "own").mkdir()
    monkeypatch.chdir(tmp_path / "own")
    Path("a").mkdir()
    Path("a/b").write_text("1")
    Path("reader.py").write_text(f"{code}\nfrom sklearn.svm import SVC")
    dependencies = load_outside_method("svm=reader.py:SVC").dependencies
    assert why_stale(dependencies, {}) is None
    Path("a/b").write_text("22")
    Path("a/c").touch()
    monkeypatch.setenv("SETTING", "1")
    assert "which has changed" in why_stale(dependencies, {})


def test_a_file_that_changes_while_the_work_runs_is_never_taken_as_unchanged():
    Path("a").write_text("1")
    with tracked() as tracker:
        Path("a").read_text()
        os.utime("a", (time.time() + 5,) * 2)
    assert "which has changed" in why_stale(tracker.dependencies(), {})


def test_what_a_parameter_does_not_print_is_part_of_the_signature_or_unknown():
    def method(**params):
        return outside_method("m", make_pipeline(FunctionTransformer(**params), LogisticRegression()))

    long = pd.Series(np.zeros(1000))
    signatures = [method(kw_args={"w": one}).signature for one in (long, long.copy(), long.mask(long.index == 500, 1))]
    assert signatures[0] == signatures[1] != signatures[2]
    assert why_stale(method(func=np.log1p).dependencies, {}) is None
    assert "cannot be known" in why_stale(method(func=lambda x: x + len(long)).dependencies, {})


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
        return outside_method("s", RandomizedSearchCV(LogisticRegression(), {"C": loguniform(1e-3, high)})).signature

    assert signature(1) == signature(1) != signature(2)
