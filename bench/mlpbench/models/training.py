"""`train`: score a method on held-out rows, and fit it to all the rows for later use."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from mlpbench.auto_committee.backtests import Backtest
from mlpbench.benchmark.splits import PLAIN_SCHEDULE, Splits, TableSetup, TrainingSplit
from mlpbench.core.arrays import IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.forward_folds import time_blocks
from mlpbench.core.metrics import Predictions
from mlpbench.core.runner.runner import Runner
from mlpbench.data.columns.target import sorted_classes
from mlpbench.data.source import Source
from mlpbench.data.table import Table
from mlpbench.methods.method import Method
from mlpbench.methods.run import SearchSpace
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
        scores, later = [], None
        for held_out, column, splits in self._ways_to_score():
            split, test_rows = splits.of_run(0, self.method.encoding), splits.test_rows(0)
            title = f"Training on {split.trial.row_count:,} rows, to score it on others"
            model = self._fit(split, runner, title, is_kept=held_out == "test")
            named = splits.table.with_classes(model.classes)
            rows = Predictions(named.targets[test_rows], *model.answer(split.table.values[test_rows]), named.rare_class)
            scores.append(Score.of(model, rows, held_out, column, _units_of(splits, test_rows)))
            if held_out == "later":
                later = Backtest(split.rows, np.empty(0), test_rows, rows.predicted)
        if (unrepeated := self.source.unrepeated_test_rows()) is not None:
            scores.append(scores[0].part("unrepeated", unrepeated))
        if self.table.is_test is None:
            all_rows = self._splits(self.table).without_test(self.method.encoding)
            if later:
                place_of = np.argsort(all_rows.rows)
                later = later._replace(earlier=place_of[later.earlier], later=place_of[later.later])
            model = self._fit(all_rows, runner, f"Training on all {len(self.table):,} rows", is_kept=True, later=later)
        return Trained(model, scores)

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

    def _fit(
        self, split: TrainingSplit, runner: Runner, title: str, *, is_kept: bool, later: Backtest | None = None
    ) -> TrainedModel:
        space = SearchSpace.for_tables(self.hidden, self.schedule.get("learning_rate"))
        fitting = Fitting(self.method, self.source.reading.schema, space, runner.threads)
        searches = 1 + len(space.learning_rates) * self.method.takes_mlps_rate  # first the MLP's, at each rate
        with runner.progress(title, searches) as advance:
            run = fitting.run_of(self._weighted(split), advance)
            model = fitting.model(split, run)
            if is_kept:
                model = fitting.with_intervals(model, split, run, self.source.reading.splitting.entity, later)
        return with_class_order(model, sorted_classes(model.classes))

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
