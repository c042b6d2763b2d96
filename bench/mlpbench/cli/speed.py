"""`mlpbench speed`."""

import click

from mlpbench.cli import options
from mlpbench.cli.options import Execution


@click.command(short_help="Time the trainers beside their peers.")
@click.option(
    "--rounds",
    type=click.IntRange(1, 1000),
    default=30,
    show_default=True,
    help="Timings of each trainer; the best counts.",
)
@options.execution(options.out, options.form, options.quiet)
def speed(rounds: int, execution: Execution) -> None:
    """Time the trainers on one core, beside each peer that is installed."""
    from mlpbench.cli.perform import perform
    from mlpbench.speed.experiment import Speed

    perform(Speed(rounds=rounds), execution)
