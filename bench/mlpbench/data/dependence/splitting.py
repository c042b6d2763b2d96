"""Decides how a user's table is split, from its options and from what its rows show, and says why."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlpbench.core.arrays import IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.wording import as_argument, column_label
from mlpbench.data.columns.schema import ColumnValues
from mlpbench.data.dependence import time_order
from mlpbench.data.dependence.duplicates import duplicate_groups, share_of_copies
from mlpbench.data.dependence.entities import PROBED_COLUMNS, Entity, find_entity
from mlpbench.data.formats.options import ReadOptions
from mlpbench.data.table import Table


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
    at_random, dates = "Test rows are drawn at random", time_order.date_columns(columns, options.earlier_time_names)
    if not (asked or dates):
        return table, None, None
    if options.no_time:
        return table, None, f"{at_random}, as --no-time asks."
    entities = _possible_entities(table, columns, entity)
    if asked:
        time_order.refuse_unless_it_orders(asked, entities)
    if not (time := asked or time_order.ordering_date(dates, entities)):
        if not (date := next((one for one in dates if one.column.time), None)):
            return table, None, None
        remedy = f"to test on later rows, pass --time {as_argument(date.name)}"
        return table, None, f"{at_random}, because the rows are in no date's order; {remedy}."
    times, label = time_order.instants_of(time), column_label(time.name)
    is_coarse = not asked and time_order.has_too_few_times(times)
    if why := "it has too few dates" if is_coarse else time_order.what_a_side_lacks(table, times):
        return table, None, f"{at_random}, which may flatter the scores: column {label} cannot split them, for {why}."
    because = f"by column {label}, as --time asks"
    if not asked:
        because = f"because the rows are in the order of column {label}; --no-time draws them at random"
    return table.in_order_of(time.name, times), time.name, f"Test rows are later than training rows, {because}."


def _with_times_of_training_rows(table: Table, columns: Sequence[ColumnValues], options: ReadOptions) -> Table:
    """Fixed test rows stay what they are, but a method may still follow the time."""
    known = [ColumnValues(one.column, one.values[table.training_rows]) for one in columns]
    dates, entities = time_order.date_columns(known), _possible_entities(replace(table, groups=None), known, None)
    if options.no_time or not (time := time_order.ordering_date(dates, entities)):
        return table
    times = np.zeros(len(table), np.int64)
    times[table.training_rows] = known_times = time_order.instants_of(time)
    return table if time_order.has_too_few_times(known_times) else table.in_order_of(time.name, times)


def _possible_entities(table: Table, columns: Sequence[ColumnValues], entity: Entity | None) -> list[IntArray]:
    """Whatever the rows might be in time order within."""
    categories = [one.values for one in columns[:PROBED_COLUMNS] if one.column.levels]
    known = [entity.groups] if entity else [] if table.groups is None else [table.groups]
    return [*known, *(np.nan_to_num(values, nan=-1).astype(np.int64) for values in categories)]
