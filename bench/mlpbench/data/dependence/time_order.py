"""Whether a table's rows are in the order of a date, and whether its later rows can be scored."""

from collections.abc import Iterator, Sequence

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.folds import FEWEST_EARLIER, has_groups, latest_period
from mlpbench.core.stats.ranks import rank_correlation
from mlpbench.core.wording import counted
from mlpbench.data.columns.schema import Column, ColumnValues
from mlpbench.data.columns.times import DAY
from mlpbench.data.dependence.names import names_a_birth, names_a_date, words_of
from mlpbench.data.table import Table
from mlpbench.migrations import was_taken_for_a_date

FEWEST_ROWS = 20  # fewer can be in order by chance
MOST_BLANKS = 0.1
FEWEST_DATES, FEWEST_ASKED_TIMES = 5, 3
NEARLY_A_YEAR = 330 * DAY  # twelve monthly rows span that much
FEWEST_LATER = 0.05  # of the rows
COMMON_CLASS = 0.05  # a rarer class may be missing from a fifth of the rows by chance

# Of the steps from one row's date to the next, this share goes one way: with a few rows entered late, or with a fresh
# start for each shop. Shuffled dates give a half.
NEARLY_ALL, IN_STRETCHES = 0.95, 0.75
ROUGHLY_SORTED = 0.98  # the rank correlation with the rows' places


def date_columns(columns: Sequence[ColumnValues], by_earlier_names: bool = False) -> list[ColumnValues]:
    """Dates, and numbers such as 2024 or 20240302 under a date's name. A birth tells nothing of when a row arose."""

    def is_date(column: Column) -> bool:
        if by_earlier_names:
            return was_taken_for_a_date(column.kind, words_of(column.name))
        is_named = column.kind == "number" and names_a_date(column.name)
        return (column.kind == "date" or is_named) and not names_a_birth(column.name)

    return [one for one in columns if is_date(one.column) and np.isnan(one.values).mean() <= MOST_BLANKS]


def is_part_of_a_year(table: Table, rows: IntArray | slice = slice(None)) -> bool:
    """Whether their dates are. No backtest can then tell a trend from a season."""
    if table.time_column is None or table.columns[table.time_column].kind != "date":
        return False
    dates = table.values[rows, table.time_column]
    dates = dates[~np.isnan(dates)]
    return bool(len(dates) and np.ptp(dates) < NEARLY_A_YEAR)


def ordering_date(dates: Sequence[ColumnValues], entities: Sequence[IntArray]) -> ColumnValues | None:
    """The one whose order the rows follow best: as a whole, or else within each of some entities."""
    ranked = [(max(_orderliness(one.values, entities), default=0.0), one) for one in dates]
    best, date = max(ranked, key=lambda pair: pair[0], default=(0.0, None))
    return date if best else None


def instants_of(time: ColumnValues) -> IntArray:
    """Each row's, from 0. A blank takes the time of the row before it."""
    known = np.flatnonzero(~np.isnan(time.values))
    nearest = known[(np.searchsorted(known, np.arange(len(time.values)), "right") - 1).clip(0)]
    return np.asarray(np.unique(time.values[nearest], return_inverse=True)[1], np.int64)


def refuse_unless_it_orders(time: ColumnValues, entities: Sequence[IntArray]) -> None:
    """For a column that --time names."""
    option, blanks = f"--time {time.name}", int(np.isnan(time.values).sum())
    if time.column.levels is not None:
        example = f", such as {time.column.levels[0][:30]!r}" if time.column.levels else ""
        raise InputError(f"{option}: its cells{example}, cannot be put in order; name a column of dates or numbers")
    if blanks and (blanks > MOST_BLANKS * len(time.values) or not ordering_date([time], entities)):
        raise InputError(f"{option}: it is missing in {counted(blanks, 'row')}; give each row a time, or remove those")
    if has_too_few_times(times := instants_of(time), FEWEST_ASKED_TIMES):
        raise InputError(
            f"{option}: it has too few distinct times ({times.max() + 1:,}), or too many rows at one of them, to "
            "score later rows; name another column, or drop --time"
        )


def has_too_few_times(times: IntArray, fewest: int = FEWEST_DATES) -> bool:
    if times.max() + 1 < fewest:
        return True
    return not FEWEST_EARLIER <= (times < latest_period(times).start).mean() <= 1 - FEWEST_LATER


def what_a_side_lacks(table: Table, times: IntArray) -> str | None:
    """Why the latest rows cannot be scored, if they cannot."""
    is_earlier = times < latest_period(times).start
    if not has_groups(table.groups, is_earlier):
        return "the earlier rows have too few groups"
    shares = np.bincount(table.labels) / len(table)
    for side, rows in (("earlier", is_earlier), ("later", ~is_earlier)):
        is_lacking = np.bincount(table.labels[rows], minlength=len(shares)) == 0
        is_constant = not np.ptp(table.targets[rows])
        if is_lacking.any() and (is_constant or shares[is_lacking].max() >= COMMON_CLASS):
            return f"the {side} rows lack the class {table.classes[int(np.argmax(shares * is_lacking))]!r}"
        if is_constant:
            return f"the {side} rows all have the same target"
    return None


def _orderliness(values: FloatArray, entities: Sequence[IntArray]) -> Iterator[float]:
    """A score above 0 for each way in which they are in order. The whole table's order counts most."""
    is_known = ~np.isnan(values)
    known = values[is_known]
    if len(known) < FEWEST_ROWS or not np.ptp(known):
        return
    steps, correlation = np.diff(known), abs(rank_correlation(known, np.arange(len(known))))
    if _one_way(steps) == 1 or correlation >= ROUGHLY_SORTED:
        yield 2 + correlation
    if np.count_nonzero(steps) >= FEWEST_ROWS - 1 and _one_way(steps) >= IN_STRETCHES:
        yield _one_way(steps)
    for entity in entities:
        order = np.argsort(entity[is_known], kind="stable")
        within = np.diff(known[order])[np.diff(entity[is_known][order]) == 0]
        if np.count_nonzero(within) >= FEWEST_ROWS / 2 and _one_way(within) >= NEARLY_ALL:
            yield _one_way(within)


def _one_way(steps: FloatArray) -> float:
    up, down = int((steps > 0).sum()), int((steps < 0).sum())
    return max(up, down) / (up + down)
