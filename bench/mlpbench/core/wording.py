"""Phrases that messages and tables share, and users' text made safe for file names and CSV."""

import csv
import io
import os
import re
from collections.abc import Iterable, Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(items: Iterable[str]) -> str:
    """a, b and c."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def some(values: Sequence[str], most: int = 6) -> str:
    """'a', 'b' and 3 more."""
    more = [f"{len(values) - most:,} more"] if len(values) > most else []
    return listed([*(repr(value[:40]) for value in values[:most]), *more])


def slug(name: str) -> str:
    """The name as it is safe in a file's or folder's name."""
    return re.sub(r"[^\w-]+", "-", name)


def as_text(file_name: str) -> str:
    """Bytes of a name that are no UTF-8 become escapes, so that any output can hold it."""
    return os.fsencode(file_name).decode(errors="backslashreplace")


def column_label(name: str) -> str:
    """What follows the word column: its name in quotes, or just the position of one without a name."""
    return name.removeprefix("column ") if re.fullmatch(r"column \d+", name) else repr(name)


def as_argument(name: str) -> str:
    """As it would be typed after an option, in any system's shell."""
    return name if re.fullmatch(r"[\w.-]+", name) else f'"{name}"'


_NO_FORMULA = re.compile(r"[+-]|[+-]?\d+(\.\d+)?", re.ASCII)


def as_spreadsheet_text(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running it. A label such as -1 or + is harmless, and stays."""
    could_run = text.lstrip().startswith(("=", "+", "-", "@")) and not _NO_FORMULA.fullmatch(text)
    return f"'{text}" if could_run else text


def csv_field(text: str) -> str:
    out = io.StringIO()
    csv.writer(out).writerow([as_spreadsheet_text(text)])
    return out.getvalue().removesuffix("\r\n")
