"""Which columns matter to a model, and how its answer moves with them. A date or a category is one column here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.inspection import partial_dependence

from mlpbench.core.arrays import Array, BoolArray, FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.fingerprint import rows_fingerprint
from mlpbench.core.seeds import Seed
from mlpbench.core.target_scale import root_mean_square
from mlpbench.data.columns.schema import Column, unused_name
from mlpbench.data.new_rows import NewRows, class_numbers, target_values
from mlpbench.data.preprocessing.private_values import is_private
from mlpbench.models.trained_model import TrainedModel

FEWEST_ROWS = 10
SAMPLED_ROWS, SAMPLED_CELLS, FEWEST_SAMPLED = 2000, 40_000, 200  # each column is shuffled, so width costs twice
MAIN_COLUMNS, EFFECT_ROWS = 6, 300
LEAST_SHARE = 0.02  # of the largest importance, for a main column
GRID_POINTS, TRIED_CATEGORIES, SHOWN_CATEGORIES = 20, 40, 10
SHOWN_BLANK_SHARE = 0.05

SHUFFLES = 5
MOST_MEASURED, FIRST_BLOCKS, PARTS = 200, 50, 4  # blocks of columns, so that the time grows only with the width
UNUSUAL_SHARE = 0.1  # of a sample's size, which is added for unusual rows


@dataclass(frozen=True)
class Importance:
    name: str
    mean: float
    deviation: float  # over the shuffles
    is_main: bool  # its effect is then shown too, unless its values are private


@dataclass(frozen=True, eq=False)
class PartialDependence:
    """The mean answer if every row had each of these values: a partial dependence."""

    name: str
    column: Column
    values: FloatArray  # as in a Table; NaN is a blank
    answers: FloatArray  # [class, value], or [1, value] of numbers
    is_curve: bool  # or else the values stand apart, as categories do
    is_whole: bool  # or else it has only some of many categories


@dataclass(frozen=True, eq=False)
class Explanation:
    model: TrainedModel
    importances: list[Importance]  # the largest first
    effects: list[PartialDependence]
    loss: float | None  # with nothing shuffled; None without a target
    rows: int  # of the file, that could be used
    used_rows: int
    is_training_table: bool | None  # None where the model kept no fingerprint


class _OnValues(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """The model, for rows that are read already. It answers [row, class] probabilities, or [row, 1] numbers."""

    def __init__(self, model: TrainedModel) -> None:
        self.model = model

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, values: FloatArray, y: Array) -> Self:
        return self

    def predict(self, values: FloatArray) -> FloatArray:
        answers, probabilities = self.model.answer(values)
        return probabilities if self.model.classes else answers[:, None]


def explain(model: TrainedModel, rows: NewRows, seed: Seed, warn: Callable[[str], None]) -> Explanation:
    """With a target, a column's importance is how much shuffling it raises the loss; else, how far answers move."""
    if not model.schema.columns:
        raise InputError("the model uses no column, so there is nothing to explain")
    if len(rows.values) < FEWEST_ROWS:
        raise InputError(f"shuffling a column needs {FEWEST_ROWS} rows or more, and the file has {len(rows.values)}")
    y, is_known = _targets(model, rows, warn)
    usable = np.flatnonzero(is_known) if y is not None else np.arange(len(rows.values))
    most = int(np.clip(SAMPLED_CELLS // model.n_features_in_, FEWEST_SAMPLED, SAMPLED_ROWS))
    estimator = _OnValues(model)
    # Without a target, the model's own answers stand for it.
    truth = estimator.predict(rows.values) if y is None else y[usable] if model.classes else y[usable, None]
    sample = sample_of(truth, most, seed.child("rows"))
    values, truth = rows.values[usable[sample.rows]], truth[sample.rows]

    def loss(values: FloatArray) -> float:
        return (_distance if y is None else _loss)(truth, estimator.predict(values), sample.weights)

    rises = importances_of(values, values[:most], loss, seed.child("shuffles"))
    means, deviations, names = rises.mean(axis=1), rises.std(axis=1), _distinct_names(model)
    order = np.argsort(-means, kind="stable")
    main = [at for at in order[:MAIN_COLUMNS] if means[at] > max(deviations[at], LEAST_SHARE * means.max())]
    return Explanation(
        model,
        [Importance(names[at], float(means[at]), float(deviations[at]), at in main) for at in order],
        [_effect(estimator, values[:most], at, names[at]) for at in main if not is_private(model.schema.columns[at])],
        None if y is None else loss(values),
        len(usable),
        len(values),
        _is_training_table(model, rows.values, usable),
    )


def _is_training_table(model: TrainedModel, values: FloatArray, usable: IntArray) -> bool | None:
    if model.fingerprint is None:
        return None
    if model.fingerprint == rows_fingerprint(values):
        return True
    # Training may have left out the rows without a target, or those of a very rare class.
    return len(usable) < len(values) and model.fingerprint == rows_fingerprint(values[usable])


def _targets(model: TrainedModel, rows: NewRows, warn: Callable[[str], None]) -> tuple[Array | None, BoolArray]:
    """None unless enough rows have one that the model knows."""
    if rows.target is None:
        return None, np.zeros(len(rows.values), bool)
    warnings: list[str] = []
    y: Any = (
        class_numbers(rows.target, model.classes)
        if model.classes
        else target_values(rows.target, model.schema, warnings)
    )
    is_known = y >= 0 if model.classes else ~np.isnan(y)
    if not is_known.all():
        warnings.append(
            f"Only {is_known.sum():,} of the {len(y):,} rows have a target that the model can be scored on."
        )
    for warning in warnings:
        warn(warning)
    return (y if is_known.sum() >= FEWEST_ROWS else None), is_known


def _loss(y: Array, answers: FloatArray, weights: FloatArray) -> float:
    """The RMSE or the log-loss."""
    if answers.shape[1] == 1:
        return root_mean_square((answers - y)[:, 0] * np.sqrt(weights / weights.mean()))
    of_true_class = answers[np.arange(len(y)), y].clip(np.finfo(np.float64).eps)
    return float(np.average(-np.log(of_true_class), weights=weights))


def _distance(before: FloatArray, answers: FloatArray, weights: FloatArray) -> float:
    """The mean change of a number, or the probability that moves to other classes."""
    return float(np.average(np.abs(answers - before).sum(axis=1), weights=weights)) / min(answers.shape[1], 2)


def _distinct_names(model: TrainedModel) -> list[str]:
    given, names = [column.name for column in model.schema.columns], list[str]()
    for name in given:
        names.append(unused_name(name, [*given, *names]) if name in names else name)
    return names


def _effect(estimator: _OnValues, values: FloatArray, at: int, name: str) -> PartialDependence:
    column, cells = estimator.model.schema.columns[at], values[:, at]
    distinct, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    is_curve = column.levels is None and len(distinct) > 2
    grid = distinct
    if column.levels is not None:
        grid = distinct[np.argsort(-counts, kind="stable")[:TRIED_CATEGORIES]]
    elif len(distinct) > GRID_POINTS:
        grid = np.unique(np.nanquantile(cells, np.linspace(0.025, 0.975, GRID_POINTS), method="nearest"))
        grid = grid if len(grid) > 2 else distinct[np.linspace(0, len(distinct) - 1, GRID_POINTS).astype(int)]
    if np.isnan(cells).mean() >= SHOWN_BLANK_SHARE or len(distinct) < 2:
        grid = np.append(grid, np.nan)
    found = partial_dependence(estimator, values[:EFFECT_ROWS], [at], custom_values={at: grid}, method="brute")
    answers, shown = found["average"], np.arange(len(grid))
    if not is_curve:
        oddness = np.abs(answers - np.median(answers, axis=1, keepdims=True)).sum(axis=0)
        extremes = np.isin(shown, [*answers.argmin(axis=1)[-1:], *answers.argmax(axis=1)[-1:]])
        shown = np.sort(np.lexsort((-oddness, ~extremes))[:SHOWN_CATEGORIES])
    return PartialDependence(name, column, grid[shown], answers[:, shown], is_curve, is_whole=len(shown) == len(grid))


class Sample(NamedTuple):
    rows: IntArray  # those that were drawn evenly come first
    weights: FloatArray  # with which they stand for all the rows


def sample_of(targets: Array, size: int, seed: Seed) -> Sample:
    """A rare class or a few extreme values can hold most of the loss, so the sample is sure to have some.

    `targets` are class numbers [row], or numbers or probabilities [row, output].
    """
    shuffled, extra = seed.permutation(len(targets)), int(UNUSUAL_SHARE * size)
    strata = targets
    if targets.ndim > 1:
        distances = np.abs(targets - np.median(targets, axis=0)).sum(axis=1)
        strata = np.zeros(len(targets), np.int64)
        strata[np.argsort(-distances, kind="stable")[:extra]] = 1
    counts, rows = np.bincount(strata), [shuffled[:size]]
    least = 2 * extra // np.count_nonzero(counts) + 1
    for stratum, drawn in enumerate(np.bincount(strata[rows[0]], minlength=len(counts)).tolist()):
        rows.append(shuffled[strata[shuffled] == stratum][drawn:least])
    sampled = strata[np.concatenate(rows)]
    return Sample(np.concatenate(rows), counts[sampled] / np.bincount(sampled)[sampled])


def importances_of(
    values: FloatArray, donors: FloatArray, loss: Callable[[FloatArray], float], seed: Seed
) -> FloatArray:
    """[column, shuffle]. Of very many columns, those in a block that matters little share its importance."""
    unshuffled, shuffled = loss(values), values.copy()
    orders = [np.resize(seed.child(number).permutation(len(donors)), len(values)) for number in range(SHUFFLES)]

    def measured(block: IntArray) -> tuple[FloatArray, IntArray]:
        losses = []
        for order in orders:
            shuffled[:, block] = donors[:, block][order]
            losses.append(loss(shuffled))
        shuffled[:, block] = values[:, block]
        return np.array(losses) - unshuffled, block

    columns = np.arange(values.shape[1])
    blocks = list(
        map(measured, np.array_split(columns, FIRST_BLOCKS if len(columns) > MOST_MEASURED else len(columns)))
    )
    for _ in range((MOST_MEASURED - FIRST_BLOCKS) // PARTS):
        blocks.sort(key=lambda one: (len(one[1]) > 1, one[0].mean()))
        if len(block := blocks[-1][1]) > 1:
            blocks[-1:] = map(measured, np.array_split(block, min(PARTS, len(block))))
    rises = np.empty((len(columns), SHUFFLES))
    for rise, block in blocks:
        rises[block] = rise / len(block)
    return rises
