"""Cells to values, by what their column is known to be. Training rows and new rows both come this way."""

import hashlib
import unicodedata
from collections.abc import Sequence

import numpy as np

from mlpbench.core.arrays import BoolArray, FloatArray
from mlpbench.core.errors import InputError
from mlpbench.core.wording import column_label, counted
from mlpbench.data.columns import numbers, times
from mlpbench.data.columns.calendars import refuse_unsure_times, seconds_of
from mlpbench.data.columns.cells import Cells, tidy
from mlpbench.data.columns.schema import Column

WHICH_ORDER = (
    "could be day-first or month-first; pass --day-first or --month-first (in Python, convert it with pd.to_datetime)"
)
FRACTIONS_REACH = 3  # times the largest of training
DIGEST_LETTERS = 16
_TRUTHS = {"true": 1.0, "false": 0.0}


def values_of(column: Column, cells: Cells, warnings: list[str]) -> FloatArray:
    """NaN where a cell is missing. No value depends on another row. Adds what it has to say to `warnings`."""
    if column.levels is not None:
        return _positions(column, cells, warnings)
    values, is_stray = _seconds(column, cells) if column.time else _numbers(column, cells)
    if is_stray.any():
        label, row = column_label(cells.name), int(np.argmax(is_stray))
        example = str(cells.raw[row])[:40]
        if not column.has_strays:
            raise InputError(
                f"{cells.place_of(row)}: column {label} must hold {column.kind}s, as it did in training, and "
                f"{example!r} is no {column.kind}; correct it, or name it with --missing"
            )
        warnings.append(
            f"Column {label} holds {column.kind}s, but other text such as {example!r} in "
            f"{counted(int(is_stray.sum()), 'row')}. That counts as missing."
        )
    if np.isinf(values).any():
        raise cells.refuse(np.isinf(values), "is infinite; correct it, or name it with --missing")
    if column.time:
        refuse_unsure_times(column, cells, values)
    elif column.is_percent is not None:
        _refuse_unsure_per_cents(column, cells, values)
    return values


class Spellings:
    """Finds a category or a label in another spelling: 1.0 for 1, or TRUE for True. Only where just one fits."""

    def __init__(self, known: Sequence[str]) -> None:
        self._known = known
        self._exact = {spelling: position for position, spelling in enumerate(known)}
        self._by_meaning: dict[object, list[int]] = {}

    def exactly(self, spelling: str) -> int | None:
        return self._exact.get(spelling, self._exact.get(tidy(spelling)))

    def loosely(self, spelling: str) -> int | None:
        if not self._by_meaning:
            for position, one in enumerate(self._known):
                self._by_meaning.setdefault(self._meaning_of_known(one), []).append(position)
        fitting = self._by_meaning.get(self._meaning_of_new(spelling), [])
        return fitting[0] if len(fitting) == 1 else None

    def _meaning_of_known(self, known: str) -> object:
        return _meaning(known)

    def _meaning_of_new(self, spelling: str) -> object:
        return _meaning(spelling)


class DigestedSpellings(Spellings):
    """The same, where only the `digest_of` each category is known."""

    def exactly(self, spelling: str) -> int | None:
        return self._exact.get(digest_of(spelling), self._exact.get(digest_of(tidy(spelling))))

    def _meaning_of_known(self, known: str) -> object:
        return known[:DIGEST_LETTERS]

    def _meaning_of_new(self, spelling: str) -> object:
        return digest_of(spelling)[:DIGEST_LETTERS]


def digest_of(spelling: str) -> str:
    """A hash of its meaning, and then one of its spelling. It is part of the model format."""
    meaning = _meaning(spelling)
    if isinstance(meaning, float) and meaning.is_integer():
        meaning = int(meaning)
    parts = (str(part).encode(errors="backslashreplace") for part in (meaning, spelling))
    return "".join(hashlib.blake2b(part, person=b"mlpbench").hexdigest()[:DIGEST_LETTERS] for part in parts)


