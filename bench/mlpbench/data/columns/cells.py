"""One column of a file or a frame, and every way in which each cell could be read on its own."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mlpbench.core.arrays import Array, BoolArray, FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.wording import column_label
from mlpbench.data.columns import numbers
from mlpbench.data.formats.options import ReadOptions
from mlpbench.data.formats.sheet import Sheet

if TYPE_CHECKING:
    from mlpbench.data.formats.arrow_text import ArrowText


class Distinct(NamedTuple):
    spellings: list[str]  # in order of first appearance, so that no result depends on how they sort
    codes: IntArray  # [row]: positions in `spellings`


@dataclass(frozen=True, eq=False)
class AsNumbers:
    by_mark: dict[str, FloatArray]  # [row], by decimal mark; NaN where a cell is missing or makes no sense with it
    is_word: BoolArray  # [row]: neither missing nor a number
    is_percent: BoolArray  # [row]

    def unreadable(self, mark: str) -> BoolArray:
        """The numbers that need the other mark."""
        return np.asarray(np.isnan(self.by_mark[mark]) & ~np.isnan(self.by_mark[numbers.OTHER_MARK[mark]]))

    @cached_property
    def marks(self) -> list[str]:
        """Those that suit every number."""
        return [mark for mark in self.by_mark if not self.unreadable(mark).any()]

    @cached_property
    def is_ambiguous(self) -> BoolArray:
        """Where the value hangs on the mark, as that of 1,234 does."""
        point, comma = self.by_mark.values()
        return np.asarray((point < comma) | (point > comma))


@dataclass(frozen=True, eq=False)
class Cells:
    name: str
    raw: Array  # text, or numbers or truth values where the source has typed them
    place_of: Callable[[int], str]  # where a row came from
    options: ReadOptions
    is_declared_text: bool = False  # as in ARFF, where NA is then a category like any other

    @classmethod
    def of(cls, sheet: Sheet, index: int, options: ReadOptions) -> "Cells":
        return cls(sheet.names[index], sheet.columns[index], sheet.place_of, options, index in sheet.declared_text)

    @property
    def is_text(self) -> bool:
        return bool(self.raw.dtype.kind == "T")

    @cached_property
    def as_written(self) -> Distinct:
        if self.is_text:
            return Distinct(*factorized(self.raw))
        spellings, codes = factorized(np.array(list(map(repr, self.raw.tolist())), object))
        return Distinct(["" if one == "nan" else one.removesuffix(".0") for one in spellings], codes)

    @cached_property
    def distinct(self) -> Distinct:
        """Without the differences that nobody can see."""
        positions: dict[str, int] = {}
        spellings, codes = self.as_written
        merged = [positions.setdefault(tidy(spelling), len(positions)) for spelling in spellings]
        return Distinct(list(positions), np.array(merged, np.int64)[codes])

    def is_missing(self, spelling: str, markers: frozenset[str] = numbers.MISSING) -> bool:
        if spelling in self.options.missing or not spelling:
            return True
        return not self.is_declared_text and spelling.casefold() in markers and spelling not in self.options.not_missing

    @property
    def missing_rows(self) -> BoolArray:
        spellings, codes = self.distinct
        return np.asarray(np.array([self.is_missing(spelling) for spelling in spellings], bool)[codes])

    @cached_property
    def as_numbers(self) -> AsNumbers:
        found = self._as_plain_numbers() or self._as_any_numbers()
        if not self.options.missing:
            return found
        # A numeric marker counts however it is spelled: -999 is also -999.0.
        markers = np.array([numbers.parse(marker, ".") for marker in self.options.missing], np.float64)
        point, comma = found.by_mark.values()
        is_marker = np.isin(np.where(np.isnan(point), comma, point), markers)
        if self.options.decimal == ",":
            is_marker = np.isin(comma, markers)
        return replace(found, by_mark={mark: np.where(is_marker, np.nan, its) for mark, its in found.by_mark.items()})

    def parsed(self, parse: Callable[[str], float | None]) -> tuple[FloatArray, BoolArray]:
        """By row: what `parse` gives or NaN, and whether it failed on a cell that is not missing."""
        spellings, codes = self.distinct
        known = np.array([not self.is_missing(spelling, numbers.MISSING_NUMBER) for spelling in spellings], bool)
        values = np.array(
            [parse(one) if is_known else None for one, is_known in zip(spellings, known, strict=True)], float
        )
        return values[codes], (known & np.isnan(values))[codes]

    def spellings_in(self, rows: BoolArray) -> list[str]:
        spellings, codes = self.distinct
        return [spellings[code] for code in np.flatnonzero(np.bincount(codes[rows]))]

    def refuse(self, rows: Array, problem: str) -> InputError:
        row = int(np.argmax(rows))
        cell = str(self.raw[row]) or ("?" if self.is_declared_text else "")
        return InputError(f"{self.place_of(row)}, column {column_label(self.name)}: {cell[:40]!r} {problem}")

    def _as_any_numbers(self) -> AsNumbers:
        point, no_point = self.parsed(lambda spelling: numbers.parse(spelling, "."))
        comma, no_comma = self.parsed(lambda spelling: numbers.parse(spelling, ","))
        is_word, (spellings, codes) = no_point & no_comma, self.distinct
        has_sign = np.array(["%" in spelling for spelling in spellings], bool)[codes]
        return AsNumbers({".": point, ",": comma}, is_word, has_sign & ~is_word)

    def _as_plain_numbers(self) -> AsNumbers | None:
        """What `_as_any_numbers` would give, several times faster, for numbers as programs write them."""
        no_words = np.zeros(len(self.raw), bool)
        if not self.is_text:
            return AsNumbers(dict.fromkeys(numbers.OTHER_MARK, self.raw.astype(np.float64)), no_words, no_words)
        if whole := _parse_plain(self.raw):
            return AsNumbers(whole, no_words, no_words)
        markers = [marker for marker in ("", "?", "NA", "NaN", "nan") if self.is_missing(marker)]
        if any(one[:1].isalpha() and one not in markers for one in self.raw[:10].tolist()):
            return None
        known = ~np.logical_or.reduce([self.raw == marker for marker in markers])
        readings = None if known.all() else _parse_plain(self.raw[known])
        if readings is None:
            return None
        by_mark = {mark: np.full(len(known), np.nan) for mark in readings}
        for mark, values in readings.items():
            by_mark[mark][known] = values
        return AsNumbers(by_mark, no_words, no_words)


def factorized(column: "Array | ArrowText") -> tuple[list[Any], IntArray]:
    """The distinct cells in order of first appearance, and each row's place among them."""
    if not isinstance(column, np.ndarray):
        return column.factorized()
    cells = column.tolist()
    places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    return list(places), np.fromiter(map(places.__getitem__, cells), np.int64, len(cells))


def _parse_plain(texts: "Array | ArrowText") -> dict[str, FloatArray] | None:
    if isinstance(texts, np.ndarray):
        return numbers.parse_plain(texts.tolist())
    values = texts.as_floats() if len(texts) else None
    return None if values is None else numbers.with_each_mark(values, *texts.as_bytes())


def tidy(spelling: str) -> str:
    return unicodedata.normalize("NFC", spelling.strip())
