"""`train`: score a method on held-out rows, and fit it to all the rows for later use."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from mlpbench.benchmark.splits import PLAIN_SCHEDULE, Splits, TableSetup, TrainingSplit
from mlpbench.core.arrays import IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.folds import time_blocks
from mlpbench.core.metrics import Predictions
from mlpbench.core.runner.runner import Runner
from mlpbench.core.threads import on_threads
from mlpbench.data.columns.target import sorted_classes
from mlpbench.data.source import Source
from mlpbench.data.table import Table
from mlpbench.methods.method import Backtest, Method, Run, SearchSpace
from mlpbench.models.fitting import Fitting, balanced, with_class_order
from mlpbench.models.held_out import HeldOut, Score
from mlpbench.models.trained_model import TrainedModel
from mlpbench.registry import METHODS, method_for

BEST_METHOD = "auto_committee"
SCORED_BLOCKS = 5  # of later rows; few, since errors last from one day to the next


@dataclass(frozen=True, eq=False)
class Trained:
    model: TrainedModel
    scores: list[Score]  # the headline first


class _Fit(NamedTuple):
    model: TrainedModel
    split: TrainingSplit
    run: Run


@dataclass(frozen=True)
class Training:
    source: Source
    method_name: str | None  # None takes the best
    hidden: Sequence[int] | None = None
    schedule: Mapping[str, Any] = field(default_factory=dict)  # learning_rate, max_epochs and patience, where given
    seed: int = 0
    balances_classes: bool = False
    continues_trend: bool = True

    def __post_init__(self) -> None:
        name = self.method_name
        if name not in (None, *METHODS):
            raise InputError(
                f"--method {name}: name one method, with its rule if it is a committee; see `mlpbench methods`"
            )
        name, task = self.method.name, self.source.reading.table.task
        if task not in self.method.tasks:
            raise InputError(
                f"{name} does not suit {task.name}: it needs {self.method.tasks[0].targets}; choose another --method"
            )
        if not self.method.is_nets:
            raise InputError(
                f"--method {name}: a model file holds only mlpbench's own nets, such as {BEST_METHOD} or mlp"
            )
        if self.balances_classes and not self.source.reading.table.classes:
            raise InputError("--class-weight is for classes, and the task is regression; drop it, or pass --task")
        if self.balances_classes and not self.method.takes_weights:
            raise InputError(f"--class-weight is for auto_committee, and {name} takes no weights; drop one of the two")

    @property
    def method(self) -> Method:
        task = self.source.reading.table.task
        return method_for(self.method_name or BEST_METHOD, task)

    @cached_property
    def table(self) -> Table:
        """The plain nets keep the class numbers of `compare`, and the strong committee takes its estimator's."""
        table = self.source.table
        return table.with_classes(sorted_classes(table.classes)) if self.method.encoding == "robust" else table

    def run(self, runner: Runner) -> Trained:
        """A fixed test set never joins the training rows."""
        self._splits(self.table).refuse_too_few_rows()
        self.method.compile(len(self.table.classes), runner.say)
        ways = list(self._ways_to_score())
        to_fit = [splits for _, _, splits in ways] + [None] * (self.table.is_test is None)
        space = SearchSpace.for_tables(self.hidden, self.schedule.get("learning_rate"))
        fitting = Fitting(self.method, self.source.reading.schema, space, runner.threads)
        searches = 1 + len(space.learning_rates) * self.method.takes_mlps_rate  # first the MLP's, at each rate
        with runner.progress(f"Training on {len(self.table):,} rows, and scoring", searches * len(to_fit)) as advance:
            # Side by side, the longest first, for one fit often has work for only one core.
            fits = on_threads(runner.threads, partial(self._fit, fitting, advance), to_fit[::-1])[::-1]
        scores, later, kept = [], None, fits[-1]
        for (held_out, column, splits), fit in zip(ways, fits, strict=False):
            named, test_rows = splits.table.with_classes(fit.model.classes), splits.test_rows(0)
            answers = fit.model.answer(fit.split.table.values[test_rows])
            rows = Predictions(named.targets[test_rows], *answers, named.rare_class)
            scores.append(Score.of(fit.model, rows, held_out, column, _units_of(splits, test_rows)))
            if held_out == "later":
                place_of = np.argsort(kept.split.rows)
                later = Backtest(place_of[fit.split.rows], np.empty(0), place_of[test_rows], rows.predicted)
        if (unrepeated := self.source.unrepeated_test_rows()) is not None:
            scores.append(scores[0].part("unrepeated", unrepeated))
        return Trained(fitting.with_intervals(*kept, self.source.reading.splitting.entity, later), scores)

    def _ways_to_score(self) -> Iterator[tuple[HeldOut, str | None, Splits]]:
        table, splitting, splits = self.table, self.source.reading.splitting, self._splits(self.table)
        if table.is_test is not None:
            yield "test", None, splits
            return
        if table.times is not None:
            yield "later", splitting.time_column, splits
        if table.times is None or not splitting.is_time_asked:
            timeless = self._splits(table.without_times())
            yield "groups" if splitting.group_column else "random", splitting.group_column, timeless
        if entity := splitting.entity:
            # Only the test rows change, so that this scores the recipe of the model that is saved.
            of_new_ones = replace(splits, new_entity=entity)
            if len(known := of_new_ones.known_rows(0)) and np.ptp(table.targets[known]):
                yield "groups", entity.column, of_new_ones

    def _splits(self, table: Table) -> Splits:
        setup = TableSetup(dataset=self.source.name, schedule=replace(PLAIN_SCHEDULE, **self.schedule))
        return Splits(table, setup, self.seed, is_for_a_model=True, continues_trend=self.continues_trend)

    def _fit(self, fitting: Fitting, advance: Callable[[float], object], splits: Splits | None) -> _Fit:
        """To the training rows of those splits, or with None to all the rows."""
        encoding = self.method.encoding
        split = splits.of_run(0, encoding) if splits else self._splits(self.table).without_test(encoding)
        run = fitting.run_of(self._weighted(split), advance)
        model = fitting.model(split, run)
        return _Fit(with_class_order(model, sorted_classes(model.classes)), split, run)

    def _weighted(self, split: TrainingSplit) -> TrainingSplit:
        if not self.balances_classes:
            return split
        weights = balanced(self.table.labels[split.rows], np.ones(len(split.rows)))
        return replace(split, trial=replace(split.trial, weights=weights))


def _units_of(splits: Splits, rows: IntArray) -> IntArray:
    """For each of the test rows, the group or block of time whose errors go together; or else its own number."""
    table = splits.table
    if splits.new_entity:
        return splits.new_entity.groups[rows]
    if table.split_times is not None and np.ptp(table.split_times[rows]):
        return time_blocks(table.split_times[rows], SCORED_BLOCKS)
    return rows if table.groups is None else table.groups[rows]
