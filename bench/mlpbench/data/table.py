"""The two shapes that data takes: a table of features, and the digits."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mlpbench.arrays import Array, BoolArray, FloatArray, IntArray
from mlpbench.fingerprint import data_fingerprint

SCALINGS = ("distorting", "non_distorting")


@dataclass(frozen=True)
class Column:
    name: str
    levels: tuple[str, ...] | None = None  # the values of a text column; None for a numeric one


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: tuple[Column, ...]
    values: FloatArray  # [row, column]: numbers, or positions in a column's levels; NaN where missing
    classes: tuple[str, ...]
    labels: IntArray  # [row]: positions in `classes`
    is_test: BoolArray | None = None  # None where the test rows are not fixed
    groups: IntArray | None = None  # [row]; the rows of a group stay on one side of every split

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def checksum(self) -> str:
        arrays = [self.values, self.labels, np.array(False if self.is_test is None else self.is_test)]
        return data_fingerprint(*arrays) if self.groups is None else data_fingerprint(*arrays, self.groups)

    def without_classes_under(self, rows: int) -> "Table":
        """Training rows count. A class that goes takes its test rows with it."""
        is_kept = np.bincount(self.labels if self.is_test is None else self.labels[~self.is_test]) >= rows
        kept_rows = is_kept[self.labels]
        return replace(
            self,
            values=self.values[kept_rows],
            classes=tuple(name for name, keep in zip(self.classes, is_kept, strict=True) if keep),
            labels=(np.cumsum(is_kept) - 1)[self.labels[kept_rows]],
            is_test=None if self.is_test is None else self.is_test[kept_rows],
            groups=None if self.groups is None else self.groups[kept_rows],
        )


@dataclass(frozen=True, eq=False)
class Digits:
    name: str
    images: Array  # [digit, scaling, 64] of uint8, in the order of SCALINGS
    labels: IntArray
    is_hard: BoolArray

    def __len__(self) -> int:
        return len(self.labels)

    def inputs(self, scaling: str, rows: IntArray) -> FloatArray:
        return np.asarray(self.images[rows, SCALINGS.index(scaling)] / np.float32(255))

    @cached_property
    def checksum(self) -> str:
        return data_fingerprint(self.images, self.labels, self.is_hard)
