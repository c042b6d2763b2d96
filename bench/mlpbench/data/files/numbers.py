"""Numbers as people write them, and the marks that stand for a missing one."""

import re
from collections.abc import Iterable

# Compared without regard to case. The second set are fair names for a category, so they count only among numbers.
MISSING = frozenset({"", "?", "na", "n/a", "nan", "null", "#n/a", "<na>", "<null>", "\\n"})
MISSING_NUMBER = MISSING | {"none", "-", "--", "–", "—", ".", "n.a.", "missing"}

_INFINITE = re.compile(r"[+\-−]?(inf|infinity|∞)", re.IGNORECASE)
_PLAIN = re.compile(r"(?:-?\d++(?:\.\d++)?(?:[eE][+-]?\d++)?;)++", re.ASCII)
_CURRENCY = "$€£¥"


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}'’ \xa0\u202f]\d{{3}})+)"
    digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+\-−]?\d+)?"
    amount = rf"(?:[{_CURRENCY}] ?)?{digits}(?:[ \xa0\u202f]?[%{_CURRENCY}])?"
    return re.compile(rf"[+\-−]?{amount}|[{_CURRENCY}]-{digits}|\({amount}\)", re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_SHARED = {"−": "-", "(": "-", **dict.fromkeys(f")%'’ \xa0\u202f{_CURRENCY}")}
_TO_PYTHON = {".": str.maketrans(_SHARED | {",": None}), ",": str.maketrans(_SHARED | {".": None, ",": "."})}


def parse(text: str, decimal: str) -> float | None:
    """The value with that decimal mark, or None."""
    if not _PATTERNS[decimal].fullmatch(text):
        return float("inf") if _INFINITE.fullmatch(text) else None
    value = float(text.translate(_TO_PYTHON[decimal]))
    return value / 100 if "%" in text else value


def are_plain(texts: list[str]) -> bool:
    """Whether there are any, and all are like -12, 3.4 or 5e-6."""
    joined = ";".join(texts) + ";"
    return joined.count(";") == len(texts) and bool(_PLAIN.fullmatch(joined))


def is_number(text: str) -> bool:
    return parse(text, ".") is not None or parse(text, ",") is not None


def mostly_numbers(cells: Iterable[str]) -> bool:
    known = [is_number(cell) for cell in cells if cell.casefold() not in MISSING_NUMBER]
    return bool(known) and 2 * sum(known) >= len(known)
