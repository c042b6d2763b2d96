"""`mlpbench explain`."""

import json
from pathlib import Path
from typing import Any

import click

from mlpbench.cli import options
from mlpbench.cli.predict import open_model, read_rows
from mlpbench.core.overwriting import refuse_to_overwrite_in
from mlpbench.core.wording import slug


@click.command(short_help="Show what a saved model rests on.")
@click.argument("model", type=click.Path(path_type=Path))
@click.argument("file", type=click.Path(path_type=Path))
@options.out
@click.option("--format", "form", type=click.Choice(["table", "json"]), default="table", help="How to print it.")
@options.seed
@options.layout
def explain(model: Path, file: Path, out: Path | None, form: str, seed: int, reading: dict[str, Any]) -> None:
    """Show which of FILE's columns matter to MODEL, and how its answer moves with the main ones.

    It prints a table, and writes two figures and a page. New rows with their target give the fairest picture.
    """
    trained = open_model(model, reading)
    rows = read_rows(file, trained, reading)

    from mlpbench.core.seeds import Seed
    from mlpbench.models.explaining import explanation, figures, text
    from mlpbench.report.table import as_terminal

    folder = out or Path("runs", f"explain-{slug(model.stem)[:40]}-{slug(file.stem)[:40]}")
    refuse_to_overwrite_in(folder, figures.FILES, [model, file])
    found = explanation.explain(trained, rows, Seed(seed), options.warn)
    try:
        figures.save_figures_and_page(found, folder)  # first, for a reader such as `head` may close the output
    finally:
        is_json = form == "json"
        click.echo(json.dumps(text.as_json(found), indent=1) if is_json else as_terminal(text.importance_table(found)))
    click.echo(f"Saved the page {folder / figures.PAGE}, with its figures beside it.", err=True)
