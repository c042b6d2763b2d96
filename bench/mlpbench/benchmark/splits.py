"""A table to each run's training, validation and test rows. Only training rows shape the encoding."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np
from pydantic import Field, PositiveInt

from mlpbench.core.arrays import BoolArray, FloatArray, IntArray
from mlpbench.core.category_means import SLICES, CategoryMeans, class_targets, cross_fitted
from mlpbench.core.errors import InputError
from mlpbench.core.folds import TEST_SHARE, Period, assign_folds, forward_periods, hold_out, sample, split_at
from mlpbench.core.frozen_model import FrozenModel
from mlpbench.core.seeds import Seed
from mlpbench.core.target_scale import TargetScale
from mlpbench.data.dependence.duplicates import keeps_copies_together
from mlpbench.data.dependence.entities import Entity
from mlpbench.data.dependence.splitting import is_part_of_a_year
from mlpbench.data.preprocessing.encoder import Encoder, high_cardinality_columns
from mlpbench.data.preprocessing.private_values import without_private_values
from mlpbench.data.table import Table
from mlpbench.methods.method import EDR_SCANS, Encoding
from mlpbench.methods.smoothing.grid import Activation
from mlpbench.nets.net import Rows, Schedule, Trial

Protocol: TypeAlias = Literal["paper", "plain"]
PROTOCOLS: tuple[Protocol, ...] = ("paper", "plain")

PLAIN_SCHEDULE = Schedule(learning_rate=1e-3, max_epochs=800)


class Setup(FrozenModel):
    """One dataset under one protocol."""

    dataset: str
    protocol: Protocol = "plain"


class TableSetup(Setup):
    """The defaults are the `plain` protocol."""

    schedule: Schedule = PLAIN_SCHEDULE
    holdout: float = Field(default=0.2, gt=0, lt=1)
    split: Literal["fixed", "random"] = "fixed"
    coding: Literal["one_hot", "ordinal", "signed"] = (
        "one_hot"  # "signed" is Tic-tac-toe's o = -1, blank = 0 and x = +1
    )
    standardise: bool = True
    input_scale: float = Field(default=1.0, gt=0)
    output: Activation = "tanh"
    stop_on: Literal["original", "smoothed"] = "original"
    second_patience: PositiveInt | None = None  # of a second training, where it is not the schedule's
    edr_r: tuple[PositiveInt, ...] = Field(default=EDR_SCANS, min_length=1)


@dataclass(frozen=True, eq=False)
class Encoded:
    x: FloatArray  # all the table's rows
    known_rows: IntArray  # those that shaped the encoding, and may be learnt from
    table: Table  # as the encoder takes it
    encode: Encoder
    time_input: int | None = None
    has_copies: bool = True


@dataclass(frozen=True, eq=False)
class TrainingSplit:
    trial: Trial
    table: Table  # as the encoder takes it
    encode: Encoder
    rows: IntArray  # where the trial's `all_rows` stand in the table


@dataclass(frozen=True, eq=False)
class Split(TrainingSplit):
    """One run's rows. All its methods of one encoding share them."""

    test: Rows


@dataclass(frozen=True)
class Splits:
    table: Table
    setup: TableSetup
    seed: int
    folds: int | None = None  # with them, run r tests fold r % folds of repeat r // folds
    max_training_rows: int | None = None  # past it a run learns from a stratified sample, and still tests all its rows
    runs: int = 1  # with no folds, a table in time order has up to this many periods
    is_for_a_model: bool = False  # the plain nets then see no private values either
    continues_trend: bool = True
    new_entity: Entity | None = None  # test rows are then of ones that no training row has

    @property
    def periods(self) -> list[Period]:
        """None unless the table is in time order. Run r tests period r % their number."""
        return _periods_of(self.table, 1 if self.has_fixed_test else self.folds or self.runs)

    def test_rows(self, run: int) -> IntArray:
        """Their positions in the table."""
        return np.flatnonzero(self._sides(run)[1])

    def known_rows(self, run: int) -> IntArray:
        """Those that it may learn from."""
        return np.flatnonzero(self._sides(run)[0])

    def of_run(self, run: int, encoding: Encoding = "standard") -> Split:
        encoded = _encode(self, 0 if self.has_fixed_test else run, encoding)
        training, test_rows = self._training_split(encoded, run), self.test_rows(run)
        test = self._rows(encoded, test_rows)
        return Split(training.trial, training.table, training.encode, training.rows, test)

    def without_test(self, encoding: Encoding) -> TrainingSplit:
        """All the rows to learn from."""
        return self._training_split(_encode_from(self, np.arange(len(self.table)), encoding), 0)

    def _training_split(self, encoded: Encoded, run: int) -> TrainingSplit:
        table, seed, known = self.table, Seed(self.seed).child("run", run), encoded.known_rows
        groups = None if table.groups is None else table.groups[known]
        held = hold_out(table.labels[known], self.setup.holdout, seed.child("holdout"), groups)
        held[-1] |= not held.any()  # where every class has one row
        train, validation = (self._rows(encoded, rows) for rows in (known[~held], known[held]))
        rows = np.concatenate([known[~held], known[held]])
        trial = Trial(
            train,
            validation,
            len(table.classes) or 1,
            self.setup.schedule,
            seed,
            column_of_input=encoded.encode.column_of_input,
            groups=None if table.groups is None else table.groups[rows],
            has_found_groups=table.has_found_groups,
            times=None if table.times is None else table.times[rows],
            weights=None if table.weights is None else table.weights[rows],
            numbered_inputs=() if encoded.encode.means else encoded.encode.numbered,
            time_input=encoded.time_input,
            continues_trend=self.continues_trend and not is_part_of_a_year(table, known),
            has_copies=encoded.has_copies,
        )
        return TrainingSplit(trial, encoded.table, encoded.encode, rows)

    def _rows(self, encoded: Encoded, rows: IntArray) -> Rows:
        y = self.table.y
        return Rows(encoded.x[rows], self.table.labels[rows], None if y is None else y[rows])

    def refuse_too_few_rows(self) -> None:
        table, name = self.table, self.setup.dataset
        units, count = ("rows", len(table)) if table.groups is None else ("groups", len(np.unique(table.groups)))
        if self.folds and count < self.folds:
            raise InputError(f"{name} has {count} {units}, fewer than the {self.folds} folds; use fewer --folds")
        if (
            table.groups is not None
            and min(len(np.unique(table.groups[self.known_rows(run)])) for run in range(self.folds or 1)) < 2
        ):
            raise InputError(f"{name} has {count} groups, too few to leave one for training and one for validation")

    @property
    def has_fixed_test(self) -> bool:
        return self.setup.split == "fixed"

    @property
    def has_one_test_set(self) -> bool:
        return self.has_fixed_test or len(self.periods) == 1

    @property
    def test_groups(self) -> IntArray | None:
        """Of the first run's test rows."""
        return None if self.table.groups is None else self.table.groups[self.test_rows(0)]

    def _sides(self, run: int) -> tuple[BoolArray, BoolArray]:
        table, periods = self.table, self.periods
        groups = self.new_entity.groups if self.new_entity else table.groups
        if table.split_times is None:
            is_test = self._is_test(run, groups)
            return ~is_test, is_test
        number = run % len(periods)
        return split_at(table.split_times, periods[number], Seed(self.seed).child("period", number), groups)

    def _is_test(self, run: int, groups: IntArray | None) -> BoolArray:
        table, seed = self.table, Seed(self.seed)
        if self.folds:
            repeat, fold = divmod(run, self.folds)
            return np.asarray(_folds_of(table, self.folds, seed.child("folds", repeat)) == fold)
        if self.has_fixed_test and table.is_test is not None:
            return table.is_test
        share = TEST_SHARE if table.is_test is None else float(table.is_test.mean())
        if not self.has_fixed_test:
            seed = seed.child("run", run)
        return hold_out(table.labels, share, seed.child("test"), groups)


