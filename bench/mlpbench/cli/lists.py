"""The commands that describe and train nothing: `methods`, `datasets`, `fetch`, `protocol` and `inspect`."""

import json
import sys
from typing import Any

import click

from mlpbench.cli import options
from mlpbench.cli.output import print_listing


@click.command(short_help="List the named datasets and their collections.")
@options.form
def datasets(form: str) -> None:
    """List the named datasets and their collections."""
    from mlpbench.data.datasets.catalogue import CATALOGUE, path_of
    from mlpbench.data.datasets.collections import bundled_sets, collections
    from mlpbench.data.datasets.load import load

    rows: list[dict[str, Any]] = []
    for name, entry in CATALOGUE.items():
        is_here = path_of(name).exists()
        where = "bundled" if entry.bundled else "fetched" if is_here else "to fetch"
        count = len(load(name)) if is_here else None
        rows.append(
            {
                "name": name,
                "paper": entry.paper,
                "rows": count,
                "what": entry.about,
                "credit": entry.credit,
                "status": where,
            }
        )
    rows += [
        {
            "name": one.name,
            "paper": None,
            "rows": one.rows,
            "what": f"{one.features} features, {f'{one.classes} classes' if one.classes else one.task.name}",
            "credit": one.credit,
            "status": "bundled",
        }
        for one in bundled_sets().values()
    ]
    groups = [{"name": one.name, "sets": len(one.sets), "what": one.about} for one in collections().values()]
    if form in ("json", "csv"):  # for programs, which take every entry for a dataset
        for row in rows:
            bundled = bundled_sets().get(row["name"])
            holders = [name for name, one in collections().items() if row["name"] in one.names]
            row |= {"task": bundled.task.name if bundled else "classification", "collections": " ".join(holders)}
    else:
        print_listing("Collections", groups, form)
        click.echo()
    print_listing("Datasets", rows, form)


@click.command(short_help="Download and prepare a dataset.")
@click.argument("name")
@click.option("--mirror", metavar="URL_OR_FOLDER", help="Take the upstream files from here instead.")
@options.quiet
def fetch(name: str, mirror: str | None, quiet: bool) -> None:
    """Download dataset NAME from its source, check it and prepare it. MLPBENCH_DATA moves the cache."""
    from mlpbench.data.datasets.catalogue import papers_dataset
    from mlpbench.data.datasets.fetch import fetch as fetch_dataset

    click.echo(fetch_dataset(papers_dataset(name), mirror, progress=not quiet and sys.stderr.isatty()))


@click.command(short_help="List the methods.")
@options.form
def methods(form: str) -> None:
    """List the methods that --method takes. A committee's name without a rule, such as `init`, stands for all six."""
    from mlpbench.core.metrics import CLASSIFICATION
    from mlpbench.registry import METHODS, default_names, tasks_of

    def runs(name: str) -> str:
        if name in default_names(CLASSIFICATION):
            return "by default"
        return "in regression" if METHODS[name].is_default else "when named"

    rows = [
        {
            "name": name,
            "runs": runs(name),
            "what": method.about,
            "for": ", ".join(task.targets for task in tasks_of(name)),
        }
        for name, method in METHODS.items()
    ]
    print_listing("Methods", rows, form)


@click.command(short_help="List every setting and its origin.")
@options.form
def protocol(form: str) -> None:
    """List every setting, and whether it is stated, assumed or calibrated."""
    from mlpbench.papers.registry import papers

    rows = [
        {
            "paper": paper.name,
            "setting": choice.setting,
            "origin": choice.origin,
            "value": f"{choice.value} (plain: {choice.plain_value})" if choice.plain_value else choice.value,
        }
        for paper in papers()
        for choice in paper.choices
    ]
    print_listing("The paper protocol, and where plain differs", rows, form)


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
