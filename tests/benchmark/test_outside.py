"""An outside estimator cannot spoil a run, and is judged fairly."""

import json
import os
import signal
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import psutil
import pytest
import sklearn
from scipy.stats import loguniform
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, RandomizedSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mlpbench
from mlpbench.core.errors import InternalError, RunError
from mlpbench.core.runner import workers
from mlpbench.core.seeds import Seed
from mlpbench.kernels.compiler.watching import compiling_timed
from mlpbench.methods.estimator_fitting import LibraryClassifier, seeded
from support import ALONE, COMMAND, FIXTURES, OWN_ESTIMATORS, interruptible, needs_signals, runs_of, spawn

UNRULY = """
import ctypes, os, subprocess, sys, threading, time

print("printed at import")
LIBC = ctypes.CDLL("msvcrt" if os.name == "nt" else None)
LIBC.printf(b"printed by compiled code at import")
LOCK = threading.Lock()


class Acting(Nearest):
    def __init__(self, act="pass", classes=None, row=(1, 0, 0)):
        self.act, self.classes, self.row = act, classes, row

    def fit(self, X, y):
        exec(self.act, {"LIBC": LIBC, "ctypes": ctypes, "os": os, "subprocess": subprocess, "sys": sys, "time": time})
        super().fit(X, y)
        self.order_, self.classes_ = self.classes_, self.classes or self.classes_
        return self

    def predict(self, X):
        return np.zeros(len(X), int)

    def predict_proba(self, X):
        return np.tile(self.row, (len(X), 1))


class Locking(Nearest):
    def fit(self, X, y):
        with LOCK:
            return super().fit(X, y)


class Mistaken(Nearest):
    def fit(self, X, y):
        return 1 / (len(X) - len(y))


talker = Acting("print(chr(945)); LIBC.printf(b'talk'); os.chdir('..')")
crasher = Acting("import faulthandler; faulthandler._sigsegv()")
leaver, sleeper = Acting("os._exit(0)"), Acting("time.sleep(99)")
shifted, negative = Acting(classes=[1, 2, 3]), Acting(row=(11, -5, -5))
spinner = Acting("child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)']);"
                 "open('pids', 'a').write(f'{os.getpid()} {child.pid} '); 9**9**9")
"""


@pytest.fixture(autouse=True)
def own_estimators():
    Path("mine.py").write_text(OWN_ESTIMATORS + UNRULY)


def estimators(*names):
    return [word for name in names for word in ("--estimator", f"{name}=mine.py:{name}")]


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    return False


def test_whatever_an_estimator_does_its_failure_is_named_and_the_rest_goes_on():
    causes = {
        "crasher": "its process" if os.name == "nt" else "Segmentation fault",
        "leaver": "exit code 0",
        "sleeper": "time limit of 2 s",
        "shifted": "classes_",
        "negative": "none below 0",
    }
    options = (*estimators(*causes, "talker", "Locking"), "--time-limit", 2, "--runs", 1, *ALONE[:4], *ALONE[6:])
    record = spawn("compare", "uci/iris", *options).json
    failures = {failure["method"]: failure["message"] for failure in record["failures"]}
    assert set(failures) == set(causes)
    assert [name for name, cause in causes.items() if cause not in failures[name]] == []
    assert {method for _, method, _ in runs_of(record)} == {"majority", "talker", "Locking"}
    assert json.loads(Path("here/result.json").read_text()) == record


@pytest.mark.parametrize("is_killed", [pytest.param(False, marks=needs_signals), True])
def test_no_worker_or_child_of_one_outlives_the_command(is_killed):
    command = [*COMMAND, "compare", "uci/iris", *estimators("spinner"), *map(str, ALONE), "--quiet", "--jobs", "1"]
    with interruptible(command) as process:
        while not (Path("pids").exists() and Path("pids").read_text()) and process.poll() is None:
            time.sleep(0.02)
        pids = Path("pids").read_text().split()
        assert all(map(is_running, pids))
        process.kill() if is_killed else process.send_signal(signal.SIGINT)
        assert (process.wait(20) == 130) != is_killed
    deadline = time.monotonic() + 10
    while any(map(is_running, pids)) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not any(map(is_running, pids))


def test_a_run_with_no_outside_estimator_starts_no_worker(cli, monkeypatch):
    monkeypatch.setattr(workers, "_Worker", None)
    assert cli("compare", "uci/iris", *ALONE, "--method", "forest").code == 0


def test_a_fault_of_ours_in_a_worker_ends_the_run_and_is_not_the_estimators_failure():
    with closing(workers.Workers()) as pool, pytest.raises(InternalError, match="fault of mlpbench"):
        pool.call(partial(partial, divmod, 1, 0), "owner", None, "a fault")


def test_compiling_is_timed_apart_from_the_work():
    doubled = numba.njit(lambda x: 2 * x)
    with compiling_timed() as first:
        doubled(1)
    with compiling_timed() as second:
        doubled(1)
    assert first.seconds > second.seconds == 0


def test_a_failure_is_shown_once_with_the_users_own_line(cli):
    outcome = cli("compare", "uci/iris", "--estimator", "bad=mine.py:Mistaken", *ALONE, "--jobs", 1, "--quiet")
    assert outcome.err.count("return 1 / (len(X) - len(y))") == 1
    assert ("mine.py" in outcome.err, "estimator_fitting" in outcome.err) == (True, False)


def test_an_import_that_hangs_ends_at_the_time_limit(monkeypatch):
    monkeypatch.setattr(workers, "IMPORT_SECONDS", 0.1)
    with closing(workers.Workers()) as pool, pytest.raises(RunError, match="time limit"):
        pool.call(partial(time.sleep, 600), "owner", 0.1, "a hang")