@lru_cache(maxsize=2)
def _periods_of(table: Table, count: int) -> list[Period]:
    return [] if table.split_times is None else forward_periods(table.split_times, table.targets, count, table.groups)


@lru_cache(maxsize=2)
def _folds_of(table: Table, folds: int, seed: Seed) -> IntArray:
    return assign_folds(table.labels, folds, seed, table.groups)


@lru_cache(maxsize=2)
def _encode(splits: Splits, run: int, encoding: Encoding) -> Encoded:
    rows = splits.known_rows(run)
    if splits.max_training_rows:
        seed = Seed(splits.seed).child("sample", run)
        rows = rows[sample(splits.table.labels[rows], splits.max_training_rows, seed)]
    return _encode_from(splits, rows, encoding)


def _encode_from(splits: Splits, known_rows: IntArray, encoding: Encoding) -> Encoded:
    table, setup = splits.table, splits.setup
    if splits.is_for_a_model or encoding == "robust":
        table = without_private_values(table, known_rows)
    known = table.values.T.take(known_rows, axis=1).T  # column by column, as the encoders read it
    high_cardinality = high_cardinality_columns(table.columns, len(table))
    if encoding == "robust":
        encode = Encoder.robust(table.columns, known, high_cardinality)
        time_input = None if table.time_column is None else encode.first_input(table.time_column)
        known_table = replace(
            table, values=known, labels=table.labels[known_rows], y=None if table.y is None else table.y[known_rows]
        )
        return Encoded(encode(table.values), known_rows, table, encode, time_input, keeps_copies_together(known_table))
    if setup.coding == "signed":  # the ordinal coding has blank = 0, o = 1 and x = 2
        table = replace(table, values=np.array([0.0, -1.0, 1.0])[table.values.astype(np.int64)])
        known = table.values[known_rows]
    one_hot = setup.coding == "one_hot"
    encode = Encoder.standard(
        table.columns, known, high_cardinality, one_hot=one_hot, standardise=setup.standardise, scale=setup.input_scale
    )
    encoded = Encoded(encode(table.values), known_rows, table, encode)
    return _with_category_means(splits, encoded) if high_cardinality else encoded


def _with_category_means(splits: Splits, encoded: Encoded) -> Encoded:
    """Only the known rows' targets are in any mean, and no row's own, nor those of its group."""
    table, known_rows, inputs = splits.table, encoded.known_rows, encoded.encode.numbered
    x, labels, once = encoded.x[known_rows], table.labels[known_rows], np.ones(len(known_rows))
    groups = None if table.groups is None else table.groups[known_rows]
    known = table.targets[known_rows]
    targets = (
        class_targets(known, len(table.classes))
        if table.classes
        else TargetScale.of(known).standardised(known)[:, None]
    )
    means = CategoryMeans.fit(x, inputs, targets, once)
    slice_of = assign_folds(labels, SLICES, Seed(splits.seed).child("category means"), groups)
    all_x = means(encoded.x)
    all_x[known_rows] = cross_fitted(x, inputs, targets, once, slice_of, np.zeros(len(x), bool))
    return replace(encoded, x=all_x, encode=replace(encoded.encode, means=means))
