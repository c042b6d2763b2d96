"""Columns that name the rows or talk about them. A learner could only memorise them, so they are left out."""

import re

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.core.wording import column_label
from mlpbench.data.columns.schema import Column

MIN_ROWS = 20  # in fewer, every category may well be new
IDENTIFIER_SHARE = 0.9  # of distinct values among the cells
PROSE_SHARE, PROSE_WORDS = 0.5, 4

_AMOUNT = re.compile(r"[-<>~]?[\d.,]+ ?[^\W\d][^\W\d/°]{0,5}(/\w+)?|[A-Z]{3} [\d.,]+")
_SAYS_ID = re.compile(r"(?i:(^|[\W_])(id|uid|row_?(id|names?|num(ber)?))($|[\W_]))|[a-z]I[dD]$")
HINTS_AT_ID = re.compile(
    rf"{_SAYS_ID.pattern}|(?i:(^|[\W_])(idx|index|row|no|nr|n°|key|obs|serial|unnamed)($|[\W_])"
    r"|^(#|\.\.\.1|_c0|_n_|level_0|s/?n|case|record)$)"
)


def why_left_out(column: Column, values: FloatArray) -> str | None:
    """`identifier`, `free text` or None."""
    if column.time or (column.levels is None and not HINTS_AT_ID.search(column.name)):
        return None  # distinct whole numbers may as well be years or prices, so their name must agree
    known = values[~np.isnan(values)]
    if len(known) < MIN_ROWS:
        return None
    distinct = np.unique(known)
    if column.levels is None:
        is_numbering = len(distinct) == len(known) and (known == known.round()).all()
        has_no_gaps = np.ptp(known) == len(known) - 1
        return "identifier" if is_numbering and (has_no_gaps or _SAYS_ID.search(column.name)) else None
    words = np.mean([len(column.levels[int(place)].split()) for place in distinct[:1000]])
    if len(distinct) > PROSE_SHARE * len(known) and words >= PROSE_WORDS:
        return "free text"
    return "identifier" if len(distinct) >= IDENTIFIER_SHARE * len(known) else None


def hold_amounts(levels: tuple[str, ...]) -> bool:
    """Such as 12 kg or EUR 3.50, and unlike codes."""
    return 2 * sum(bool(_AMOUNT.fullmatch(level)) for level in levels) > len(levels)


def left_out_warning(column: Column, why: str) -> str:
    what = "free text" if why == "free text" else "a row identifier"
    example = f", such as {column.levels[0][:30]!r}" if column.levels else ""
    if column.levels and hold_amounts(column.levels):
        what = "amounts that should be plain numbers"
    return f"Column {column_label(column.name)} looks like {what}{example}, so it is left out; --keep uses it."
