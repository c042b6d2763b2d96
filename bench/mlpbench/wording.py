"""Phrases that messages and tables share."""

import re
from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(items: Iterable[str]) -> str:
    """a, b and c."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def slug(name: str) -> str:
    """The name as it is safe in a file's or folder's name."""
    return re.sub(r"[^\w-]+", "-", name)
