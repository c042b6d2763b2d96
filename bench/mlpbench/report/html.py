"""The frame and style of a self-contained HTML page."""

import base64
from pathlib import Path
from typing import TYPE_CHECKING

from mlpbench.report.table import in_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def as_page(title: str, body: str) -> str:
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{in_html(title)}</title>
<style>
{style}</style>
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
