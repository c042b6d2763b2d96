"""The two shapes that data takes: a table of features, and the digits."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mlpbench.core.arrays import Array, BoolArray, FloatArray, IntArray
from mlpbench.core.fingerprint import data_fingerprint
from mlpbench.core.metrics import CLASSIFICATION, REGRESSION, TaskType
from mlpbench.data.columns.schema import Column, ColumnValues

SCALINGS = ("distorting", "non_distorting")


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: tuple[Column, ...]
    values: FloatArray  # [row, column]: numbers, seconds, or positions in a column's levels; NaN where missing
    classes: tuple[str, ...]  # none in regression
    labels: IntArray  # [row]: positions in `classes`; all 0 in regression, whose splits are thus plain ones
    is_test: BoolArray | None = None  # None where the test rows are not fixed
    groups: IntArray | None = None  # [row]; the rows of a group stay on one side of every split
    weights: FloatArray | None = None  # [row], above 0
    row_numbers: IntArray | None = None  # [row]: its place among a file's rows, some of which may have been left out
    y: FloatArray | None = None  # [row]: the target in regression
    times: IntArray | None = None  # [row]: its instant, from 0
    time_column: int | None = None  # which gave the times, if it is among the columns
    has_found_groups: bool = False  # `groups` are duplicates that nobody asked to keep together

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def task(self) -> TaskType:
        return CLASSIFICATION if self.y is None else REGRESSION

    @property
    def targets(self) -> Array:
        return self.labels if self.y is None else self.y

    @property
    def named_targets(self) -> Array:
        """The classes by their names, or a copy of the numbers."""
        return np.array(self.classes)[self.labels] if self.y is None else self.y.copy()

    @property
    def split_times(self) -> IntArray | None:
        """The times, if test rows are later than training rows because of them."""
        return self.times if self.is_test is None else None

    def in_order_of(self, column: str, times: IntArray) -> "Table":
        places = {one.name: place for place, one in enumerate(self.columns) if one.levels is None}
        return replace(self, times=times, time_column=places.get(column))

    def without_times(self) -> "Table":
        return self if self.times is None else replace(self, times=None, time_column=None)

    @property
    def by_column(self) -> list[ColumnValues]:
        return list(map(ColumnValues, self.columns, self.values.T))

    @cached_property
    def rare_class(self) -> int:
        """Among the training rows. Of equals, the one that appears last."""
        counts = np.bincount(self.labels[self.training_rows])
        return len(counts) - 1 - int(counts[::-1].argmin())

    @property
    def training_rows(self) -> slice | BoolArray:
        return slice(None) if self.is_test is None else ~self.is_test

    @cached_property
    def checksum(self) -> str:
        """Without the indicator columns, which released records did not count."""
        counts = [not column.is_indicator for column in self.columns]
        values = self.values[:, counts] if any(counts) and not all(counts) else self.values
        arrays = [values, self.targets, np.array(False if self.is_test is None else self.is_test)]
        arrays += [] if self.groups is None else [self.groups]
        arrays += [] if self.split_times is None else [-1 - self.split_times]
        return data_fingerprint(*arrays)

    @cached_property
    def identity(self) -> str:
        """Of all that a method can see. The checksum would not tell the numbers 0, 1 and 2 from three categories."""
        indicators = self.values[:, [column.is_indicator for column in self.columns]]
        order = "" if self.times is self.split_times else f"/{self.time_column}"
        return f"{self.checksum}/{data_fingerprint(indicators)}/{[column.kind for column in self.columns]}{order}"

    def without_classes_under(self, rows: int) -> "Table":
        """Training rows count. A class that goes takes its test rows with it."""
        is_kept = np.bincount(self.labels[self.training_rows]) >= rows
        kept_rows = is_kept[self.labels]
        return replace(
            self,
            values=self.values[kept_rows],
            classes=tuple(name for name, keep in zip(self.classes, is_kept, strict=True) if keep),
            labels=(np.cumsum(is_kept) - 1)[self.labels[kept_rows]],
            is_test=None if self.is_test is None else self.is_test[kept_rows],
            groups=None if self.groups is None else self.groups[kept_rows],
            row_numbers=None if self.row_numbers is None else self.row_numbers[kept_rows],
        )

    def with_classes(self, classes: tuple[str, ...]) -> "Table":
        """The same classes in another order."""
        if classes == self.classes:
            return self
        return replace(
            self, classes=classes, labels=np.array([classes.index(one) for one in self.classes])[self.labels]
        )


@dataclass(frozen=True, eq=False)
class Digits:
    name: str
    images: Array  # [digit, scaling, 64] of uint8, in the order of SCALINGS
    labels: IntArray
    is_hard: BoolArray
    writers: IntArray | None = None  # NIST's number for each digit's writer

    def __len__(self) -> int:
        return len(self.labels)

    def inputs(self, scaling: str, rows: IntArray) -> FloatArray:
        return np.asarray(self.images[rows, SCALINGS.index(scaling)] / np.float32(255))

    @cached_property
    def checksum(self) -> str:
        """Without the writers, whom the records of earlier releases did not count."""
        return data_fingerprint(self.images, self.labels, self.is_hard)
