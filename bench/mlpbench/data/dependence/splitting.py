"""Decides how a user's table is split, from its options and from its rows' order and groups, and says why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.folds import FEWEST_EARLIER, has_groups, latest_period
from mlpbench.core.stats.ranks import rank_correlation
from mlpbench.core.wording import as_argument, column_label, counted
from mlpbench.data.columns.schema import Column, ColumnValues
from mlpbench.data.columns.times import DAY
from mlpbench.data.dependence.duplicates import duplicate_groups, share_of_copies
from mlpbench.data.dependence.entities import PROBED_COLUMNS, Entity, find_entity
from mlpbench.data.dependence.names import names_a_birth, names_a_date, words_of
from mlpbench.data.formats.options import ReadOptions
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


@dataclass(frozen=True, eq=False)
class Splitting:
    """What stands behind a table's `times` and `groups`."""

    time_column: str | None = None  # where test rows are later than training rows
    is_time_asked: bool = False
    group_column: str | None = None
    entity: Entity | None = None  # found in the table, and not kept together
    notes: tuple[str, ...] = ()  # what was done, and why

    @property
    def advice(self) -> list[str]:
        if not self.entity:
            return []
        return [
            f"Column {column_label(self.entity.column)} seems to name {self.entity.count:,} things that recur, so "
            "scores are for new rows of the same ones. To score on new ones, "
            f"pass --group {as_argument(self.entity.column)}."
        ]


def with_splitting(
    table: Table, columns: Sequence[ColumnValues], options: ReadOptions, time: ColumnValues | None, group: str | None
) -> tuple[Table, Splitting]:
    """`columns` includes those that no method sees. `time` and `group` are the ones that the options name."""
    _refuse_contradictions(table, options)
    if table.is_test is not None:
        return _with_times_of_training_rows(table, columns, options), Splitting(group_column=group)
    entity = find_entity(columns, table.targets) if table.groups is None else None
    table, duplicates_note = _with_duplicates(table, options)
    table, time_column, time_note = _with_times(table, columns, options, time, entity)
    notes = tuple(filter(None, (time_note, duplicates_note)))
    return table, Splitting(time_column, time is not None, group, entity, notes)


def _refuse_contradictions(table: Table, options: ReadOptions) -> None:
    if options.time is not None and options.no_time:
        raise InputError("--time and --no-time contradict each other; drop one")
    if options.time is not None and table.is_test is not None:
        raise InputError("--test fixes the test rows, so it cannot go with --time")
    if options.keep_twins_together and options.split_twins:
        raise InputError("--keep-twins-together and --split-twins contradict each other; drop one")
    if options.keep_twins_together and (table.groups is not None or table.is_test is not None):
        raise InputError("--keep-twins-together makes the splits itself, so it goes with neither --group nor --test")


def _with_duplicates(table: Table, options: ReadOptions) -> tuple[Table, str | None]:
    if not table.columns:
        return table, None
    if options.keep_twins_together:
        return replace(table, groups=duplicate_groups(table)), None
    if options.split_twins or table.groups is not None or not (share := share_of_copies(table)):
        return table, None
    return replace(table, groups=duplicate_groups(table), has_found_groups=True), (
        f"Repeated rows stay on one side of every split, because {share:.0%} of the rows have an identical twin, "
        "which is clearly more than chance gives; --split-twins lets them part."
    )


def _with_times(
    table: Table,
    columns: Sequence[ColumnValues],
    options: ReadOptions,
    asked: ColumnValues | None,
    entity: Entity | None,
) -> tuple[Table, str | None, str | None]:
    """The table, the name of its time column, and a note."""
    at_random, dates = "Test rows are drawn at random", date_columns(columns, options.earlier_time_names)
    if not (asked or dates):
        return table, None, None
    if options.no_time:
        return table, None, f"{at_random}, as --no-time asks."
    entities = _possible_entities(table, columns, entity)
    if asked:
        refuse_unless_it_orders(asked, entities)
    if not (time := asked or ordering_date(dates, entities)):
        if not (date := next((one for one in dates if one.column.time), None)):
            return table, None, None
        remedy = f"to test on later rows, pass --time {as_argument(date.name)}"
        return table, None, f"{at_random}, because the rows are in no date's order; {remedy}."
    times, label = instants_of(time), column_label(time.name)
    is_coarse = not asked and has_too_few_times(times)
    if why := "it has too few dates" if is_coarse else what_a_side_lacks(table, times):
        return table, None, f"{at_random}, which may flatter the scores: column {label} cannot split them, for {why}."
    because = f"by column {label}, as --time asks"
    if not asked:
        because = f"because the rows are in the order of column {label}; --no-time draws them at random"
    return table.in_order_of(time.name, times), time.name, f"Test rows are later than training rows, {because}."


def _with_times_of_training_rows(table: Table, columns: Sequence[ColumnValues], options: ReadOptions) -> Table:
    """Fixed test rows stay what they are, but a method may still follow the time."""
    known = [ColumnValues(one.column, one.values[table.training_rows]) for one in columns]
    dates, entities = date_columns(known), _possible_entities(replace(table, groups=None), known, None)
    if options.no_time or not (time := ordering_date(dates, entities)):
        return table
    times = np.zeros(len(table), np.int64)
    times[table.training_rows] = known_times = instants_of(time)
    return table if has_too_few_times(known_times) else table.in_order_of(time.name, times)


def _possible_entities(table: Table, columns: Sequence[ColumnValues], entity: Entity | None) -> list[IntArray]:
    """Whatever the rows might be in time order within."""
    categories = [one.values for one in columns[:PROBED_COLUMNS] if one.column.levels]
    known = [entity.groups] if entity else [] if table.groups is None else [table.groups]
    return [*known, *(np.nan_to_num(values, nan=-1).astype(np.int64) for values in categories)]
