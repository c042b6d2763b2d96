"""One self-contained HTML page."""

import base64
import html

from mlpbench.records.record import Record
from mlpbench.render.plots import figures_of
from mlpbench.render.plots.style import picture
from mlpbench.render.table import TextTable, as_html

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem; color: #1a1a1a }
h2 { font-size: 1.15rem; margin-top: 2.5rem }
.table { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .7rem; text-align: left; border-bottom: 1px solid #e2e2e2 }
th { border-bottom: 2px solid #555 }
td[style] { white-space: nowrap }
ul, footer { color: #555; font-size: .9rem }
img { max-width: 100% }
"""


def page(record: Record, tables: list[TextTable]) -> str:
    sections = {table.title: as_html(table) for table in tables}
    for name, figure in figures_of(record).items():
        source, title = (
            base64.b64encode(picture(figure, "png")).decode(),
            html.escape(figure.get_suptitle() or name),
        )
        sections[f"Figure: {figure.get_suptitle()}"] = (
            f'<p><img alt="{title}" src="data:image/png;base64,{source}"></p>'
        )
    contents = "".join(f'<li><a href="#s{at}">{html.escape(title)}</a></li>' for at, title in enumerate(sections))
    made = record.provenance
    versions = ", ".join(f"{name} {version}" for name, version in made.get("versions", {}).items())
    footer = f"Made {made.get('created')} in {made.get('wall_seconds')} s on {made.get('cpu')}, with {versions}."
    return as_page(
        f"mlpbench: {record.experiment}",
        (f"<nav><ol>{contents}</ol></nav>" if len(sections) > 4 else "")
        + "\n".join(f'<section id="s{at}">{section}</section>' for at, section in enumerate(sections.values()))
        + f"<footer>{html.escape(footer)}</footer>",
    )


def as_page(title: str, body: str) -> str:
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{html.escape(title)}</title>
<style>{STYLE}</style>
</head>
<body>
<h1>{html.escape(title)}</h1>
{body}
</body>
</html>
"""
