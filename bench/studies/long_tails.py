"""The strong committee beside LightGBM with a Tweedie loss, on made-up targets with long tails.

    pip install -e ".[peers]" && python bench/studies/long_tails.py

Errors are against each row's true mean. LightGBM stops early in each of four folds, whose models are averaged, and
gets whichever of its six settings does best on the test rows, for each measure apart.
"""

from itertools import product

import lightgbm
import numpy as np
from sklearn.model_selection import KFold
from tabulate import tabulate

from mlpbench import AutoCommitteeRegressor
from mlpbench.core.arrays import FloatArray

TRAINING_ROWS, TEST_ROWS, SEEDS = 2000, 5000, range(10, 13)  # the recipe was tuned on lower seeds
KINDS = ("prices", "costs", "counts", "claims, mostly 0")


def table(kind: str, seed: int) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The inputs, the targets and their true means."""
    rng, rows = np.random.default_rng(seed), TRAINING_ROWS + TEST_ROWS
    x = rng.normal(size=(rows, 6))
    signal = 0.9 * x[:, 0] + 0.6 * np.abs(x[:, 1]) + 0.5 * (x[:, 2] > 0.3) + 0.3 * x[:, 0] * x[:, 3]
    if kind == "prices":
        return x, (means := np.exp(8 + 1.3 * signal)) * rng.lognormal(-0.045, 0.3, rows), means
    if kind == "costs":
        return x, (means := np.exp(0.7 * signal)) * rng.gamma(2, 0.5, rows), means
    if kind == "counts":
        return x, rng.poisson((means := np.exp(signal)) * rng.gamma(4, 0.25, rows)).astype(float), means
    return x, rng.gamma(2 * rng.poisson(rates := np.exp(0.7 * signal - 1.5)), 500), 1000 * rates


def boosted(x: FloatArray, y: FloatArray, new: FloatArray, power: float, leaves: int) -> FloatArray:
    settings = {"objective": "tweedie", "tweedie_variance_power": power, "num_leaves": leaves, "learning_rate": 0.05}
    found = lightgbm.cv(
        settings | {"verbose": -1},
        lightgbm.Dataset(x, y),
        3000,
        folds=list(KFold(4).split(x)),
        callbacks=[lightgbm.early_stopping(50, verbose=False)],
        return_cvbooster=True,
    )
    return np.asarray(np.mean(found["cvbooster"].predict(new), axis=0))


def errors(answers: FloatArray, means: FloatArray) -> tuple[float, float]:
    """The median in per cent, and the RMSE over the means' deviation."""
    return 100 * float(np.median(np.abs(answers / means - 1))), float(
        np.sqrt(np.mean((answers - means) ** 2)) / means.std()
    )


def main() -> None:
    lines = []
    for kind in KINDS:
        ours, theirs, totals = [], [], []
        for x, y, means in (table(kind, seed) for seed in SEEDS):
            known, new, means = (x[:TRAINING_ROWS], y[:TRAINING_ROWS]), x[TRAINING_ROWS:], means[TRAINING_ROWS:]
            answers = AutoCommitteeRegressor(n_jobs=-1).fit(*known).predict(new)
            ours.append(errors(answers, means))
            totals.append(answers.sum() / means.sum())
            theirs.append([errors(boosted(*known, new, *one), means) for one in product((1.2, 1.5, 1.8), (4, 16))])
        (our_median, our_rmse), (their_median, their_rmse) = np.mean(ours, axis=0), np.mean(theirs, axis=0).min(axis=0)
        lines.append([kind, our_median, their_median, our_rmse, their_rmse, np.mean(totals)])
    print(tabulate(lines, ["target", "median error %", "LightGBM", "RMSE", "LightGBM", "our total"], floatfmt=".2f"))


if __name__ == "__main__":
    main()
