"""Print a list that is no record, in any format."""

import json
from typing import Any

import click


def print_listing(title: str, items: list[dict[str, Any]], form: str) -> None:
    from mlpbench.render.table import FORMS, TextTable, as_csv

    if form == "json":
        click.echo(json.dumps(items, indent=1))
    elif form == "csv":
        click.echo(as_csv(list(items[0]), [list(item.values()) for item in items]), nl=False)
    else:
        rows = [["-" if value is None else str(value) for value in item.values()] for item in items]
        click.echo(FORMS[form](TextTable(title, list(items[0]), rows)))
