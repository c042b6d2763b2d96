"""What a date's own cell does not say: the century of a short year, and whose clock its hour is on."""

from dataclasses import replace

import numpy as np

from mlpbench.core.arrays import BoolArray, FloatArray, IntArray
from mlpbench.data.columns import times
from mlpbench.data.columns.cells import Cells
from mlpbench.data.columns.schema import Column, DateOrder, TimeKind
from mlpbench.data.dependence.names import names_a_day

LATEST_SHORT_YEAR = 2049
FEWEST_UNUSED_YEARS = 3  # of the hundred, to show where one century ends
IN_UTC = (0.0,)
WHICH_CENTURY = "could be of either century; write the column's years with four digits"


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
