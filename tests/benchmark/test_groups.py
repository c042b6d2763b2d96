"""Grouped rows: in the verdicts on fixed test rows, and in scikit-learn's wrappers."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mlpbench.benchmark.statistics.differences import fixed_rows_interval
from mlpbench.core.metrics import METRICS, Predictions
from mlpbench.core.seeds import Seed
from mlpbench.methods.estimator_fitting import TrainingRows


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy"])
def test_coin_flips_for_each_group_seldom_get_a_verdict(metric):
    rng, groups, shown = np.random.default_rng(0), np.repeat(np.arange(12), 25), 0
    for _ in range(20):
        labels, first, second = rng.integers(2, size=(3, 12))[:, groups]
        runs = [[Predictions(labels, answers)] * 10 for answers in (first, second)]
        low, high = fixed_rows_interval(*runs, METRICS[metric], Seed(0), groups)
        shown += not low <= 0 <= high
    assert shown <= 3  # row by row it is 14 or more


def test_an_earlier_interval_on_grouped_test_rows_is_judged_by_its_runs(cli):
    rng = np.random.default_rng(0)
    for name in ("train", "test"):
        patients = np.repeat(np.arange(12), 5)
        rows = {"patient": [f"{name}{one}" for one in patients], "x": rng.normal(size=60), "y": patients % 2}
        pd.DataFrame(rows).to_csv(f"{name}.csv", index=False)
    command = (
        "train.csv",
        "--test",
        "test.csv",
        "--group",
        "patient",
        "--method",
        "logistic",
        "--baseline",
        "majority",
    )
    record = cli("compare", *command, "--format", "json").json
    record["cells"][-1].update(interval=[1, 2], verdict="helps")
    Path("new.json").write_text(json.dumps(record))
    del record["provenance"]["groups_resampled"]
    Path("old.json").write_text(json.dumps(record))
    old = cli("check", "old.json")
    assert (cli("check", "new.json").code, old.code, "corrected the statistics" in old.out) == (1, 0, True)


@pytest.mark.parametrize("is_routing", [False, True])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda cv: GridSearchCV(LogisticRegression(), {"C": [1]}, cv=cv),
        lambda cv: CalibratedClassifierCV(LogisticRegression(), cv=cv),
        lambda cv: make_pipeline(StandardScaler(), CalibratedClassifierCV(LogisticRegression(), cv=cv)),
    ],
    ids=["search", "calibration", "pipeline"],
)
def test_a_wrappers_splitter_gets_the_groups(wrap, is_routing):
    seen, groups = [], np.arange(40) // 4

    class Noting(GroupKFold):
        def split(self, X, y=None, groups=None):
            seen.append(groups)
            return super().split(X, y, groups)

    rows = TrainingRows(np.random.default_rng(0).normal(size=(40, 2)), np.arange(40) % 2, 2, groups, Seed(0))
    with config_context(enable_metadata_routing=is_routing):
        rows.fit(wrap(Noting(2)))
    assert seen[0].tolist() == groups.tolist()
