"""The frame and style of a self-contained HTML page."""

import base64
from typing import TYPE_CHECKING

from mlpbench.report.table import in_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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
nav ul { margin: .2rem 0 }
footer { margin-top: 3rem }
"""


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


def embedded_figure(number: int, figure: "Figure", png: bytes) -> str:
    source = base64.b64encode(png).decode()
    return (
        f'<figure><img alt="{in_html(figure.get_suptitle())}" src="data:image/png;base64,{source}">'
        f"<figcaption><strong>Figure {number}.</strong> {in_html(str(figure.get_label()))}</figcaption></figure>"
    )
