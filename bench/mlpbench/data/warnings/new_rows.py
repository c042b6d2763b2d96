"""Rows that a model answers though it may be far off: those unlike the training rows, or a frame unlike its file."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mlpbench.core.arrays import BoolArray, FloatArray
from mlpbench.core.wording import column_label, counted, some
from mlpbench.data.columns.cells import Cells
from mlpbench.data.columns.schema import Column, Schema
from mlpbench.data.columns.times import DAY
from mlpbench.data.dependence.names import counts_time

FEWEST_ROWS = 5  # to call a column blank; a lone row may lack a value
MORE_BLANKS = 0.4  # than training had, as a share of the rows
FAR_SPANS, FAR_FACTOR = 2, 10  # beyond the range; or below it, if that is all positive
FEWEST_DAYS_BEFORE = 366
MOST_WARNINGS = 5

BLANKED_BY_PANDAS = ("None", "NA", "N/A", "n/a", "null", "NULL", "nan", "NaN")
FEW_CODES = 50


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


def training_frame_warnings(column: Column, cells: Cells, values: FloatArray) -> Iterator[str]:
    """Of spellings that its owner may have meant to differ."""
    if not cells.is_text or cells.is_declared_text:
        return
    label, remedy = column_label(cells.name), 'to keep them apart, use astype("category")'
    missing = cells.spellings_in(np.isnan(values))
    if column.levels and "" in missing and len(missing) > 1:
        yield f"In column {label}, {some([one for one in missing if one])} and a blank all count as missing; {remedy}."
    known = values[~np.isnan(values)]
    if column.kind == "number" and len(np.unique(known)) < len(cells.spellings_in(~np.isnan(values))) <= FEW_CODES:
        yield f"Column {label} is read as numbers, so some of its spellings are one value; {remedy}."


def new_frame_warnings(column: Column, cells: Cells, values: FloatArray) -> Iterator[str]:
    """Of what pandas' defaults do to the training file."""
    label, levels = column_label(cells.name), column.levels or ()
    lost = [one for one in BLANKED_BY_PANDAS if one in levels and levels.index(one) not in values]
    if lost and (cells.raw == "" if cells.is_text else np.isnan(cells.raw)).any():
        yield (
            f"Column {label} has missing cells and no {some(lost)}, which was a category in training. "
            "If pandas blanked it, read the file with keep_default_na=False, or pass its path."
        )
    if column.has_thousands_points and cells.raw.dtype.kind == "f" and ((values % 1 > 0) & (values < 1000)).any():
        yield (
            f"In training, a point marked thousands in column {label}. If pandas took it for a decimal point, "
            'read the file with thousands="." and decimal=",", or pass its path.'
        )
