"""Whether a model's own holdout or folds should respect time, judged on the latest fifth of made-up series.

    python bench/studies/folds_in_time.py

It prints how much each way changes the loss against a random split, over all series and for each kind.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.signal import lfilter
from tabulate import tabulate

from mlpbench.benchmark.fold_results import evaluate
from mlpbench.benchmark.splits import Splits, TableSetup
from mlpbench.core.arrays import BoolArray, FloatArray
from mlpbench.core.metrics import Predictions, log_loss, rmse
from mlpbench.core.stats.intervals import Estimate
from mlpbench.data.columns.schema import Column
from mlpbench.data.columns.times import DAY
from mlpbench.data.table import Table
from mlpbench.methods.method import Run, SearchSpace
from mlpbench.nets.net import Trial
from mlpbench.registry import method_for

ROWS, SEEDS = 1000, 6
DAYS = np.arange(ROWS)


def slow(rng: np.random.Generator, memory: float) -> FloatArray:
    """An AR(1) series of unit variance."""
    return np.asarray(lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=ROWS)))


# What each kind of series adds to a fixed function of its inputs.
KINDS: dict[str, Callable[[np.random.Generator, FloatArray], FloatArray]] = {
    "independent": lambda _, __: np.zeros(ROWS),
    "trend": lambda _, __: 3 * DAYS / ROWS,
    "seasons": lambda _, __: np.sin(2 * np.pi * DAYS / 365.25) + (DAYS % 7 < 2),
    "lasting noise": lambda rng, _: slow(rng, 0.9),
    "wandering level": lambda rng, _: slow(rng, 0.995),
    "changing effect": lambda rng, x: slow(rng, 0.998) * x[:, 3],
}


def series(kind: str, seed: int, has_classes: bool) -> Table:
    rng = np.random.default_rng([seed, has_classes, list(KINDS).index(kind)])
    x = np.column_stack([slow(rng, memory * (kind != "independent")) for memory in (0, 0.8, 0.95, 0, 0.95)])
    y = x[:, 0] + np.sin(2 * x[:, 1]) + 0.5 * x[:, 0] * x[:, 2] + KINDS[kind](rng, x) + 0.5 * rng.normal(size=ROWS)
    columns, values = (Column("date", time="date"), *map(Column, "abcde")), np.column_stack([(18_000 + DAYS) * DAY, x])
    if has_classes:
        return Table(kind, columns, values, ("low", "high"), (y > np.median(y)).astype(int), DAYS >= 0.8 * ROWS)
    return Table(kind, columns, values, (), np.zeros(ROWS, int), DAYS >= 0.8 * ROWS, y=y)


def with_holdout(trial: Trial, is_held: BoolArray) -> Trial:
    rows = trial.all_rows()
    return replace(trial, train=rows.take(np.flatnonzero(~is_held)), validation=rows.take(np.flatnonzero(is_held)))


# By method, the ways to change a trial, given how far through the training period each of its rows lies.
WAYS: dict[str, dict[str, Callable[[Trial, FloatArray], Trial]]] = {
    "auto_committee": {
        "4 blocks": lambda trial, when: replace(trial, groups=(4 * when).astype(int)),
        "12 blocks": lambda trial, when: replace(trial, groups=(12 * when).astype(int)),
    },
    "mlp": {
        "latest fifth": lambda trial, when: with_holdout(trial, when >= 0.8),
        "2 of 10 blocks": lambda trial, when: with_holdout(trial, (10 * when).astype(int) % 5 == 3),
    },
}


def log_ratios(table: Table, name: str, seed: int) -> dict[str, float]:
    method = method_for(name, table.task)
    split = Splits(table, TableSetup(dataset=table.name), seed).of_run(0, method.encoding)

    def loss(trial: Trial) -> float:
        result = evaluate(method, Run(trial, SearchSpace.for_tables()), split.test.x)
        rows = Predictions(split.test.targets, np.asarray(result.predicted), result.probabilities)
        return float(np.log((log_loss(rows) if table.classes else rmse(rows)) or np.nan))

    at_random, when = loss(split.trial), split.rows / len(split.rows)
    return {way: loss(change(split.trial, when)) - at_random for way, change in WAYS[name].items()}


def main() -> None:
    cases, lines = [(seed, has_classes) for seed in range(SEEDS) for has_classes in (False, True)], []
    for name, ways in WAYS.items():
        found = [[log_ratios(series(kind, *case), name, case[0]) for case in cases] for kind in KINDS]
        for way in ways:
            logs = np.array([[one[way] for one in of_kind] for of_kind in found])
            low, high = 100 * np.expm1(Estimate.of_mean(logs.ravel().tolist()).interval)
            overall = f"{100 * np.expm1(logs.mean()):+.1f}% [{low:+.1f}, {high:+.1f}]"
            lines.append([name, way, overall, *(100 * np.expm1(logs.mean(axis=1)))])
    print(tabulate(lines, ["method", "split", "all", *KINDS], floatfmt="+.1f"))


if __name__ == "__main__":
    main()
