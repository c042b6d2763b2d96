"""The regular lines of a large file, split by Arrow, whose cells then never become Python's strings.

It knows none of our rules. Wherever one could apply, it declines, and the rows are read one by one. Arrays go to
and from NumPy as buffers, for Arrow's usual ways import pandas, which is slow.
"""

import csv
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.dtypes import StringDType
from pyarrow import csv as arrow_csv

from mlpbench.core.arrays import Array, BoolArray, FloatArray, IntArray


class ArrowText:
    """A column of text, with as much of an array's behaviour as a sheet needs."""

    dtype = StringDType()
    __hash__: Any = None

    def __init__(self, cells: Any) -> None:
        self._cells = cells

    @classmethod
    def of(cls, spellings: Sequence[str], codes: IntArray) -> "ArrowText":
        return cls(pa.array(spellings, pa.string()).take(codes))

    def __len__(self) -> int:
        return len(self._cells)

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, int | np.integer):
            return self._cells[int(rows)].as_py()
        return ArrowText(self._cells[rows] if isinstance(rows, slice) else self._cells.filter(_as_mask(rows)))

    def __eq__(self, text: object) -> Any:
        return _flags(pc.equal(self._cells, _one_cell(str(text))[0]))

    def __array__(self, dtype: object = None, copy: object = None) -> Array:
        return np.array(self.tolist(), self.dtype)

    def tolist(self) -> list[str]:
        return list(self._cells.to_pylist())

    def factorized(self) -> tuple[list[str], IntArray]:
        coded = self._cells.dictionary_encode()
        return coded.dictionary.to_pylist(), np.from_dlpack(coded.indices).astype(np.int64)

    def as_floats(self) -> FloatArray | None:
        """If all are finite numbers as programs write them."""
        try:
            self._cells[:100].cast(pa.float64())  # a cast is slow to fail
            values = np.array(np.from_dlpack(self._cells.cast(pa.float64())), np.float64)
        except pa.ArrowInvalid:
            return None
        return values if np.isfinite(values).all() else None

    def as_bytes(self) -> tuple[Array, IntArray]:
        """All cells' bytes, and the offsets between the cells."""
        _, offsets, data = self._cells.buffers()
        offsets = np.frombuffer(offsets, np.int32)[self._cells.offset :][: len(self) + 1]
        return np.frombuffer(data, np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def regular_columns(first: Sequence[str], text: str, start: int, lines: int, delimiter: str) -> list[ArrowText] | None:
    """Of the row `first` and of that many lines of `text` from `start` on, if each of those is one whole row."""
    quotes = text.count('"', start) if text.find('"', start) >= 0 else 0
    has_lone_returns = "\r" in text and text.count("\r", start) != text.count("\r\n", start)
    if quotes % 2 or (quotes and text.find(' "', start) >= 0) or has_lone_returns or text.startswith("\ufeff", start):
        return None
    body = pa.py_buffer(text.encode(errors="surrogatepass"))[len(text[:start].encode(errors="surrogatepass")) :]
    names = list(map(str, range(len(first))))
    try:
        parts = arrow_csv.read_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(column_names=names),
            arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=quotes > 0),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ).columns
    except ValueError:
        return None
    del body
    if len(parts[0]) != lines:
        return None

    def joined(index: int) -> ArrowText | None:
        cells = pa.concat_arrays([_one_cell(first[index]), *parts[index].chunks])
        parts[index] = None  # so that the file does not lie in memory twice
        characters, offsets = ArrowText(cells).as_bytes()
        if np.diff(offsets).max() > csv.field_size_limit():
            return None
        may_have_spaces = (characters.view(np.int8) <= ord(" ")).any()
        return ArrowText(pc.utf8_trim_whitespace(cells) if may_have_spaces else cells)

    columns = [column for column in map(joined, range(len(first))) if column is not None]
    pa.default_memory_pool().release_unused()
    return columns if len(columns) == len(first) and not _has_odd_rows(columns) else None


def _has_odd_rows(columns: Sequence[ArrowText]) -> bool:
    """Rows of empty cells, or such as could be comments."""
    is_empty = columns[0] == ""
    for column in columns[1:]:
        if is_empty.any():
            is_empty &= column == ""
    characters, offsets = columns[0].as_bytes()
    initials = characters[offsets[:-1][np.diff(offsets) > 0]]
    return bool(is_empty.any() or np.isin(initials, list(b"#%")).any())


def _flags(flags: Any) -> BoolArray:
    return np.from_dlpack(flags.cast(pa.uint8())).astype(bool)


def _as_mask(flags: BoolArray) -> Any:
    return pa.Array.from_buffers(pa.bool_(), len(flags), [None, pa.py_buffer(np.packbits(flags, bitorder="little"))])


def _one_cell(text: str) -> Any:
    content = text.encode(errors="surrogatepass")
    return pa.StringArray.from_buffers(1, pa.py_buffer(np.array([0, len(content)], np.int32)), pa.py_buffer(content))
