"""One self-contained HTML page, laid out as a short paper: the ideas, the answer, sources, figures and details."""

from typing import NamedTuple

from matplotlib.figure import Figure

from mlpbench.core.records.record import Record
from mlpbench.core.wording import slug
from mlpbench.papers.names import CITATIONS, IDEAS
from mlpbench.report.cells import distinct
from mlpbench.report.html import as_page, embedded_figure
from mlpbench.report.plot_style import picture
from mlpbench.report.table import TextTable, as_html, in_html

PROTOCOLS_EXPLAINED = (
    "The papers leave settings unsaid. The calibrated protocol sets five of them to land near published figures, "
    "which then confirm nothing; the plain protocol takes the ordinary choice throughout. The margin is the smallest "
    "effect that we count as mattering."
)


class _Part(NamedTuple):
    html: str
    title: str = ""  # in the list of contents, which leaves out a part that has none


def page(
    record: Record, title: str, summary: list[TextTable], figures: dict[str, Figure], details: list[TextTable]
) -> str:
    papers = distinct([*(cell.paper for cell in record.cells if cell.paper), *(claim.paper for claim in record.claims)])
    sections = {
        "Summary of verdicts" if record.claims else "Summary": [
            *([_Part(f"<p>{PROTOCOLS_EXPLAINED}</p>")] if record.claims and record.origins else []),
            *(_Part(as_html(table), table.title) for table in summary),
        ],
        "Papers": [_Part(f"<p><cite>{in_html(CITATIONS[paper])}</cite></p>") for paper in papers],
        "Figures": [_figure(number, figure) for number, figure in enumerate(figures.values(), start=1)],
        "Details": [_Part(_folded(table)) for table in details],
    }
    sections = {heading: parts for heading, parts in sections.items() if parts}
    ideas = [f"<p>{in_html(IDEAS[paper])}</p>" for paper in papers]
    body = [_section(heading, parts) for heading, parts in sections.items()]
    return as_page(title, "\n".join([*ideas, _contents(sections), *body, _footer(record)]))


def _contents(sections: dict[str, list[_Part]]) -> str:
    def link(anchor: str, text: str) -> str:
        return f'<a href="#{anchor}">{in_html(text)}</a>'

    entries = []
    for heading, parts in sections.items():
        titles = {_anchor(heading, number): part.title for number, part in enumerate(parts, start=1) if part.title}
        inner = "".join(f"<li>{link(anchor, text)}</li>" for anchor, text in titles.items())
        entries.append(f"<li>{link(_anchor(heading), heading)}{f'<ul>{inner}</ul>' if inner else ''}</li>")
    return f'<nav aria-label="Contents"><strong>Contents</strong><ul>{"".join(entries)}</ul></nav>'


def _section(heading: str, parts: list[_Part]) -> str:
    blocks = [f'<div id="{_anchor(heading, number)}">{part.html}</div>' for number, part in enumerate(parts, start=1)]
    return "\n".join([f'<section id="{_anchor(heading)}"><h2>{heading}</h2>', *blocks, "</section>"])


def _anchor(heading: str, number: int | None = None) -> str:
    return slug(heading.lower()) + (f"-{number}" if number else "")


def _folded(table: TextTable) -> str:
    return f"<details><summary>{in_html(table.title)}</summary>{as_html(table, title=False)}</details>"


def _figure(number: int, figure: Figure) -> _Part:
    return _Part(embedded_figure(number, figure, picture(figure, "png")), f"{number}. {figure.get_suptitle()}")


def _footer(record: Record) -> str:
    made = record.provenance
    versions = ", ".join(f"{name} {version}" for name, version in made.get("versions", {}).items())
    words = f"Made {made.get('created')} in {made.get('wall_seconds')} s on {made.get('cpu')}, with {versions}."
    return f"<footer>{in_html(words)}</footer>"
