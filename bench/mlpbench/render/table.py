"""A table of text, and its form in each output format. Users' text stays text in all of them."""

import csv
import html
import io
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from tabulate import tabulate

TERMINAL_WIDTH = 100
MIN_WRAPPED_WIDTH = 20

_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},  # a row may not start with these after \\
    **{char: f"${char}$" for char in "<>|"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
    "×": r"$\times$",
}
_NUMERIC = re.compile(r"[-+\[]?\d[\d.,%±\[\]+ v-]*|\[[-+].*|-|")


@dataclass(frozen=True)
class TextTable:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()


def printable(text: str) -> str:
    """Line breaks and terminal escapes, spelled out."""
    return "".join(char if char.isprintable() or char == "\xa0" else repr(char)[1:-1] for char in text)


def as_terminal(table: TextTable) -> str:
    def wrap(text: str, indent: str = "") -> str:
        return textwrap.fill(printable(text), TERMINAL_WIDTH, subsequent_indent=indent, break_on_hyphens=False)

    grid = _grid(table, "simple", str)
    if (excess := max(map(len, grid.splitlines())) - TERMINAL_WIDTH) > 0:
        widths = [
            max(len(printable(cell)) for cell in column) for column in zip(table.headers, *table.rows, strict=True)
        ]
        room = max(MIN_WRAPPED_WIDTH, max(widths) - excess)
        # Not tabulate's own wrapping, which tries to read cells such as 1,000 as numbers.
        grid = _grid(table, "simple", lambda cell: textwrap.fill(cell, room, break_on_hyphens=False))
    notes = [wrap(f"- {note}", "  ") for note in table.notes]
    return "\n".join([wrap(table.title), "", grid, *([""] if notes else []), *notes])


def as_markdown(table: TextTable, title: bool = True) -> str:
    def escape(text: str) -> str:
        # An underscore inside a word, and a bracket with no link after it, mean nothing to Markdown.
        return re.sub(r"[\\`*|<>&~$]|(?<!\w)_|_(?![^\W_])|\](?=[(\[:])", r"\\\g<0>", text)

    heading = [f"### {escape(printable(table.title))}", ""] if title else []
    notes = [f"- {escape(printable(note))}" for note in table.notes]
    return "\n".join([*heading, _grid(table, "pipe", escape), *([""] if notes else []), *notes])


def as_latex(table: TextTable) -> str:
    def escape(text: str) -> str:
        return "".join(_LATEX.get(char, char) for char in text)

    notes = [rf"\par {escape(printable(note))}" for note in table.notes]
    caption = rf"\caption{{{escape(printable(table.title))}}}"
    return "\n".join(
        [
            r"\begin{table}",
            r"\footnotesize",
            caption,
            _grid(table, "latex_raw", escape),
            *notes,
            r"\end{table}",
        ]
    )


def as_html(table: TextTable) -> str:
    notes = "".join(f"<li>{html.escape(printable(note))}</li>" for note in table.notes)
    grid = _grid(table, "unsafehtml", html.escape)
    return f'<h2>{html.escape(printable(table.title))}</h2>\n<div class="table">{grid}</div>\n<ul>{notes}</ul>'


def as_csv(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def as_text(cell: object) -> object:
        """A leading apostrophe keeps a spreadsheet from running text as a formula."""
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell

    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([headers, *([as_text(cell) for cell in row] for row in rows)])
    return out.getvalue()


def _grid(table: TextTable, style: str, escape: Callable[[str], str]) -> str:
    rows = [[escape(printable(cell)) for cell in row] for row in table.rows]
    alignment = [
        "right" if all(map(_NUMERIC.fullmatch, column)) else "left" for column in zip(*table.rows, strict=True)
    ]
    headers = [escape(header) for header in table.headers]
    return str(tabulate(rows, headers, style, disable_numparse=True, colalign=alignment))


FORMS: dict[str, Callable[[TextTable], str]] = {
    "table": as_terminal,
    "markdown": as_markdown,
    "latex": as_latex,
    "html": as_html,
}
