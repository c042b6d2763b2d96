"""90% intervals on the medium regression sets, beside LightGBM's quantile loss with a conformal correction.

    python bench/studies/intervals.py

Both sides get the suite's three folds. The peer is conformalised quantile regression (Romano et al., 2019).
Like ours, it is calibrated out of fold and then refitted on all the training rows.
"""

import warnings
from typing import Any

import joblib
import lightgbm
import numpy as np
import pandas as pd

from mlpbench import AutoCommitteeRegressor
from mlpbench.benchmark.splits import Splits, TableSetup
from mlpbench.core.arrays import FloatArray
from mlpbench.core.folds import assign_folds
from mlpbench.core.seeds import Seed
from mlpbench.data.datasets.collections import collections
from mlpbench.data.frames import raw_frames
from mlpbench.data.source import named_source

COVERAGE, FOLDS, INNER_FOLDS, FIFTHS = 0.9, 3, 4, 5
SETTINGS = [{"num_leaves": 8, "min_data_in_leaf": 10}, {"num_leaves": 31, "min_data_in_leaf": 20}]
FIXED = {"objective": "quantile", "learning_rate": 0.08, "num_threads": 1, "verbose": -1, "force_col_wise": True}
MOST_ROUNDS, PATIENCE = 1500, 30


def fit_quantile(x: pd.DataFrame, y: FloatArray, level: float) -> tuple[Any, FloatArray]:
    """The setting and the rounds with the least pinball loss, and their out-of-fold answers."""
    fold_of = assign_folds(np.zeros(len(y), np.int64), INNER_FOLDS, Seed(0))
    folds = [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in range(INNER_FOLDS)]
    tried = []
    for params in (FIXED | setting | {"alpha": level} for setting in SETTINGS):
        stopping = [lightgbm.early_stopping(PATIENCE, verbose=False)]
        found = lightgbm.cv(
            params, lightgbm.Dataset(x, y), MOST_ROUNDS, folds, callbacks=stopping, return_cvbooster=True
        )
        tried.append((found["valid quantile-mean"][-1], params, found["cvbooster"]))
    _, params, boosters = min(tried, key=lambda one: one[0])
    out_of_fold = np.zeros(len(y))
    for booster, (_, held) in zip(boosters.boosters, folds, strict=True):
        out_of_fold[held] = booster.predict(x.iloc[held], num_iteration=boosters.best_iteration, num_threads=1)
    return lightgbm.train(params, lightgbm.Dataset(x, y), boosters.best_iteration), out_of_fold


def peer_intervals(x: pd.DataFrame, y: FloatArray, test_x: pd.DataFrame) -> FloatArray:
    (lower, below), (upper, above) = (fit_quantile(x, y, (1 + side * COVERAGE) / 2) for side in (-1, 1))
    misses = np.sort(np.maximum(below - y, y - above))
    correction = misses[int(np.ceil((len(y) + 1) * COVERAGE)) - 1]
    ends = [lower.predict(test_x, num_threads=1) - correction, upper.predict(test_x, num_threads=1) + correction]
    return np.asarray(np.sort(np.column_stack(ends)).clip(0 if y.min() >= 0 else -np.inf))


def measure(name: str) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    table = named_source(name).table
    splits, y = Splits(table, TableSetup(dataset=name, split="random"), 0, FOLDS), table.targets
    ends = {method: np.zeros((len(y), 2)) for method in ("full", "quick", "peer")}
    predicted = {method: np.zeros(len(y)) for method in ends}
    for fold in range(FOLDS):
        known, test = splits.known_rows(fold), splits.test_rows(fold)
        x, test_x = raw_frames(table, known, test)
        for effort in ("full", "quick"):
            model = AutoCommitteeRegressor(effort=effort, n_jobs=1).fit(x, y[known])
            ends[effort][test], predicted[effort][test] = (
                model.predict_interval(test_x, COVERAGE),
                model.predict(test_x),
            )
        ends["peer"][test] = peer_intervals(x, y[known], test_x)
    predicted["peer"] = ends["peer"].mean(axis=1)
    row: dict[str, Any] = {"dataset": name}
    for method, (lower, upper) in ((method, its.T) for method, its in ends.items()):
        is_within = (lower <= y) & (y <= upper)
        fifths = np.array_split(is_within[np.argsort(predicted[method], kind="stable")], FIFTHS)
        row[f"{method}_coverage"] = round(100 * is_within.mean(), 2)
        row[f"{method}_worst_fifth"] = round(100 * min(fifth.mean() for fifth in fifths), 2)
        row[f"{method}_width"] = float(f"{(upper - lower).mean():.5g}")
    return row


if __name__ == "__main__":
    names = collections()["medium-regression"].names
    rows = joblib.Parallel(-1)(joblib.delayed(measure)(name) for name in names)
    pd.DataFrame(rows).to_csv("results/auto-committee/intervals.csv", index=False, lineterminator="\n")
