"""A column of cells to class labels."""

import numpy as np

from mlpbench.arrays import IntArray
from mlpbench.data.files import numbers
from mlpbench.data.files.features import Cells, is_missing
from mlpbench.data.files.limits import MAX_CLASSES
from mlpbench.data.files.options import ReadOptions
from mlpbench.errors import InputError

# More values than this, not all of them whole, are measurements.
MAX_FRACTIONAL_CLASSES = 10


def read_target(cells: Cells, as_text: bool, options: ReadOptions) -> tuple[tuple[str, ...], IntArray]:
    """The classes in the file's spelling, and each row's class. 1, 1.0 and +1 are one class, unless read as text."""
    spellings, codes = cells.distinct()
    missing = np.array([is_missing(spelling, cells.missing_markers, options) for spelling in spellings])[codes]
    if missing.any():
        raise cells.refuse(
            missing,
            f"is a missing label ({missing.sum()} in all); label or remove such rows, choose another --target, "
            "or name a real class with --not-missing",
        )
    values = [_value(spelling) for spelling in spellings]
    known = [value for value in values if value is not None]
    if len(known) == len(values) and not as_text:
        _refuse_measurements(cells, known, codes)
        first: dict[float, int] = {}
        same_as = [first.setdefault(value, index) for index, value in enumerate(known)]
        kept, renumbered = np.unique(same_as, return_inverse=True)
        spellings, codes = [spellings[index] for index in kept], renumbered[codes]
    if len(spellings) == 1:
        raise InputError(f"the target {cells.name!r} has only one class, {spellings[0]!r}; choose another --target")
    if len(spellings) > MAX_CLASSES:
        raise InputError(
            f"the target {cells.name!r} has {len(spellings):,} classes, and the limit is {MAX_CLASSES}; "
            "choose another --target"
        )
    return tuple(spellings), codes.astype(np.int64)


def _value(spelling: str) -> float | None:
    value = numbers.parse(spelling, ".")
    return numbers.parse(spelling, ",") if value is None else value


def _refuse_measurements(cells: Cells, values: list[float], codes: IntArray) -> None:
    if np.isinf(values).any():
        raise cells.refuse(np.isinf(values)[codes], "is infinite; correct it")
    count, fractional = len(set(values)), any(not value.is_integer() for value in values)
    mostly_distinct = 2 * count > len(codes) and count > (2 if fractional else MAX_FRACTIONAL_CLASSES)
    if mostly_distinct or count > (MAX_FRACTIONAL_CLASSES if fractional else MAX_CLASSES):
        raise InputError(
            f"the target {cells.name!r} looks continuous ({count:,} different numbers), and mlpbench classifies; "
            "choose the class column with --target, or pass it to --text if these are codes"
        )
