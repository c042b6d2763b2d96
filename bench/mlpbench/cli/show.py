"""`mlpbench show`."""

from pathlib import Path

import click

from mlpbench.cli import options
from mlpbench.cli.output import as_output, text_output
from mlpbench.core.errors import InputError
from mlpbench.core.writing import refuse_to_overwrite, refuse_to_overwrite_in


@click.command()
@click.argument("record", type=click.Path(path_type=Path))
@options.form
@options.detail
@options.paper
@click.option("--baseline", metavar="NAME", help="Take the differences from this method instead.")
@click.option("--metric", type=options.MetricChoice(), help="Judge and rank by this metric instead.")
@click.option(
    "--method", "methods", metavar="NAME", multiple=True, help="Only these, with a short caption. Repeatable."
)
@click.option("--figures", type=click.Path(file_okay=False, path_type=Path), help="Draw its figures into this folder.")
@options.output
def show(
    record: Path,
    form: str,
    detail: bool,
    paper: str | None,
    baseline: str | None,
    metric: str | None,
    methods: tuple[str, ...],
    figures: Path | None,
    output: Path | None,
) -> None:
    """Print a saved RECORD again. Trains nothing."""
    from mlpbench.benchmark.rescoring import rescored
    from mlpbench.core.records.record import read_record, record_path
    from mlpbench.experiments.documents import figure_files, render_methods, save_figures
    from mlpbench.papers.tables import only_paper

    if methods and detail:
        options.warn("--detail does nothing with --method.")
    found = read_record(record)
    if output and output.exists():
        from mlpbench.experiments.registry import files_of  # it brings the trainers with it

        is_its_copy = form == "json" and output.is_file() and output.read_bytes() == found.to_json().encode()
        refuse_to_overwrite(output, files_of(found, record_path(record)), only="record" if is_its_copy else None)
    if paper:
        found = only_paper(found, paper)
        if not found.cells:
            raise InputError(f"{record} holds nothing of the {paper} paper; drop --paper")
    try:
        found = rescored(found, baseline, metric)
        text = render_methods(found, form, methods) if methods else as_output(found, form, detail)
        if figures:
            refuse_to_overwrite_in(figures, figure_files(found.experiment))
            if not save_figures(found, figures):
                options.warn(f"--figures does nothing here: a {found.experiment} record has no figures.")
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{record} is damaged: it lacks part of a {found.experiment} record ({error!r})") from error
    with text_output(output) as file:
        file.write(text)
