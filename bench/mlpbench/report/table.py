"""A table of text, and its form in a terminal, Markdown, HTML and CSV. Users' text stays text in all of them."""

import csv
import html
import io
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from tabulate import tabulate

from mlpbench.core.wording import as_spreadsheet_text

TERMINAL_WIDTH = 100
MIN_WRAPPED_WIDTH = 20
COLUMNS_IN_A_PART = 3

# It takes the room of a mark, and so keeps a column's numbers in line where only some have one after them.
BLANK_MARK = " \N{BRAILLE PATTERN BLANK}"

_NUMERIC = re.compile(r"([-+\[<]?\d[\d.,%±\[\]+ v/=↑↓†△▽-]*|\[[-+].*|-|)" + f"({BLANK_MARK})?")
_HEADING_MARK = "\0"  # no cell holds one, for it is not printable


@dataclass(frozen=True)
class TextTable:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]  # a row of one cell is a heading, across all columns
    notes: Sequence[str] = ()
    lead: str = ""  # the answer, in a sentence or two
    label: str = ""  # for references in LaTeX; by default, from the title
    bold: frozenset[tuple[int, int]] = frozenset()  # the row and column of each row's best, which LaTeX sets so
    is_wide: bool = False  # a terminal then gets a few columns at a time

    def is_heading(self, row: Sequence[str]) -> bool:
        return len(row) == 1 < len(self.headers)

    @property
    def alignments(self) -> list[str]:
        body = [row for row in self.rows if not self.is_heading(row)]
        return ["right" if all(map(_NUMERIC.fullmatch, column)) else "left" for column in zip(*body, strict=True)]


def printable(text: str) -> str:
    """Line breaks and terminal escapes, spelled out."""
    return "".join(char if char.isprintable() or char == "\xa0" else repr(char)[1:-1] for char in text)


def as_terminal(table: TextTable) -> str:
    if table.is_wide:
        return "\n\n".join(map(as_terminal, _in_parts(table)))

    def wrap(text: str, indent: str = "") -> str:
        return textwrap.fill(printable(text), TERMINAL_WIDTH, subsequent_indent=indent, break_on_hyphens=False)

    headings = (wrap(row[0]) for row in table.rows if table.is_heading(row))
    lines = [next(headings) if _HEADING_MARK in line else line.rstrip() for line in _narrow_grid(table).split("\n")]
    notes = [wrap(f"- {note}", "  ") for note in table.notes]
    return _paragraphs(wrap(table.lead), wrap(table.title), "\n".join(lines), "\n".join(notes))


def as_markdown(table: TextTable, title: bool = True) -> str:
    grid = _grid(table, "pipe", in_markdown, heading=lambda text: f"**{in_markdown(text)}**")
    notes = "\n".join(f"- {in_markdown(note)}" for note in table.notes)
    return _paragraphs(f"### {in_markdown(table.title)}" if title else "", in_markdown(table.lead), grid, notes)


def in_markdown(text: str) -> str:
    """An underscore inside a word, and a bracket with no link after it, mean nothing to Markdown."""
    return re.sub(r"[\\`*|<>&~$]|(?<!\w)_|_(?![^\W_])|\](?=[(\[:])", r"\\\g<0>", printable(text))


def as_html(table: TextTable, title: bool = True) -> str:
    def cells(tag: str, row: Sequence[str]) -> str:
        if table.is_heading(row):
            return f'<th class="heading" colspan="{len(table.headers)}">{in_html(row[0])}</th>'
        pairs = zip(row, alignments, strict=False)
        return "".join(f'<{tag} class="{side}">{in_html(cell)}</{tag}>' for cell, side in pairs)

    alignments = table.alignments
    body = "\n".join(f"<tr>{cells('td', row)}</tr>" for row in table.rows)
    return _paragraphs(
        f"<h3>{in_html(table.title)}</h3>" if title else "",
        f"<p>{in_html(table.lead)}</p>" if table.lead else "",
        f'<div class="table"><table><thead><tr>{cells("th", table.headers)}</tr></thead>\n{body}</table></div>',
        '<ul class="notes">' + "".join(f"<li>{in_html(note)}</li>" for note in table.notes) + "</ul>",
    )


def in_html(text: str) -> str:
    return html.escape(printable(text)).replace(BLANK_MARK, "&ensp;&nbsp;")


def as_csv(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def as_text(cell: object) -> object:
        return as_spreadsheet_text(cell) if isinstance(cell, str) else cell

    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([headers, *([as_text(cell) for cell in row] for row in rows)])
    return out.getvalue()


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def _in_parts(table: TextTable) -> Iterator[TextTable]:
    """Each has the first column, and the last has the notes."""
    for first in range(1, len(table.headers), COLUMNS_IN_A_PART):
        end = first + COLUMNS_IN_A_PART
        headers, *rows = ([row[0], *row[first:end]] for row in (table.headers, *table.rows))
        yield TextTable(table.title, headers, rows, table.notes if end >= len(table.headers) else ())


def _narrow_grid(table: TextTable) -> str:
    """The grid, with its widest column wrapped where it would not fit."""
    grid = _grid(table, "simple", printable, heading=lambda _: _HEADING_MARK)
    excess = max(map(len, grid.split("\n"))) - TERMINAL_WIDTH
    if excess <= 0:
        return grid
    widest = max(len(printable(cell)) for row in table.rows if not table.is_heading(row) for cell in row)
    room = max(MIN_WRAPPED_WIDTH, widest - excess)

    # Not tabulate's own wrapping, which tries to read cells such as 1,000 as numbers.
    def wrap(cell: str) -> str:
        return textwrap.fill(printable(cell), room, break_on_hyphens=False)

    return _grid(table, "simple", wrap, heading=lambda _: _HEADING_MARK)


def _grid(table: TextTable, style: str, escape: Callable[[str], str], heading: Callable[[str], str]) -> str:
    blanks = [""] * (len(table.headers) - 1)
    rows = [[heading(row[0]), *blanks] if table.is_heading(row) else list(map(escape, row)) for row in table.rows]
    headers = [escape(header) for header in table.headers]
    grid = tabulate(rows, headers, style, disable_numparse=True, colalign=table.alignments)
    return str(grid).replace(BLANK_MARK, "  ")
