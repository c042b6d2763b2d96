"""Where a frame may no longer say what its file did, or says what a file could not."""

from collections.abc import Iterator

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.core.wording import column_label, some
from mlpbench.data.columns.cells import Cells
from mlpbench.data.columns.schema import Column

BLANKED_BY_PANDAS = ("None", "NA", "N/A", "n/a", "null", "NULL", "nan", "NaN")
FEW_CODES = 50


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
