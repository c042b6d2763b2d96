"""Print a record, or a list that is no record, in any format."""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from mlpbench.cli.options import warn
from mlpbench.core.writing import replacing

if TYPE_CHECKING:
    from mlpbench.core.records.record import Record


@contextmanager
def text_output(path: Path | None) -> Iterator[TextIO]:
    """Standard output, or a file in UTF-8 that appears only when it is whole."""
    if path is None:
        yield sys.stdout
        return
    with replacing(path) as file:
        text = io.TextIOWrapper(file, encoding="utf-8", errors="backslashreplace", newline="")
        yield text
        text.detach()


def as_output(record: "Record", form: str, detail: bool) -> str:
    from mlpbench.experiments.documents import detail_adds_anything, render

    output = render(record, form, detail)
    if detail and not detail_adds_anything(record, form):
        warn("--detail does nothing here: this output holds everything already.")
    return output


def print_listing(title: str, items: list[dict[str, Any]], form: str) -> None:
    from mlpbench.experiments.documents import FORMS
    from mlpbench.report.table import TextTable, as_csv

    if form == "json":
        click.echo(json.dumps(items, indent=1))
    elif form == "csv":
        click.echo(as_csv(list(items[0]), [list(item.values()) for item in items]), nl=False)
    else:
        rows = [["-" if value is None else str(value) for value in item.values()] for item in items]
        click.echo(FORMS[form](TextTable(title, list(items[0]), rows)))
