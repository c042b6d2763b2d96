"""Columns of cells to numbers or categories."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mlpbench.arrays import Array, BoolArray, FloatArray, IntArray
from mlpbench.data.files import numbers
from mlpbench.data.files.options import ReadOptions
from mlpbench.data.table import Column
from mlpbench.errors import InputError
from mlpbench.wording import column_label

MARKS = (".", ",")


@dataclass(frozen=True, eq=False)
class Cells:
    """One column, with a way to say where a row came from."""

    name: str
    raw: Array
    place_of: Callable[[int], str]
    is_declared_text: bool = False  # as in ARFF, where NA is then a category like any other

    @property
    def missing_markers(self) -> frozenset[str]:
        return frozenset({""}) if self.is_declared_text else numbers.MISSING

    def distinct(self) -> tuple[list[str], IntArray]:
        """The spellings in order of first appearance, so that no result depends on how they sort."""
        positions: dict[str, int] = {}
        cells = (
            self.raw.tolist()
            if self.raw.dtype.kind == "T"
            else [repr(value).removesuffix(".0") for value in self.raw.tolist()]
        )
        codes = [positions.setdefault(unicodedata.normalize("NFC", cell), len(positions)) for cell in cells]
        return list(positions), np.array(codes)

    def refuse(self, rows: Array, problem: str) -> InputError:
        row = int(np.argmax(rows))
        cell = str(self.raw[row]) or ("?" if self.is_declared_text else "")
        return InputError(f"{self.place_of(row)}, column {column_label(self.name)}: {cell[:40]!r} {problem}")


def is_missing(cell: str, markers: frozenset[str], options: ReadOptions) -> bool:
    return cell in options.missing or (cell.casefold() in markers and cell not in options.not_missing)


@dataclass(frozen=True, eq=False)
class Feature:
    cells: Cells
    column: Column
    readings: dict[str, FloatArray]  # by each decimal mark under which all its cells make sense

    def ambiguous_rows(self) -> BoolArray:
        """Those whose value hangs on the mark."""
        first, *other = self.readings.values()
        return np.asarray((first != other[0]) & ~np.isnan(first)) if other else np.zeros(len(first), bool)


def read_feature(cells: Cells, as_text: bool, options: ReadOptions) -> Feature:
    if cells.raw.dtype.kind == "f" and not as_text:
        return Feature(cells, Column(cells.name), dict.fromkeys(MARKS, _without_markers(cells.raw, options)))
    if not as_text and (readings := _as_plain_numbers(cells.raw, options)):
        return Feature(cells, Column(cells.name), readings)
    spellings, codes = cells.distinct()
    if not as_text and (readings := _as_numbers(cells, spellings, codes, options)):
        return Feature(cells, Column(cells.name), readings)
    known = np.array([not is_missing(spelling, cells.missing_markers, options) for spelling in spellings])
    levels = tuple(spelling for spelling, is_known in zip(spellings, known, strict=True) if is_known)
    values = np.where(known, np.cumsum(known) - 1, np.nan)[codes]
    return Feature(cells, Column(cells.name, levels), dict.fromkeys(MARKS, values))


def shown_mark(features: list[Feature]) -> str | None:
    """The decimal mark that the file's columns show, if they show just one."""
    shown = {next(iter(feature.readings)) for feature in features if len(feature.readings) == 1}
    return shown.pop() if len(shown) == 1 else None


def settle_decimal_marks(features: list[Feature], default: str | None) -> list[FloatArray]:
    """A column such as 1,234 takes the mark that the file's other columns show, or else the default."""
    mark, columns = shown_mark(features), []
    for feature in features:
        values, differs = next(iter(feature.readings.values())), feature.ambiguous_rows()
        if differs.any():
            chosen = mark or (default if "," not in feature.cells.raw[np.argmax(differs)] else None)
            if chosen is None:
                raise feature.cells.refuse(
                    differs, "could hold a decimal mark or thousands; pass --decimal . or --decimal ,"
                )
            values = feature.readings[chosen]
        if np.isinf(values).any():
            raise feature.cells.refuse(np.isinf(values), "is infinite; correct it, or name it with --missing")
        columns.append(values)
    return columns


def thousands_warnings(features: list[Feature]) -> list[str]:
    """For points that were taken as decimal marks, though nothing in the file shows that they are."""
    unsure = [feature for feature in features if feature.ambiguous_rows().any()]
    if not unsure or shown_mark(features):
        return []
    cells, row = unsure[0].cells, np.argmax(unsure[0].ambiguous_rows())
    return [
        f"In column {column_label(cells.name)}, the point of {str(cells.raw[row])!r} is read as a decimal point. "
        "If it marks thousands, pass --decimal , (and if not, --decimal .)."
    ]


def _without_markers(values: FloatArray, options: ReadOptions) -> FloatArray:
    """A numeric marker counts however it is spelled: -999 is also -999.0."""
    markers = np.array([numbers.parse(marker, ".") for marker in options.missing], np.float64)
    return np.where(np.isin(values, markers), np.nan, values)


def _as_plain_numbers(raw: Array, options: ReadOptions) -> dict[str, FloatArray]:
    """What `_as_numbers` would give, several times faster, for numbers as programs write them; else nothing."""
    known = np.ones(len(raw), bool)
    for marker in ("", "?", "NA", "NaN", "nan"):
        if is_missing(marker, numbers.MISSING_NUMBER, options):
            known &= raw != marker
    texts = raw[known].tolist()
    if options.decimal == "," or not numbers.are_plain(texts):
        return {}
    has_point = any("." in text for text in texts)
    if has_point and all(numbers.parse(text, ",") is not None for text in texts):
        return {}  # the points could all mark thousands
    values = np.full(len(raw), np.nan)
    values[known] = list(map(float, texts))
    values = _without_markers(values, options)
    return {} if np.isnan(values).all() else dict.fromkeys((".",) if has_point or options.decimal else MARKS, values)


def _as_numbers(cells: Cells, spellings: list[str], codes: IntArray, options: ReadOptions) -> dict[str, FloatArray]:
    """The readings of a numeric column; none for a text column."""
    known = np.array([not is_missing(spelling, numbers.MISSING_NUMBER, options) for spelling in spellings])
    parsed = {mark: np.array([numbers.parse(spelling, mark) for spelling in spellings], np.float64) for mark in MARKS}
    words = known & np.isnan(parsed["."]) & np.isnan(parsed[","])
    if not known.any() or (2 * words.sum() > known.sum() and 2 * words[codes].sum() > known[codes].sum()):
        return {}
    if words.any():
        raise cells.refuse(
            words[codes],
            "stands among numbers; leave the column out with --ignore, or read it as categories with --text; "
            "or correct the cell, name it with --missing, or skip title lines with --skip-rows",
        )
    unread = {
        mark: (known & np.isnan(parsed[mark]))[codes] for mark in ([options.decimal] if options.decimal else MARKS)
    }
    readings = {
        mark: _without_markers(np.where(known, parsed[mark], np.nan), options)[codes]
        for mark, rows in unread.items()
        if not rows.any()
    }
    if not readings:
        rarer = min(unread.values(), key=np.count_nonzero)
        raise cells.refuse(rarer, "has another decimal mark than its column or --decimal; write them all one way")
    return readings
