"""A table with an account of how it was read."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlpbench.arrays import FloatArray
from mlpbench.data.files.limits import MIN_CLASS_ROWS, check_shape
from mlpbench.data.files.suspicions.columns import column_warnings
from mlpbench.data.files.suspicions.labels import label_warnings
from mlpbench.data.files.suspicions.twins import twin_warnings
from mlpbench.data.table import Column, Table
from mlpbench.data.variation import varies
from mlpbench.errors import InputError


@dataclass(frozen=True, eq=False)
class Reading:
    whole: Table
    table: Table  # without the constant columns, which can teach nothing
    format: str
    has_header: bool
    target: str
    missing: list[int]  # by feature
    constant: list[str]
    ignored: list[str]
    warnings: list[str]
    names: tuple[str, ...] = ()  # all of a file's columns
    delimiter: str | None = None
    decimal: str = "."

    @classmethod
    def of(cls, whole: Table, format_: str) -> "Reading":
        """Set the table's constant columns aside, and count what is missing."""
        training_rows = slice(None) if whole.is_test is None else ~whole.is_test
        by_column = whole.values.T
        varies = np.array(
            [_varies(column, values[training_rows]) for column, values in zip(whole.columns, by_column, strict=True)]
        )
        table = whole
        if not varies.all():
            kept = tuple(column for column, keep in zip(whole.columns, varies, strict=True) if keep)
            table = replace(whole, columns=kept, values=by_column[varies].T)
        _check_encoded_size(table)
        return cls(
            whole=whole,
            table=table,
            format=format_,
            has_header=True,
            target="class",
            missing=[int(np.isnan(values).sum()) for values in by_column],
            constant=[column.name for column, keep in zip(whole.columns, varies, strict=True) if not keep],
            ignored=[],
            warnings=[],
        )

    def with_suspicions(self) -> "Reading":
        """With warnings of whatever could make a score meaningless."""
        found = [*column_warnings(self.whole, self.table), *twin_warnings(self.table), *label_warnings(self.class_rows)]
        return replace(self, warnings=[*self.warnings, *found])

    @property
    def class_rows(self) -> dict[str, int]:
        table = self.table
        labels = table.labels if table.is_test is None else table.labels[~table.is_test]
        return dict(zip(table.classes, np.bincount(labels).tolist(), strict=True))

    def description(self) -> dict[str, Any]:
        rows = sum(self.class_rows.values())
        return {
            "rows": rows,
            "features": len(self.whole.columns),
            "target": self.target,
            "classes": self.class_rows,
            "missing_cells": sum(self.missing),
            "ignored": self.ignored,
            "constant": self.constant,
            "test_rows": len(self.table) - rows,
            "format": self.format,
            "header": self.has_header,
            "columns": [
                {"name": column.name, "categories": column.levels and len(column.levels), "missing": missing}
                for column, missing in zip(self.whole.columns, self.missing, strict=True)
            ],
            "warnings": self.warnings + [f"It cannot be trained on: {why}." for why in self.obstacles()],
        }

    def trainable(self) -> Table:
        if obstacles := self.obstacles():
            raise InputError(f"{self.table.name}: {obstacles[0]}")
        return self.table

    def obstacles(self) -> list[str]:
        counts = self.class_rows.values()
        if 2 * sum(rows for rows in counts if rows < MIN_CLASS_ROWS) > sum(counts):
            return [
                f"most rows lie in classes of {self.target!r} that are too small to split, with under {MIN_CLASS_ROWS} "
                "rows each; add rows, or choose another --target"
            ]
        return [] if self.table.columns else ["every feature is constant; check --ignore and --delimiter"]


def _varies(column: Column, values: FloatArray) -> bool:
    """A missing number is filled in, but a missing category stays a state of its own."""
    return len(np.unique(values)) > 1 if column.levels else varies(values)


def _check_encoded_size(table: Table) -> None:
    inputs = [len(column.levels) if column.levels else 1 for column in table.columns]
    if inputs and max(inputs) > 1:
        widest = table.columns[int(np.argmax(inputs))].name
        try:
            check_shape(len(table), sum(inputs), f"{widest!r} alone has {max(inputs):,} categories, so --ignore it")
        except InputError as error:
            raise InputError(f"{table.name}: one-hot coding gives {error}") from error
