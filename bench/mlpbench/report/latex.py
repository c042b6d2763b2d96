"""A table as LaTeX that is ready to paste. It needs the booktabs package."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mlpbench.report.table import BLANK_MARK, TextTable, printable

# What a page of the class article holds, in small type.
LINE_CHARACTERS, PAGE_LINES = 80, 46
CAPTION_CHARACTERS, SURE_TO_FIT = 60, 70

_SYMBOLS = {
    BLANK_MARK: r"\phantom{ =}",
    "MLP_ST": r"MLP$_{ST}$",
    "N_ST": r"$N_{ST}$",
    "N_T": r"$N_T$",
    "α1": r"$\alpha_1$",
    "α2": r"$\alpha_2$",
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},  # a row may not start with these after \\
    **{char: f"${char}$" for char in "<>|"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "†": r"$\dagger$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "△": r"$\bigtriangleup$",
    "▽": r"$\bigtriangledown$",
    "“": "``",
    "”": "''",
    "²": r"$^2$",
    "μ": r"$\mu$",
    "λ": r"$\lambda$",
}
# Our symbols are whole words, so that a user's BRAIN_TUMOR stays as it is.
_SPECIAL = re.compile(
    "|".join(rf"(?<![^\W_])(?<!_){one}(?!\w)" if one[1:] and one.isidentifier() else re.escape(one) for one in _SYMBOLS)
    + r"|[^ -~]"
)
_ACCENTED = re.compile("[A-Za-z][\u0300-\u0303\u0308\u030a\u030c\u0327]")
_MINUS = re.compile(r"(?<![\w%])-(?=\d)")


def as_latex(table: TextTable) -> str:
    return "\n\n".join(map(_as_float, _in_pages(table)))


def _in_pages(table: TextTable) -> Iterator[TextTable]:
    """A float cannot break, so a long table goes on in further ones. The last has the notes."""
    label = table.label or re.sub(r"[^a-z0-9]+", "-", table.title.partition(" (")[0].lower()).strip("-")
    note_lines = len(" ".join(table.notes)) // LINE_CHARACTERS
    room = max(PAGE_LINES - note_lines - 2 * len(table.title + table.lead) // CAPTION_CHARACTERS, PAGE_LINES // 4)
    size = len(table.rows) if len(table.rows) * min(1, LINE_CHARACTERS / _width(table)) <= room else room
    for first in range(0, len(table.rows), size) if size else [0]:
        part = replace(
            table,
            rows=table.rows[first : first + size],
            bold=frozenset((row - first, column) for row, column in table.bold),
            notes=table.notes if first + size >= len(table.rows) else (),
            label=label,
        )
        yield replace(part, title=f"{table.title}, continued", lead="", label=f"{label}-{first}") if first else part


def _width(table: TextTable) -> int:
    """In characters, roughly."""
    body = [row for row in table.rows if not table.is_heading(row)]
    columns = sum(max(map(len, column)) + 1 for column in zip(table.headers, *body, strict=True))
    return max([columns, *(len(row[0]) for row in table.rows if table.is_heading(row))])


def _as_float(table: TextTable) -> str:
    def line(row: Sequence[str], number: int = -1) -> str:
        if table.is_heading(row):
            return rf"\multicolumn{{{len(table.headers)}}}{{l}}{{\emph{{{_escape(row[0])}}}}} \\"
        cells = enumerate(map(_escape, row))
        return " & ".join(rf"\textbf{{{cell}}}" if (number, at) in table.bold else cell for at, cell in cells) + r" \\"

    shrinks = _width(table) > SURE_TO_FIT
    caption = f"{table.title}. {table.lead}".strip()
    lines = [
        rf"\begin{{table}}[tbp] % needs \usepackage{{booktabs{',graphicx' if shrinks else ''}}}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{_escape(caption)}}}",
        rf"\label{{tab:{table.label}}}",
        *([r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"] if shrinks else []),
        rf"\begin{{tabular}}{{{''.join(side[0] for side in table.alignments)}}}",
        r"\toprule",
        line(table.headers),
        r"\midrule",
        *(line(row, number) for number, row in enumerate(table.rows)),
        r"\bottomrule",
        r"\end{tabular}" + "}" * shrinks,
    ]
    if notes := [*table.notes, *(["The best mean of each row is in bold."] if table.bold else [])]:
        lines.append(rf"\par\smallskip\parbox{{\linewidth}}{{\raggedright {' '.join(map(_escape, notes))}}}")
    return "\n".join([*lines, r"\end{table}"])


def _escape(text: str) -> str:
    escaped = _SPECIAL.sub(lambda match: _SYMBOLS.get(match[0]) or _letter(match[0]), printable(text))
    return _MINUS.sub("$-$", escaped)


def _letter(char: str) -> str:
    """One that pdflatex lacks shows its code point there. XeLaTeX and LuaLaTeX get the letter itself."""
    is_latin = ord(char) < 0x180 and _ACCENTED.fullmatch(unicodedata.normalize("NFD", char))
    if is_latin or char in "ßæÆøØłŁœŒ–—‘’°·…\xa0":
        return char
    return rf"\ifdefined\Umathcode {char}\else{{[U+{ord(char):04X}]}}\fi{{}}"
