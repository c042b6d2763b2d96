"""Find a record's cells, and write their numbers."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from mlpbench.arrays import Array
from mlpbench.records.record import Cell, Interval, Params, Published, Record
from mlpbench.wording import counted

Item = TypeVar("Item")


def part(record: Record, name: str) -> Record:
    """One experiment of a record of `all`, as a record of its own."""
    cells = [cell for cell in record.cells if cell.part == name]
    return record.but(experiment=name, cells=cells, settings=record.settings.get(name, {}))


def find(cells: Iterable[Cell], **wanted: object) -> list[Cell]:
    return [cell for cell in cells if all(getattr(cell, key) == value for key, value in wanted.items())]


def distinct(items: Iterable[Item]) -> list[Item]:
    return list(dict.fromkeys(items))


def spread(figure: Cell | Published | None, digits: int = 2) -> str:
    if figure is None:
        return "-"
    return f"{figure.mean:.{digits}f}" + ("" if figure.std is None else f" ± {figure.std:.{digits}f}")


def span(interval: Interval | None, digits: int = 2, sign: str = "+") -> str:
    return "-" if interval is None else "[{:{form}}, {:{form}}]".format(*interval, form=f"{sign}.{digits}f")


def setting(params: Params) -> str:
    return " ".join(
        f"{key}={value:g}" if isinstance(value, float) else f"{key}={value}" for key, value in params.items()
    )


def scope(record: Record) -> str:
    settings = record.settings
    protocol = settings.get("protocol") or settings.get("setup", {}).get("protocol")
    runs = settings.get("runs", len(record.cells[0].runs) if record.cells else 0)
    return counted(runs, "run") + (f", {protocol} protocol" if protocol else "")


def without_repeats(rows: list[list[str]], columns: int) -> list[list[str]]:
    """Blank the leading cells that only repeat the row above."""
    return [
        ["" if at < columns and above[: at + 1] == row[: at + 1] else cell for at, cell in enumerate(row)]
        for above, row in zip([[], *rows], rows, strict=False)
    ]


def under(record: Record, prefix: str) -> dict[str, Array]:
    """The series whose names start with the prefix, by the rest of their names."""
    return {
        name.removeprefix(prefix): np.array(values) for name, values in record.series.items() if name.startswith(prefix)
    }
