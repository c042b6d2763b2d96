"""Small problems and ways to call the command."""

import json
import os
import re
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from mlpbench.core.records.record import FORMAT_VERSION
from mlpbench.core.seeds import Seed
from mlpbench.nets.net import Rows, Schedule, Trial

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
COMMAND = [sys.executable, "-m", "mlpbench"]
ALONE = ("--method", "majority", "--baseline", "majority", "--folds", 2, "--format", "json", "--out", "here")
TINY_SWEEP = ["sweep", "--dataset", "ripley", "--n-t", "4", "--n-st", "3,4", "--mu", "0.3,1", "--alpha1", "0.1,2"]
TINY_SWEEP += ["--alpha2", "0.1,2", "--runs", "2"]


def make_trial(rows=41, inputs=5, classes=2, schedule=None, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows + 23, inputs))
    labels = (x @ rng.normal(size=(inputs, classes)) + rng.normal(size=(len(x), classes))).argmax(axis=1)
    return Trial(
        Rows(x[:rows], labels[:rows]),
        Rows(x[rows:], labels[rows:]),
        classes,
        schedule or Schedule(0.02, 30),
        Seed(seed),
    )


def same_weights(a, b):
    return np.array_equal(a.hidden_weights, b.hidden_weights) and np.array_equal(a.output_weights, b.output_weights)


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    def refused(self, *words):
        """Bad input: exit 2, and one line that names the cause."""
        errors = [line for line in self.err.splitlines() if line.startswith("Error: ")]
        assert (self.code, len(errors)) == (2, 1), self.err
        assert self.err.rstrip().endswith(errors[0])
        for word in words:
            assert word in errors[0]


def spawn(*arguments, **environment):
    """In a process of its own."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | environment,
        timeout=300,
    )
    return Outcome(done.returncode, done.stdout, done.stderr)


needs_signals = pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")


def interruptible(command, **options):
    """A shell's background job ignores Ctrl-C, and so would its children."""
    heed = None if os.name == "nt" else lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(command, preexec_fn=heed, **options)


def runs_of(record):
    return {(cell["dataset"], cell["method"], cell["metric"]): cell["runs"] for cell in record["cells"]}


def assert_holds(now, then, where=""):
    """All that was there is there still. Keys may have been added."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{where}/{key}"
            assert_holds(now[key], value, f"{where}/{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for number, (ours, theirs) in enumerate(zip(now, then, strict=True)):
            assert_holds(ours, theirs, f"{where}/{number}")
    elif isinstance(then, float):
        assert now == pytest.approx(then, rel=1e-9, abs=1e-11, nan_ok=True), where
    else:
        assert (type(now), now) == (type(then), then), where


def keys_of(value, path=""):
    """The path of every key at any depth."""
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, path)}
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in {f"{path}/{key}", *keys_of(item, f"{path}/{key}")}}
    return set()


def lost_keys(old, new):
    """Apart from the strong committee's recipe, and scikit-learn's parameters, which come and go with its version."""
    free = re.compile("/(auto_committee|logistic|linear|forest|boosting)/fixed/")
    return {key for key in keys_of(old) - keys_of(new) if not free.search(key)}


def assert_opens_whole(shown, stored):
    """A record of an earlier format, as today's release writes it."""
    assert shown["format_version"] == FORMAT_VERSION
    assert_holds(shown, {key: value for key, value in stored.items() if key != "format_version"})


OWN_ESTIMATORS = """
import json
import os

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from threadpoolctl import threadpool_info


class Nearest(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.means_ = np.array([X[y == label].mean(axis=0) for label in self.classes_])
        return self

    def predict(self, X):
        return self.classes_[((X[:, None] - self.means_) ** 2).sum(axis=2).argmin(axis=1)]


class BinaryOnly(Nearest):
    def fit(self, X, y):
        if len(set(y)) > 2:
            raise ValueError("two only")
        return super().fit(X, y)


class Spy(Nearest):
    def __init__(self, n_jobs=-1, random_state=None):
        self.n_jobs, self.random_state = n_jobs, random_state

    def fit(self, X, y):
        print("chatter that must stay out of the results")
        # Wine puts an OpenMP of its own in place of Microsoft's, which reports every core whatever its limit.
        is_wine = os.name == "nt" and "WINEHOMEDIR" in os.environ
        threads = max(pool["num_threads"] for pool in threadpool_info() if not (is_wine and pool["prefix"] == "vcomp"))
        with open("seen.txt", "a") as file:
            file.write(json.dumps([len(X), self.n_jobs, threads, self.random_state]) + "\\n")
        return super().fit(X, y)
"""
