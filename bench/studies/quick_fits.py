"""The quick committee's fit beside default LightGBM's, on made-up tables of many categories or columns.

    python bench/studies/quick_fits.py

Each has one thread. They take turns, and keep their best time. The loss is on 4,000 further rows.
"""

import warnings
from functools import partial
from typing import Any

import lightgbm
import numpy as np
from commands import made_up_table
from sklearn.metrics import log_loss, root_mean_squared_error
from threadpoolctl import threadpool_limits

from mlpbench import AutoCommitteeClassifier, AutoCommitteeRegressor
from mlpbench.speed.race import Timed, in_turns

TEST_ROWS, ROUNDS = 4000, 7
TABLES = {  # rows, columns of numbers, and each other column's categories
    "12 columns of up to 40 categories": (11_000, 9, (2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 40)),
    "30 columns of a few": (7000, 9, (3, 4, 5, 6, 7) * 6),
    "one column of 400": (14_000, 9, (400, 25, 6)),
    "150 columns of numbers": (5000, 150, ()),
}


def ratios(rows: int, numbers: int, categories: tuple[int, ...], has_classes: bool) -> tuple[float, float]:
    """Ours over LightGBM's: the time, and the log-loss or RMSE."""
    X, signal = made_up_table(rows + TEST_ROWS, numbers, categories)
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    y = signal > np.median(signal) if has_classes else signal
    ours: Any = AutoCommitteeClassifier if has_classes else AutoCommitteeRegressor
    theirs = lightgbm.LGBMClassifier if has_classes else lightgbm.LGBMRegressor
    models = [ours(effort="quick", n_jobs=1), theirs(verbose=-1, n_jobs=1)]
    times = [min(its) for its in in_turns([Timed(partial(one.fit, X[:rows], y[:rows])) for one in models], ROUNDS)]
    losses = [
        log_loss(y[rows:], one.predict_proba(X[rows:]))
        if has_classes
        else root_mean_squared_error(y[rows:], one.predict(X[rows:]))
        for one in models
    ]
    return times[0] / times[1], losses[0] / losses[1]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for name, table in TABLES.items():
            for task, has_classes in (("two classes", True), ("regression", False)):
                print("{}, {}: time {:.2f}, loss {:.2f}".format(name, task, *ratios(*table, has_classes)), flush=True)
