"""A table with its schema, and an account of how it was read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.core.errors import InputError
from mlpbench.core.wording import counted
from mlpbench.data.columns.numbers import varies
from mlpbench.data.columns.schema import Column, Schema
from mlpbench.data.dependence.duplicates import duplicate_warnings
from mlpbench.data.dependence.splitting import Splitting
from mlpbench.data.formats.sheet import MIN_CLASS_ROWS
from mlpbench.data.table import Table
from mlpbench.data.warnings.columns import column_warnings, left_out_warning, why_left_out
from mlpbench.data.warnings.labels import label_warnings
from mlpbench.report.table import TextTable

CONSTANT = "constant"

SHOWN_CLASSES = 6


@dataclass(frozen=True, eq=False)
class Reading:
    whole: Table
    table: Table  # without the columns that can teach nothing
    schema: Schema  # of `table`
    format: str
    left_out: dict[int, str]  # why, by position in `whole`: constant, identifier or free text
    ignored: list[str]
    warnings: list[str]
    splitting: Splitting = field(default_factory=Splitting)

    @classmethod
    def of(cls, whole: Table, format_: str, schema: Schema | None = None, insisted: Sequence[int] = ()) -> "Reading":
        """`schema` is that of `whole`. The columns at `insisted` are used even if they look like identifiers."""
        names = tuple(column.name for column in whole.columns)
        schema = schema or Schema(whole.columns, "class", (*names, "class"), positions=tuple(range(len(names))))
        left_out, kept = {}, {}
        for number, column in enumerate(whole.columns):
            values = whole.values[whole.training_rows, number]
            is_indicator = _is_indicator(column, values)
            if not (is_indicator or _varies(column, values)):
                left_out[number] = CONSTANT
            elif number not in insisted and (why := why_left_out(column, values)):
                left_out[number] = why
            else:
                kept[number] = replace(column, is_indicator=is_indicator)
        all_values = whole.values.T[list(kept)].T if left_out else whole.values
        table = replace(whole, columns=tuple(kept.values()), values=all_values)
        schema = replace(schema, columns=table.columns, positions=tuple(schema.positions[number] for number in kept))
        warnings = [left_out_warning(whole.columns[at], why) for at, why in left_out.items() if why != CONSTANT]
        return cls(whole, table, schema, format_, left_out, [], warnings)

    def with_warnings(self) -> "Reading":
        """With warnings of whatever could make a score meaningless."""
        found = [*column_warnings(self.table, self.splitting), *label_warnings(self.class_rows)]
        found += duplicate_warnings(self.table) if self.table.columns else ()
        return replace(self, warnings=[*self.warnings, *found])

    @property
    def target(self) -> str:
        return self.schema.target

    @property
    def constant(self) -> list[str]:
        return [self.whole.columns[number].name for number, why in self.left_out.items() if why == CONSTANT]

    @property
    def missing(self) -> list[int]:
        """How many cells, by feature."""
        return [int(np.isnan(values).sum()) for values in self.whole.values.T]

    @property
    def class_rows(self) -> dict[str, int]:
        table = self.table
        counts = np.bincount(table.labels[table.training_rows], minlength=len(table.classes))
        return dict(zip(table.classes, counts.tolist(), strict=bool(table.classes)))

    def description(self) -> dict[str, Any]:
        targets, missing = self.table.targets[self.table.training_rows], self.missing
        rows = len(targets)
        return {
            "rows": rows,
            "features": len(self.whole.columns),
            "target": self.target,
            "classes": self.class_rows,
            "task": self.table.task.name,
            "target_range": None if self.table.classes else [float(targets.min()), float(targets.max())],
            "missing_cells": sum(missing),
            "ignored": self.ignored,
            "constant": self.constant,
            "test_rows": len(self.table) - rows,
            "format": self.format,
            "header": self.schema.has_header,
            "columns": [
                {
                    "name": column.name,
                    "categories": column.levels and len(column.levels),
                    "missing": missing[number],
                    "kind": column.kind,
                    "left_out": self.left_out.get(number),
                }
                for number, column in enumerate(self.whole.columns)
            ],
            "splits": [*self.splitting.notes, *self.splitting.advice],
            "warnings": self.warnings + [f"It cannot be trained on: {why}." for why in self.obstacles()],
        }

    def trainable(self) -> Table:
        if obstacles := self.obstacles():
            raise InputError(f"{self.table.name}: {'; and '.join(obstacles)}")
        return self.table

    def obstacles(self) -> list[str]:
        found, counts = [], self.class_rows.values()
        if 2 * sum(rows for rows in counts if rows < MIN_CLASS_ROWS) > sum(counts):
            found.append(
                f"most rows lie in classes of {self.target!r} that are too small to split, with under {MIN_CLASS_ROWS} "
                "rows each; add rows, choose another --target, or for numbers pass --task regression"
            )
        if not counts and len(self.table.labels[self.table.training_rows]) < MIN_CLASS_ROWS:
            found.append(f"it has fewer than {MIN_CLASS_ROWS} rows, too few to split; add rows")
        if not self.table.columns:
            found.append("every feature is constant or left out; check --ignore, --keep and --delimiter")
        return found


def _varies(column: Column, values: FloatArray) -> bool:
    """A missing category is a state of its own."""
    return len(np.unique(values)) > 1 if column.levels else varies(values)


def _is_indicator(column: Column, values: FloatArray) -> bool:
    return column.levels is None and 0 < int(np.isnan(values).sum()) < len(values) and not varies(values)


def one_line(name: str, description: dict[str, Any]) -> str:
    classes = [f"{label} {rows:,}" for label, rows in description["classes"].items()]
    listed = ", ".join(classes[:SHOWN_CLASSES]) + (", ..." if len(classes) > SHOWN_CLASSES else "")
    if description["target_range"]:
        listed = "from {:,.6g} to {:,.6g}".format(*description["target_range"])
    extras = [counted(description["test_rows"], "test row")] if description["test_rows"] else []
    extras += [f"{len(description[kind])} {kind}" for kind in ("ignored", "constant") if description[kind]]
    if unused := sum(column["left_out"] not in (None, "constant") for column in description["columns"]):
        extras.append(f"{unused} left out")
    counts = [counted(description["rows"], "row"), counted(description["features"], "feature")]
    counts.append(counted(description["missing_cells"], "missing cell"))
    layout = f"{description['format']}, {'with' if description['header'] else 'no'} header"
    target = f"target {description['target']}: {listed} ({description['task']})"
    return f"{name} ({layout}): {', '.join([*counts, *extras])}; {target}"


def inspection_table(name: str, description: dict[str, Any]) -> TextTable:
    def kind(column: dict[str, Any]) -> str:
        if column["left_out"]:
            return f"{column['left_out']}, left out"
        return f"text, {column['categories']:,} categories" if column["categories"] else str(column["kind"])

    rows = [
        [column["name"], kind(column), f"{column['missing']} missing" if column["missing"] else ""]
        for column in description["columns"]
    ]
    rows += [[ignored, "ignored", ""] for ignored in description["ignored"]]
    rows += [
        [description["target"], "target", description["task"]],
        *([label, "class", counted(count, "row")] for label, count in description["classes"].items()),
    ]
    return TextTable(one_line(name, description), ["name", "read as", "count"], rows, description["splits"])
