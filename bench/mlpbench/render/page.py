"""One self-contained HTML page, laid out as a short paper: the answer, the sources, figures, then details that fold."""

import base64

from matplotlib.figure import Figure

from mlpbench.records.record import Record
from mlpbench.render.cells import distinct
from mlpbench.render.names import CITATIONS
from mlpbench.render.plots import figures_of
from mlpbench.render.plots.style import picture
from mlpbench.render.table import TextTable, as_html, in_html

STYLE = """
body { font: 16px/1.5 Georgia, serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem; color: #1a1a1a }
h1 { font-size: 1.7rem; line-height: 1.25 }
h2 { font-size: 1.3rem; margin-top: 2.5rem; border-bottom: 1px solid #ccc }
h3 { font-size: 1rem; margin: 2rem 0 .5rem }
.table { overflow-x: auto }
table { border-collapse: collapse; font: 14px/1.4 system-ui, sans-serif; font-variant-numeric: tabular-nums;
  border-block: 2px solid #333 }
th, td { padding: .15rem .6rem; text-align: left }
thead th { border-bottom: 1px solid #333 }
.heading { padding-top: .6rem; font-weight: 600 }
.right { text-align: right; white-space: nowrap }
.notes, figcaption, footer { color: #555; font-size: .85rem }
figure { margin: 2rem 0 }
img { max-width: 100% }
details { margin: .5rem 0 }
summary { cursor: pointer }
footer { margin-top: 3rem }
"""

PROTOCOLS_EXPLAINED = (
    "The papers leave settings unsaid. The calibrated protocol sets five of them to land near published figures, "
    "which then confirm nothing; the plain protocol takes the ordinary choice throughout. “Not supported” means that "
    "the effect is within the margin, and “inconclusive” that the interval is too wide to say."
)


def page(record: Record, title: str, summary: list[TextTable], details: list[TextTable]) -> str:
    figures = [_figure(number, figure) for number, figure in enumerate(figures_of(record).values(), start=1)]
    folded = [
        f"<details><summary>{in_html(one.title)}</summary>{as_html(one, title=False)}</details>" for one in details
    ]
    papers = distinct([*(cell.paper for cell in record.cells if cell.paper), *(claim.paper for claim in record.claims)])
    sections = {
        "Summary of verdicts" if record.claims else "Summary": [
            *([f"<p>{PROTOCOLS_EXPLAINED}</p>"] if record.claims and record.origins else []),
            *map(as_html, summary),
        ],
        "Papers": [f"<p><cite>{in_html(CITATIONS[paper])}</cite></p>" for paper in papers],
        "Figures": figures,
        "Details": folded,
    }
    body = [f"<h2>{heading}</h2>\n" + "\n".join(parts) for heading, parts in sections.items() if parts]
    return as_page(title, "\n".join([*body, _footer(record)]))


def as_page(title: str, body: str) -> str:
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{in_html(title)}</title>
<style>{STYLE}</style>
</head>
<body>
<h1>{in_html(title)}</h1>
{body}
</body>
</html>
"""


def _figure(number: int, figure: Figure) -> str:
    source = base64.b64encode(picture(figure, "png")).decode()
    return (
        f'<figure><img alt="{in_html(figure.get_suptitle())}" src="data:image/png;base64,{source}">'
        f"<figcaption><strong>Figure {number}.</strong> {in_html(str(figure.get_label()))}</figcaption></figure>"
    )


def _footer(record: Record) -> str:
    made = record.provenance
    versions = ", ".join(f"{name} {version}" for name, version in made.get("versions", {}).items())
    words = f"Made {made.get('created')} in {made.get('wall_seconds')} s on {made.get('cpu')}, with {versions}."
    return f"<footer>{in_html(words)}</footer>"