def test_searches_get_groups_and_a_seed_and_their_choices_are_recorded():
    X, y = mlpbench.read_table("uci/haberman")
    grid = {"n_neighbors": [1, 3, 5, 7, 9, 11]}
    by_group = GridSearchCV(KNeighborsClassifier(), grid, cv=GroupKFold(2))
    searches = {
        "piped": make_pipeline(StandardScaler(), by_group),
        "shuffled": GridSearchCV(KNeighborsClassifier(), grid, cv=KFold(2, shuffle=True)),
        "drawn": RandomizedSearchCV(LogisticRegression(), {"C": loguniform(1e-3, 10)}, n_iter=2, cv=2),
    }
    options = {"methods": [], "baseline": "majority", "groups": np.arange(len(y)) // 3, "folds": 3}
    first = mlpbench.compare(X, y, estimators=searches, jobs=1, **options)
    again = mlpbench.compare(X, y, estimators={"shuffled": searches["shuffled"]}, jobs=2, **options)
    assert first.failures == []
    assert again.series["selected/shuffled"] == first.series["selected/shuffled"]
    assert [list(fold) for fold in first.series["selected/piped"]] == [["n_neighbors"]] * 3
    assert len({fold["C"] for fold in first.series["selected/drawn"]}) == 3


def test_a_class_from_a_notebook_gets_classes_without_gaps_and_with_raw_a_frame():
    class Strict(ClassifierMixin, BaseEstimator):
        def __init__(self, wants=np.ndarray):
            self.wants = wants

        def fit(self, X, y):
            self.classes_ = np.unique(y)
            assert self.classes_.tolist() == list(range(len(self.classes_)))
            assert isinstance(X, self.wants)
            if self.wants is pd.DataFrame:
                assert set(X["town"].cat.categories) == set(X["town"].dropna())
                assert X["x"].isna().any()
            return self

        def predict(self, X):
            return np.full(len(X), self.classes_[-1])

    X, y = mlpbench.read_table(FIXTURES / "cases/one_row_class.csv")
    X = X.assign(town=["Rye"] + ["Ayr", "Ely", None] * 39 + ["Ayr"] * 2, x=X["x"].mask(X.index % 5 == 0))
    given = {"encoded": Strict(), "raw": Strict(pd.DataFrame)}
    record = mlpbench.compare(X, y, methods=[], baseline="majority", estimators=given, raw="raw", folds=3, out="here")
    assert record.failures == []
    assert record.settings["estimators"]["raw"]["raw"]
    assert set(pd.read_csv("here/predictions.csv.gz").query("method == 'raw'")["predicted"]) == {y.unique()[-1]}


def test_every_part_gets_one_thread_and_a_seed_even_where_it_lists_neither():
    class Greedy(BaseEstimator):  # as LightGBM, to which None means every core
        def __init__(self, n_jobs=None):
            self.n_jobs = n_jobs

    class Terse:  # as CatBoost
        def __init__(self, thread_count=None, random_seed=None, random_state=None):
            self.given = {} if random_seed is None else {"random_seed": random_seed}

        def get_params(self, deep=True):
            return self.given

        def set_params(self, **params):
            self.given |= params

    assert seeded(make_pipeline(StandardScaler(), Greedy()), Seed(0))[-1].n_jobs == 1
    assert sorted(seeded(Terse(), Seed(0)).given) == ["random_state", "thread_count"]
    assert seeded(Terse(random_seed=7), Seed(0)).given == {"random_seed": 7, "thread_count": 1}


def test_a_table_that_cannot_be_scored_is_named_and_left_out(cli):
    few = FIXTURES / "cases/four_positives.csv"
    outcome = cli("suite", few, "uci/haberman", *ALONE, "--folds", 5, "--metric", "auc")
    assert list(outcome.json["settings"]["sources"]) == ["uci/haberman"]
    assert "four_positives.csv is left out: AUC needs" in outcome.err
    checked = cli("check", "here")
    assert (checked.code, checked.out.split(" could not")[0]) == (1, "FAILED: four_positives.csv")


def test_check_warns_when_a_suites_files_are_read_from_elsewhere(cli):
    Path("pets.csv").write_bytes((FIXTURES / "pets.csv").read_bytes())
    cli("suite", "pets.csv", *ALONE)
    os.chdir("here")
    assert "the one in its original folder is read" in cli("check", "result.json").err


def test_an_estimator_has_workers_of_its_own_with_the_users_configuration():
    class Meddler(KNeighborsClassifier):
        def fit(self, X, y):
            KNeighborsClassifier.predict = lambda self, X: np.zeros(len(X), int)
            return super().fit(X, y)

    by_name = make_pipeline(StandardScaler(), make_column_transformer(("passthrough", ["x3"])), KNeighborsClassifier())
    X, y = mlpbench.read_table("uci/iris")
    with sklearn.config_context(transform_output="pandas"):
        given = {"meddler": Meddler(), "honest": by_name}
        record = mlpbench.compare(X, y, methods=[], baseline="majority", estimators=given, folds=2, jobs=1)
    means = record.to_frame().query("metric == 'accuracy'").set_index("method")["mean"]
    assert means["meddler"] < 40
    assert means["honest"] > 90


@pytest.mark.parametrize("classes", [[-1, 1], [1, 1]])
def test_classes_that_are_not_those_of_y_are_a_failure(classes):
    fitted = LogisticRegression().fit([[0], [1]], [0, 1])
    fitted.classes_ = np.array(classes)
    with pytest.raises(RunError, match="classes_ must hold"):
        LibraryClassifier(fitted, np.arange(2), 2).probabilities(np.zeros((1, 1)))
