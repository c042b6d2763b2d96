"""A file's cells, before anything is known of their types."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice

import numpy as np
from numpy.dtypes import StringDType

from mlpbench.arrays import Array
from mlpbench.data.files.limits import check_shape
from mlpbench.errors import InputError

CHUNK_CELLS = 200_000


@dataclass(eq=False)
class Sheet:
    format: str
    names: list[str]
    columns: list[Array]  # of stripped text, or of numbers where the format has typed them
    lines: list[int]  # each row's line in the file
    has_header: bool = True
    target: int = -1  # the format's own
    declared_text: set[int] = field(default_factory=set)
    unused: set[int] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    delimiter: str | None = None
    options_used: tuple[str, ...] = ("encoding",)  # of the LAYOUT_OPTIONS

    def find(self, name_or_index: str, option: str) -> int:
        """A column by name or, failing that, by position from 0."""
        matches = [index for index, name in enumerate(self.names) if name == name_or_index.strip()]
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
    if isinstance(cell, bool):
        return str(cell).upper()
    if not isinstance(cell, float | Decimal):
        return "" if cell is None else str(cell)
    text = repr(float(cell)).removesuffix(".0")
    # A fourth decimal keeps a true 1.234 from passing for thousands.
    return text + "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text
