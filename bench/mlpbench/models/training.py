"""`train`: score a method on held-out rows, and fit it to all the rows for later use."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from mlpbench.benchmark.splits import PLAIN_SCHEDULE, Splits, TableSetup, TrainingSplit
from mlpbench.core.errors import InputError
from mlpbench.core.folds import TEST_SHARE, hold_out
from mlpbench.core.metrics import Predictions
from mlpbench.core.runner.runner import Runner
from mlpbench.core.seeds import Seed
from mlpbench.data.columns.target import sorted_classes
from mlpbench.data.source import Source
from mlpbench.data.table import Table
from mlpbench.methods.method import Method
from mlpbench.methods.registry import METHODS, method_for
from mlpbench.methods.run import SearchSpace
from mlpbench.models.fitting import Fitting, balanced, with_class_order
from mlpbench.models.held_out import HeldOut, Score
from mlpbench.models.intervals import Intervals
from mlpbench.models.trained_model import TrainedModel

BEST_METHOD = "auto_committee"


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
        scores = []
        for held_out, column, table in self._ways_to_score():
            splits = self._splits(table)
            split, test_rows = splits.of_run(0, self.method.encoding), splits.test_rows(0)
            model = self._fit(split, runner, f"Training on {split.trial.row_count:,} rows, to score it on others")
            named = table.with_classes(model.classes)
            rows = Predictions(named.targets[test_rows], *model.answer(split.table.values[test_rows]), named.rare_class)
            scores.append(Score.of(model, rows, held_out, column))
        if (unrepeated := self.source.unrepeated_test_rows()) is not None:
            scores.append(scores[0].part("unrepeated", unrepeated))
        if self.table.is_test is None:
            all_rows = self._splits(self.table).without_test(self.method.encoding)
            model = self._fit(all_rows, runner, f"Training on all {len(self.table):,} rows")
        if scores[0].held_out == "later" and not model.classes:
            later = scores[0].rows
            model = replace(model, intervals=Intervals.fit(later.labels, later.predicted, self.table.targets))
        return Trained(model, scores)

    def _ways_to_score(self) -> Iterator[tuple[HeldOut, str | None, Table]]:
        """Each with a table that splits in that way."""
        table, splitting = self.table, self.source.reading.splitting
        timeless = table if table.times is None else replace(table, times=None)
        if table.is_test is not None:
            yield "test", None, table
            return
        if table.times is not None:
            yield "later", splitting.time_column, table
        if table.times is None or not splitting.is_time_asked:
            yield "groups" if splitting.group_column else "random", splitting.group_column, timeless
        if entity := splitting.entity:
            # Only the test rows change, so that this scores the recipe of the model that is saved.
            is_test = hold_out(table.labels, TEST_SHARE, Seed(self.seed).child("test"), entity.groups)
            if np.ptp(table.targets[~is_test]):
                yield "groups", entity.column, replace(table, times=None, is_test=is_test)

    def _splits(self, table: Table) -> Splits:
        setup = TableSetup(dataset=self.source.name, schedule=replace(PLAIN_SCHEDULE, **self.schedule))
        return Splits(table, setup, self.seed, is_for_a_model=True)

    def _fit(self, split: TrainingSplit, runner: Runner, title: str) -> TrainedModel:
        space = SearchSpace.for_tables(self.hidden, self.schedule.get("learning_rate"))
        fitting = Fitting(self.method, self.source.reading.schema, space, runner.threads)
        searches = 1 + len(space.learning_rates) * self.method.takes_mlps_rate  # first the MLP's, at each rate
        with runner.progress(title, searches) as advance:
            model = fitting.model(split, fitting.run_of(self._weighted(split), advance))
        return with_class_order(model, sorted_classes(model.classes))

    def _weighted(self, split: TrainingSplit) -> TrainingSplit:
        if not self.balances_classes:
            return split
        weights = balanced(self.table.labels[split.rows], np.ones(len(split.rows)))
        return replace(split, trial=replace(split.trial, weights=weights))
