"""New rows that are unlike the training rows. A model answers them all the same, and may be far off."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mlpbench.core.arrays import BoolArray, FloatArray
from mlpbench.core.wording import column_label, counted
from mlpbench.data.columns.schema import Column, Schema
from mlpbench.data.columns.times import DAY
from mlpbench.data.dependence.names import counts_time

FEWEST_ROWS = 5  # to call a column blank; a lone row may lack a value
MORE_BLANKS = 0.4  # than training had, as a share of the rows
FAR_SPANS, FAR_FACTOR = 2, 10  # beyond the range; or below it, if that is all positive
FEWEST_DAYS_BEFORE = 366
MOST_WARNINGS = 5


def with_usual_values(column: Column, training: FloatArray) -> Column:
    known = training[~np.isnan(training)]
    column = replace(column, blank_share=1 - len(known) / max(len(training), 1))
    if column.kind not in ("number", "date") or not len(known):
        return column
    low, high = float(known.min()), float(known.max())
    reach = FAR_SPANS * (high - low)
    if column.time:
        return replace(column, range=(low, high), usual_range=(low - max(reach, FEWEST_DAYS_BEFORE * DAY), np.inf))
    # A hundredth of a positive column is still within two spans of it. A column that nears 0 anyway shows nothing.
    lowest = max(low - reach, low / FAR_FACTOR if low > high / FAR_FACTOR**2 > 0 else -np.inf)
    is_judged = low < high and not counts_time(column)
    return replace(column, range=(low, high), usual_range=(lowest, high + reach) if is_judged else None)


def unusual_value_warnings(schema: Schema, values: FloatArray) -> list[str]:
    lowest, highest = schema.usual_ranges
    is_far = (values < lowest) | (values > highest)
    if len(values) < FEWEST_ROWS and not is_far.any():
        return []
    return list(_sentences(schema, is_far, np.isnan(values)))[:MOST_WARNINGS]


def _sentences(schema: Schema, is_far: BoolArray, is_blank: BoolArray) -> Iterator[str]:
    rows = len(is_far)
    for column, far, blank in zip(schema.columns, is_far.sum(axis=0), is_blank.sum(axis=0), strict=True):
        usual = 1 if column.blank_share is None else column.blank_share
        if rows >= FEWEST_ROWS and blank / rows > max(0.5, usual + MORE_BLANKS):
            yield (
                f"Column {column_label(column.name)} is blank in {blank:,} of {counted(rows, 'row')}, and in "
                f"training in {usual:.0%}. The answers may be far off; check that column."
            )
        elif column.range and 2 * far > rows - blank:
            low, high = (np.datetime64(int(end // DAY), "D") if column.time else f"{end:.6g}" for end in column.range)
            yield (
                f"Column {column_label(column.name)} lies far outside its training range, {low} to {high}, in "
                f"{far:,} of {counted(rows, 'row')}. The answers may be far off; "
                f"check its {'years' if column.time else 'unit'}."
            )
