"""Users' text in CSV, kept from being run as a formula."""

import csv
import io
import re

_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?", re.ASCII)


def as_spreadsheet_text(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running it. A label such as -1 is harmless, and stays."""
    could_run = text.lstrip().startswith(("=", "+", "-", "@")) and not _PLAIN_NUMBER.fullmatch(text)
    return f"'{text}" if could_run else text


def csv_field(text: str) -> str:
    out = io.StringIO()
    csv.writer(out).writerow([as_spreadsheet_text(text)])
    return out.getvalue().removesuffix("\r\n")
