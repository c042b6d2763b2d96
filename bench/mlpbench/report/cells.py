"""Find a record's cells, and write their numbers."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from mlpbench.core.arrays import Array
from mlpbench.core.records.record import Cell, Interval, Params, Published, Record
from mlpbench.report.metric_formats import NumberFormat

Item = TypeVar("Item")


def find(cells: Iterable[Cell], **wanted: object) -> list[Cell]:
    return [cell for cell in cells if all(getattr(cell, key) == value for key, value in wanted.items())]


def distinct(items: Iterable[Item]) -> list[Item]:
    return list(dict.fromkeys(items))


def series_under(record: Record, prefix: str) -> dict[str, Array]:
    """The series whose names start with the prefix, by the rest of their names."""
    return {
        name.removeprefix(prefix): np.array(values) for name, values in record.series.items() if name.startswith(prefix)
    }


def signed(value: float, digits: int = 2) -> str:
    return NumberFormat(f".{digits}f").signed(value)


def spread(figure: Cell | Published | None, digits: int = 2) -> str:
    return NumberFormat(f".{digits}f").spread(figure)


def span(interval: Interval | None, digits: int = 2, possible: Interval = (-np.inf, np.inf)) -> str:
    return NumberFormat(f".{digits}f", possible).span(interval)


def p_value(p: float | None) -> str:
    if p is None:
        return "-"
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def value_of(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def setting(params: Params) -> str:
    """As programs name the parameters."""
    return " ".join(f"{key}={value_of(value)}" for key, value in params.items())


def without_repeats(rows: list[list[str]], columns: int) -> list[list[str]]:
    """Blank the leading cells that only repeat the row above."""
    result = []
    for above, row in zip([[], *rows], rows, strict=False):
        repeated = sum(above[:length] == row[:length] for length in range(1, columns + 1))
        result.append([""] * repeated + row[repeated:])
    return result
