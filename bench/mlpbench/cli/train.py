"""`mlpbench train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlpbench.cli import options
from mlpbench.cli.options import Execution

if TYPE_CHECKING:
    pass


@click.command(short_help="Fit one model, and save it.")
@click.argument("source")
@click.option(
    "--out",
    "path",
    metavar="MODEL",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="The file to write.",
)
@click.option(
    "--method",
    metavar="NAME",
    default="auto_committee",
    help="Any of our net methods. [default: auto_committee]",
)
@click.option("--class-weight", type=click.Choice(["balanced"]), help="Let every class count alike, however rare.")
@options.hidden
@options.seed
@options.schedule
@options.execution(options.jobs, options.quiet)
@options.reading(options.test, options.group)
def train(
    source: str,
    path: Path,
    method: str,
    class_weight: str | None,
    hidden: tuple[int, ...] | None,
    seed: int,
    schedule: dict[str, Any],
    execution: Execution,
    reading: dict[str, Any],
) -> None:
    """Score a method on a held-out fifth of SOURCE, then fit it to all the rows and save it for `predict`."""
    from mlpbench.benchmark.options import idle_net_options
    from mlpbench.cli.perform import introduce
    from mlpbench.core.runner.runner import Runner
    from mlpbench.data.source import source_of
    from mlpbench.models.file import refuse_to_replace, save_model
    from mlpbench.models.summary import held_out_lines, misses_a_rare_class
    from mlpbench.models.training import Training
    from mlpbench.report.table import printable

    refuse_to_replace(path)
    data, name = source_of(source, **reading), options.unless_default("method", method)
    training = Training(data, name, hidden, schedule, seed, balances_classes=class_weight == "balanced")
    for sentence in idle_net_options([training.method], hidden, schedule):
        options.warn(sentence)
    introduce(data, execution)
    trained = training.run(Runner(execution.jobs, quiet=execution.quiet))
    for line in held_out_lines(trained.model.method, trained.model.classes, trained.held_out, trained.trivial):
        click.echo(printable(line))
    can_balance = training.method.takes_weights and trained.model.classes and not class_weight
    if can_balance and misses_a_rare_class(trained.held_out, trained.trivial):
        click.echo("To find more of the rare classes at some cost in accuracy, pass --class-weight balanced.")
    save_model(trained.model, path)
    learnt_from = "the training rows" if data.table.is_test is not None else f"all {len(data.table):,} rows"
    click.echo(f"Saved in {path}, fitted to {learnt_from}.")
