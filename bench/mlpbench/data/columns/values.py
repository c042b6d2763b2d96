"""Cells to values, by what their column is known to be. Training rows and new rows both come this way."""

import hashlib
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mlpbench.core.arrays import BoolArray, FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.wording import column_label, counted
from mlpbench.data.columns import numbers, times
from mlpbench.data.columns.cells import Cells, tidy
from mlpbench.data.columns.schema import Column, DateOrder, TimeKind
from mlpbench.data.dependence.names import names_a_day

LATEST_SHORT_YEAR = 2049
FEWEST_UNUSED_YEARS = 3  # of the hundred, to show where one century ends
IN_UTC = (0.0,)
WHICH_CENTURY = "could be of either century; write the column's years with four digits"

WHICH_ORDER = (
    "could be day-first or month-first; pass --day-first or --month-first (in Python, convert it with pd.to_datetime)"
)
FRACTIONS_REACH = 3  # times the largest of training
DIGEST_LETTERS = 16
_TRUTHS = {"true": 1.0, "false": 0.0}


def seconds_of(
    cells: Cells, kind: TimeKind, order: DateOrder = "day-first", column: Column | None = None
) -> tuple[FloatArray, BoolArray]:
    """The values, and the rows that hold something else."""
    first_year, is_local = _first_year(column), column is not None and column.offsets not in (None, IN_UTC)
    takes_serials = kind == "date" and names_a_day(cells.name)

    def parse(spelling: str) -> float | None:
        if takes_serials and times.SERIAL_DATE.fullmatch(spelling):
            return round((float(spelling) - times.SERIAL_OF_1970) * times.DAY)
        return times.seconds(spelling, kind, order, first_year, is_local)

    return cells.parsed(parse)


def with_calendar(column: Column, cells: Cells) -> Column:
    """What its training cells show. People live by the local hour, so only a column that is all in UTC stays so."""
    offsets = set(map(times.offset_of, cells.distinct.spellings)) - {None}
    column = replace(column, offsets=tuple(sorted(one or 0.0 for one in offsets)))
    if column.time != "date":
        return column
    values = seconds_of(cells, "date", column.date_order or "day-first")[0]
    is_short, is_known = _short_rows(cells), ~np.isnan(values)
    if (is_known & ~is_short).any():
        years = _years_of(values[is_known & ~is_short])
        return replace(column, years=(int(years.min()), int(years.max())))
    if not is_known.any():
        return column
    # The years lie on a circle of a hundred, and the widest gap is where they begin and end.
    digits = np.unique(_years_of(values[is_known]) % 100)
    gaps = np.diff(digits, append=digits[0] + 100)
    if gaps.max() <= FEWEST_UNUSED_YEARS:
        raise cells.refuse(is_known, WHICH_CENTURY)
    last = LATEST_SHORT_YEAR - (LATEST_SHORT_YEAR - int(digits[gaps.argmax()])) % 100
    return replace(column, years=(last - 100 + int(gaps.max()), last), has_short_years=True)


def refuse_unsure_times(column: Column, cells: Cells, values: FloatArray) -> None:
    """Cells that are written otherwise than in training, and could mean two things."""
    is_known = ~np.isnan(values)
    if column.years and column.years[1] - column.years[0] >= 100 and (is_short := _short_rows(cells) & is_known).any():
        raise cells.refuse(is_short, WHICH_CENTURY)
    if column.has_short_years:
        years = _years_of(np.nan_to_num(values)) - _first_year(column)
        if (is_outside := is_known & ((years < 0) | (years >= 100))).any():
            raise cells.refuse(
                is_outside,
                "is of another century than training's two-digit years were taken to be; train again with four digits",
            )
    if column.offsets:
        spellings, codes = cells.distinct
        is_foreign = np.array([_is_foreign(times.offset_of(one), column.offsets) for one in spellings])[codes]
        if is_foreign.any():
            raise cells.refuse(
                is_foreign,
                "is in another time zone than the training rows, so its hour is unclear; drop the offset, and give the "
                "time as their clock would show it",
            )


def _is_foreign(offset: float | None, known: tuple[float, ...]) -> bool:
    """UTC where training had local times; or, where that had one zone, another than its summer or winter time."""
    if offset is None or offset in known:
        return False
    if known == IN_UTC:
        return offset == times.HOUR  # London's winter looks like UTC, and then its summer must not be converted
    is_one_zone = known[-1] - known[0] <= times.HOUR
    return offset == 0 or (is_one_zone and max(abs(offset - one) for one in known) > times.HOUR)


def _first_year(column: Column | None) -> int:
    """Of the hundred that have the training rows' in their middle."""
    return sum(column.years) // 2 - 49 if column and column.years else times.USUAL_FIRST_YEAR


def _short_rows(cells: Cells) -> BoolArray:
    spellings, codes = cells.distinct
    return np.asarray(np.array(list(map(times.has_short_year, spellings)), bool)[codes])


def _years_of(seconds: FloatArray) -> IntArray:
    return seconds.astype("datetime64[s]").astype("datetime64[Y]").astype(np.int64) + 1970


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
