"""A file's or a frame's cells, before anything is known of their types; and the largest that mlpbench takes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from itertools import islice

import numpy as np
from numpy.dtypes import StringDType

from mlpbench.core.arrays import Array, BoolArray, IntArray
from mlpbench.core.errors import InputError

MAX_BYTES = 1_000_000_000  # after decompression
MAX_ROWS = 1_000_000
MAX_COLUMNS = 10_000  # also after one-hot coding
MAX_CELLS = 50_000_000  # likewise
MAX_CLASSES = 100
MAX_TARGET = 1e100  # of a target in regression, whose squared errors must stay finite

# One row each for testing and stopping, and a few to learn from. A smaller class draws a warning.
MIN_CLASS_ROWS = 5

CHUNK_CELLS = 200_000
FRAME = "arrays"  # the format of what came from Python


def check_shape(rows: int, columns: int, remedy: str = "use a smaller sample") -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"more than the limit of {limit:,} {what}; {remedy}")


@dataclass(eq=False)
class Sheet:
    format: str
    names: list[str]
    columns: list[Array]  # of text, or of numbers where the format has typed them
    lines: Sequence[int]  # each row's line in the file
    has_header: bool = True
    target: int = -1  # the format's own
    declared_text: set[int] = field(default_factory=set)
    declared_numbers: set[int] = field(default_factory=set)
    unused: set[int] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    delimiter: str | None = None
    options_used: tuple[str, ...] = ("encoding",)  # of the LAYOUT_OPTIONS
    origin: str = ""  # for messages
    numbering: IntArray | None = None  # of the rows, where empty ones were skipped
    test_origin: str = ""
    test_rows: int = 0  # they come last

    @property
    def row_numbers(self) -> IntArray:
        return np.arange(len(self.lines)) if self.numbering is None else self.numbering

    @property
    def is_test(self) -> BoolArray:
        return np.arange(len(self.lines)) >= len(self.lines) - self.test_rows

    @property
    def line_word(self) -> str:
        return "row" if self.format == FRAME else "line"

    def place_of(self, row: int) -> str:
        return f"{self.test_origin if self.is_test[row] else self.origin}: {self.line_word} {self.lines[row]}"

    def keep_rows(self, is_kept: BoolArray) -> None:
        self.numbering, self.test_rows = self.row_numbers[is_kept], int(self.is_test[is_kept].sum())
        self.columns = [column[is_kept] for column in self.columns]
        self.lines = np.asarray(self.lines)[is_kept].tolist()

    def ignore_row_names(self) -> None:
        self.unused.add(0)
        self.notes.append("The first column has no name and only numbers the rows, so it is ignored.")

    def find(self, name_or_index: str, option: str) -> int:
        """A column by name, in any letter case, or failing that, by position from 0."""
        matches = [index for index, name in enumerate(self.names) if name == name_or_index.strip()]
        matches = matches or [at for at, name in enumerate(self.names) if name.casefold() == name_or_index.casefold()]
        if len(matches) > 1:
            raise InputError(
                f"columns {matches} are all called {name_or_index!r}; give {option} one of those positions"
            )
        if matches:
            return matches[0]
        if name_or_index.removeprefix("-").isdecimal() and -len(self.names) <= int(name_or_index) < len(self.names):
            return int(name_or_index) % len(self.names)
        listed = ", ".join(map(repr, self.names[:12])) + (", ..." if len(self.names) > 12 else "")
        raise InputError(
            f"{option} {name_or_index}: no such column; "
            f"give a position from 0 to {len(self.names) - 1}, or one of {listed}"
        )


def text_columns(rows: Iterable[Sequence[str]], width: int) -> list[Array]:
    """Rows to columns, a chunk at a time: Python's strings would take four times the memory."""
    chunks, count, remaining = [], 0, iter(rows)
    while chunk := list(islice(remaining, CHUNK_CELLS // width + 1)):
        count += len(chunk)
        check_shape(count - 1, width - 1)  # a header and a target come on top
        chunks.append(np.strings.strip(np.array(chunk, StringDType())))
    if not chunks:
        raise InputError("the file is empty: it has no data rows")
    return [np.concatenate([chunk[:, index] for chunk in chunks]) for index in range(width)]


def cell_text(cell: object) -> str:
    """A typed cell, as a CSV file would hold it."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, timedelta):  # with its days, or it would pass for a time of day
        return f"{cell.days} days {timedelta(0, cell.seconds, cell.microseconds)}"
    if isinstance(cell, bool | np.bool_):
        return str(cell).upper()
    if not isinstance(cell, float | np.floating | Decimal):
        return "" if cell is None else str(cell)
    text = repr(float(cell)).removesuffix(".0")
    # A fourth decimal keeps a true 1.234 from passing for thousands.
    return text + "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text
