"""`mlpbench inspect`."""

import json
from typing import Any

import click

from mlpbench.cli import options


@click.command()
@click.argument("file", metavar="SOURCE")
@options.form
@options.quiet
@options.reading(options.test, options.group)
def inspect(file: str, form: str, quiet: bool, reading: dict[str, Any]) -> None:
    """Show how a file or a named dataset is read, without training."""
    from mlpbench.data.reading import inspection_table
    from mlpbench.data.source import source_of
    from mlpbench.experiments.documents import FORMS
    from mlpbench.report.table import as_csv

    found = source_of(file, **reading).reading
    description = found.description()
    table = inspection_table(found.table.name, description)
    if form == "json":
        click.echo(json.dumps(description, indent=1))
    elif form == "csv":
        click.echo(as_csv(table.headers, table.rows), nl=False)
    elif form == "html":
        from mlpbench.report.html import as_page

        click.echo(as_page("How the file is read", FORMS[form](table)), nl=False)
    else:
        click.echo(FORMS[form](table))
    for warning in () if quiet else description["warnings"]:
        options.warn(warning)
