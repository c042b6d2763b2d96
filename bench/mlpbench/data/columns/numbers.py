"""Numbers as people write them, the marks that stand for a missing one, and whether a column's numbers vary."""

import re
from collections.abc import Iterable

import numpy as np

from mlpbench.core.arrays import Array, FloatArray, IntArray

OTHER_MARK = {".": ",", ",": "."}

# Compared without regard to case. The second set are fair names for a category, so they count only among numbers.
MISSING = frozenset({"", "?", "na", "n/a", "nan", "null", "#n/a", "<na>", "<null>", "\\n"})
MISSING_NUMBER = MISSING | {"none", "-", "--", "–", "—", ".", "n.a.", "missing"}

_INFINITE = re.compile(r"[+\-−]?(inf|infinity|∞)", re.IGNORECASE)
_PLAIN = re.compile(r"(?:-?\d++(?:\.\d++)?(?:[eE][+-]?\d++)?;)++", re.ASCII)
_CURRENCY = "$€£¥₹₩₽₺₪₫₴₦₱฿"

_NO_AMOUNT = re.compile(rf"[{_CURRENCY}]\s*[-–]|[-–]\s*[{_CURRENCY}]")  # a spreadsheet's accounting format for 0


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}'’ \xa0\u202f]\d{{3}})+(?:[{decimal}]\d*)?"
    digits = rf"(?:(?:\d+(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+\-−]?\d+)?|{grouped})"
    amount = rf"(?:[{_CURRENCY}][ \xa0]*)?{digits}(?:[ \xa0\u202f]?[%{_CURRENCY}])?"
    return re.compile(rf"[+\-−]?{amount}|[{_CURRENCY}][ \xa0]*(?:-{digits}|\({digits}\))|\({amount}\)", re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_SHARED = {"−": "-", "(": "-", **dict.fromkeys(f")%'’ \xa0\u202f{_CURRENCY}")}
_TO_PYTHON = {".": str.maketrans(_SHARED | {",": None}), ",": str.maketrans(_SHARED | {".": None, ",": "."})}


def parse(text: str, decimal: str) -> float | None:
    """The value with that decimal mark, or None."""
    if not _PATTERNS[decimal].fullmatch(text):
        return float("inf") if _INFINITE.fullmatch(text) else 0.0 if _NO_AMOUNT.fullmatch(text) else None
    value = float(text.translate(_TO_PYTHON[decimal]))
    return value / 100 if "%" in text else value


def parse_either(text: str) -> float | None:
    value = parse(text, ".")
    return parse(text, ",") if value is None else value


def parse_plain(texts: list[str]) -> dict[str, FloatArray] | None:
    """What `parse` gives with each mark, as arrays with NaN for None; but only if all are like -12, 3.4 or 5e-6."""
    joined = ";".join(texts) + ";"
    if joined.count(";") != len(texts) or not _PLAIN.fullmatch(joined):
        return None
    offsets = np.cumsum([0, *map(len, texts)])
    with_point = np.fromiter(map(float, texts), np.float64, len(texts))
    return with_each_mark(with_point, np.frombuffer("".join(texts).encode(), np.uint8), offsets)


def with_each_mark(with_point: FloatArray, characters: Array, offsets: IntArray) -> dict[str, FloatArray]:
    """The same, for such numbers and the bytes that spell them."""
    is_point = characters == ord(".")
    if not (count := np.count_nonzero(is_point)):
        return dict.fromkeys(OTHER_MARK, with_point)
    has_point = True if count == len(with_point) else np.logical_or.reduceat(is_point, offsets[:-1])
    with_comma = np.where(has_point, np.nan, with_point)
    # The point of 1.234 could mark thousands, but not those of 1.23, 0.123, 1234.567 and 1.2e3.
    rows = np.flatnonzero(is_point.take(offsets[1:] - 4, mode="clip") & (np.diff(offsets) > 4))
    starts, points = offsets[rows], offsets[rows + 1] - 4
    starts = starts + (characters[starts] < ord("."))  # after a sign
    could_group = (points - starts <= 3) & (characters[starts] > ord("0"))
    could_group &= (characters[points + 1] <= ord("9")) & (characters[points + 2] <= ord("9"))
    with_comma[rows[could_group]] = (1000 * with_point[rows[could_group]]).round()
    return {".": with_point, ",": with_comma}


def is_number(text: str) -> bool:
    return parse_either(text) is not None


def mostly_numbers(cells: Iterable[str]) -> bool:
    known = [is_number(cell) for cell in cells if cell.casefold() not in MISSING_NUMBER]
    return bool(known) and 2 * sum(known) >= len(known)


ROUNDING = 1e-14  # relative; some dozens of a double's last places


def varies(values: FloatArray) -> bool:
    """0.3, 0.1 + 0.2 and 0.3 as a float32 are one number. Whole numbers are exact, however large."""
    known = values[~np.isnan(values)]
    if not len(known):
        return False
    low, high = float(known.min()), float(known.max())
    if low.is_integer() and high.is_integer():
        return low != high
    if high - low <= ROUNDING * max(abs(low), abs(high)):
        return False
    with np.errstate(over="ignore"):
        single = float(np.float32(low))
    is_one_in_single = single in (low, high) and single == float(np.float32(high)) and not single.is_integer()
    return not (is_one_in_single and np.isin(known, (low, high)).all())
