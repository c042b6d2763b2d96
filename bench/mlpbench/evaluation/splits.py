"""A table to each run's training, validation and test rows. Only training rows shape the encoding."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mlpbench.arrays import BoolArray, FloatArray, IntArray
from mlpbench.data.encoding import Encoder
from mlpbench.data.table import Table
from mlpbench.errors import InputError
from mlpbench.evaluation.setup import TableSetup
from mlpbench.folds import TEST_SHARE, deal_folds, hold_out, sample
from mlpbench.seeds import Seed
from mlpbench.training.trial import Rows, Trial


@dataclass(frozen=True, eq=False)
class Encoded:
    x: FloatArray  # all the table's rows
    known_rows: IntArray  # those that shaped the encoding, and may be learnt from
    encode: Encoder


@dataclass(frozen=True, eq=False)
class Split:
    """One run's rows. All its methods share them."""

    trial: Trial
    test: Rows
    encode: Encoder


@dataclass(frozen=True)
class Splits:
    table: Table
    setup: TableSetup
    seed: int
    folds: int | None = None  # with them, run r tests fold r % folds of repeat r // folds
    max_training_rows: int | None = None  # past it a run learns from a stratified sample, and still tests all its rows

    def test_rows(self, run: int) -> IntArray:
        """Their positions in the table."""
        return np.flatnonzero(self._is_test(run))

    def of_run(self, run: int) -> Split:
        encoded = _encode(self, 0 if self.has_fixed_test else run)
        test_rows = self.test_rows(run)
        test = Rows(encoded.x[test_rows], self.table.labels[test_rows])
        return Split(self._trial(encoded, run), test, encoded.encode)

    def without_test(self) -> tuple[Trial, Encoder]:
        """All the rows to learn from."""
        encoded = _encode_from(self, np.arange(len(self.table)))
        return self._trial(encoded, 0), encoded.encode

    def _trial(self, encoded: Encoded, run: int) -> Trial:
        table, seed, known = self.table, Seed(self.seed).child("run", run), encoded.known_rows
        groups = None if table.groups is None else table.groups[known]
        held = hold_out(table.labels[known], self.setup.holdout, seed.child("holdout"), groups)
        train, validation = (Rows(encoded.x[rows], table.labels[rows]) for rows in (known[~held], known[held]))
        return Trial(
            train,
            validation,
            len(table.classes),
            self.setup.schedule,
            seed,
            column_of_input=encoded.encode.column_of_input,
            groups=None if groups is None else np.concatenate([groups[~held], groups[held]]),
        )

    def refuse_too_few_rows(self) -> None:
        table, name = self.table, self.setup.dataset
        units, count = ("rows", len(table)) if table.groups is None else ("groups", len(np.unique(table.groups)))
        if self.folds and count < self.folds:
            raise InputError(f"{name} has {count} {units}, fewer than the {self.folds} folds; use fewer --folds")
        if (
            table.groups is not None
            and min(len(np.unique(table.groups[~self._is_test(run)])) for run in range(self.folds or 1)) < 2
        ):
            raise InputError(f"{name} has {count} groups, too few to leave one for training and one for validation")

    @property
    def has_fixed_test(self) -> bool:
        return self.setup.split == "fixed"

    def _is_test(self, run: int) -> BoolArray:
        table, seed = self.table, Seed(self.seed)
        if self.folds:
            repeat, fold = divmod(run, self.folds)
            return np.asarray(_folds_of(table, self.folds, seed.child("folds", repeat)) == fold)
        if self.has_fixed_test and table.is_test is not None:
            return table.is_test
        share = TEST_SHARE if table.is_test is None else float(table.is_test.mean())
        if not self.has_fixed_test:
            seed = seed.child("run", run)
        return hold_out(table.labels, share, seed.child("test"), table.groups)


@lru_cache(maxsize=2)
def _folds_of(table: Table, folds: int, seed: Seed) -> IntArray:
    return deal_folds(table.labels, folds, seed, table.groups)


@lru_cache(maxsize=2)
def _encode(splits: Splits, run: int) -> Encoded:
    rows = np.flatnonzero(~splits._is_test(run))
    if splits.max_training_rows:
        seed = Seed(splits.seed).child("sample", run)
        rows = rows[sample(splits.table.labels[rows], splits.max_training_rows, seed)]
    return _encode_from(splits, rows)


def _encode_from(splits: Splits, known_rows: IntArray) -> Encoded:
    table, setup = splits.table, splits.setup
    one_hot = [column.levels is not None and setup.coding == "one_hot" for column in table.columns]
    encode = Encoder.fit(table.values[known_rows], one_hot, setup.standardise, setup.input_scale)
    return Encoded(encode(table.values), known_rows, encode)
