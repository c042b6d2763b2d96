"""A table as LaTeX that is ready to paste. It needs the booktabs package."""

import re
from collections.abc import Sequence

from mlpbench.report.table import BLANK_MARK, TextTable, printable

MOST_COLUMNS = 5  # of a wide table that a page holds unshrunk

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
    "“": "``",
    "”": "''",
    "²": r"$^2$",
    "μ": r"$\mu$",
    "λ": r"$\lambda$",
}
_SPECIAL = re.compile("|".join(map(re.escape, _SYMBOLS)))
_MINUS = re.compile(r"(?<![\w%])-(?=\d)")


def as_latex(table: TextTable) -> str:
    def line(row: Sequence[str], number: int = -1) -> str:
        if table.is_heading(row):
            return rf"\multicolumn{{{len(table.headers)}}}{{l}}{{\emph{{{_escape(row[0])}}}}} \\"
        cells = enumerate(map(_escape, row))
        return " & ".join(rf"\textbf{{{cell}}}" if (number, at) in table.bold else cell for at, cell in cells) + r" \\"

    shrinks = table.is_wide and len(table.headers) > MOST_COLUMNS
    caption = f"{table.title}. {table.lead}".strip()
    label = table.label or re.sub(r"[^a-z0-9]+", "-", table.title.partition(" (")[0].lower()).strip("-")
    lines = [
        rf"\begin{{table}}[tb] % needs \usepackage{{booktabs{',graphicx' if shrinks else ''}}}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{_escape(caption)}}}",
        rf"\label{{tab:{label}}}",
        *([r"\resizebox{\linewidth}{!}{%"] if shrinks else []),
        rf"\begin{{tabular}}{{{''.join(side[0] for side in table.alignments)}}}",
        r"\toprule",
        line(table.headers),
        r"\midrule",
        *(line(row, number) for number, row in enumerate(table.rows)),
        r"\bottomrule",
        r"\end{tabular}" + "}" * shrinks,
    ]
    if notes := [*table.notes, *(["The best mean of each row is in bold."] if table.bold else [])]:
        lines.append(rf"\par\smallskip\parbox{{\linewidth}}{{{' '.join(map(_escape, notes))}}}")
    return "\n".join([*lines, r"\end{table}"])


def _escape(text: str) -> str:
    escaped = _SPECIAL.sub(lambda match: _SYMBOLS[match[0]], printable(text))
    return _MINUS.sub("$-$", escaped)