def _meaning(spelling: str) -> object:
    spelling = unicodedata.normalize("NFKC", spelling.strip())
    if spelling.isdecimal() and len(spelling) < 100:
        return int(spelling)  # a float would merge long codes
    if (number := numbers.parse_either(spelling)) is not None:
        return number
    # Released models hold dates and durations as categories.
    if spelling[4:5] == "-" and (moment := times.date_seconds(spelling, "day-first")) is not None:
        return "date", moment
    if " day" in spelling and (duration := times.duration_seconds(spelling)) is not None:
        return "duration", duration
    return _TRUTHS.get(spelling.casefold(), spelling.casefold())


def _positions(column: Column, cells: Cells, warnings: list[str]) -> FloatArray:
    """An unseen category has the place after the last."""
    levels, (spellings, codes) = column.levels or (), cells.as_written
    known = (DigestedSpellings if column.has_digests else Spellings)(levels)
    positions, is_unseen = np.full(len(spellings), np.nan), np.zeros(len(spellings), bool)
    for number, spelling in enumerate(spellings):
        position = known.exactly(spelling)
        if position is None and not cells.is_missing(tidy(spelling)):
            position = known.loosely(spelling)
            is_unseen[number] = position is None
        positions[number] = position if position is not None else len(levels) if is_unseen[number] else np.nan
    if is_unseen.any():
        example = f", such as {tidy(spellings[np.argmax(is_unseen)])[:20]!r},"
        lacked = " or had too few rows of," if column.has_digests else example  # a private value is never named
        warnings.append(
            f"Column {column_label(cells.name)} holds categories that training lacked{lacked} in "
            f"{counted(int(is_unseen[codes].sum()), 'row')}. The other columns decide there."
        )
    return np.asarray(positions[codes])


def _numbers(column: Column, cells: Cells) -> tuple[FloatArray, BoolArray]:
    """A cell that makes sense with only one decimal mark takes that, and any other its column's."""
    found, mark = cells.as_numbers, cells.options.decimal or column.decimal or "."
    needs_other = found.unreadable(mark)
    if cells.options.decimal and needs_other.any():
        raise cells.refuse(needs_other, "has another decimal mark than --decimal; write them all one way")
    values = np.where(needs_other, found.by_mark[numbers.OTHER_MARK[mark]], found.by_mark[mark])
    if not found.is_word.any():
        return values, found.is_word
    truths, _ = cells.parsed(lambda spelling: _TRUTHS.get(spelling.casefold()))  # a frame's are 0 and 1
    return np.where(found.is_word, truths, values), found.is_word & np.isnan(truths)


def _refuse_unsure_per_cents(column: Column, cells: Cells, values: FloatArray) -> None:
    """12.5% is 0.125. Without its sign it could be either, unless it is as small as the training rows' fractions."""
    has_sign, largest = cells.as_numbers.is_percent, max(map(abs, column.range or (0.0,)))
    if column.is_percent:
        is_unsure = ~has_sign & (np.abs(values) > (0 if has_sign.any() else FRACTIONS_REACH * largest))
        problem = "lacks the per cent sign that its column has, so it could be a hundred times too large; add it"
    else:
        is_unsure = has_sign & (largest > 1)
        problem = "has a per cent sign that training lacked, so it could be a hundred times too small; remove it"
    if is_unsure.any():
        raise cells.refuse(is_unsure, problem)


def _seconds(column: Column, cells: Cells) -> tuple[FloatArray, BoolArray]:
    assert column.time
    order = cells.options.date_order or column.date_order
    if column.time != "date" or order:
        return seconds_of(cells, column.time, order or "day-first", column)
    (day_first, no_day_first), (month_first, no_month_first) = (
        seconds_of(cells, "date", one, column) for one in times.ORDERS
    )
    if (is_ambiguous := np.abs(day_first - month_first) > 0).any():
        raise cells.refuse(is_ambiguous, WHICH_ORDER)
    return np.where(no_day_first, month_first, day_first), no_day_first & no_month_first
