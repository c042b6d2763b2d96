"""`mlpbench compare`."""

from dataclasses import replace
from typing import Any

import click

from mlpbench.cli import options
from mlpbench.cli.options import Execution


@click.command(short_help="Every method on your own file.")
@click.argument("file")
@click.option(
    "--method", "methods", metavar="NAME", multiple=True, help="Only this method, and the baseline. Repeatable."
)
@options.runs("10")
@options.seed
@options.schedule
@options.execution()
@options.reading
def compare(
    file: str,
    methods: tuple[str, ...],
    runs: int | None,
    seed: int,
    schedule: dict[str, Any],
    execution: Execution,
    reading: dict[str, Any],
) -> None:
    """Every method on your own FILE: does it help, hurt, or can't one tell?"""
    from mlpbench.cli.perform import introduce, perform, start_runner
    from mlpbench.data.source import source_of
    from mlpbench.evaluation.estimate import describe, slowness
    from mlpbench.evaluation.setup import PLAIN_SCHEDULE, TableSetup
    from mlpbench.experiments.compare import Compare, Contenders
    from mlpbench.methods.registry import default_names, resolve

    names = resolve(["mlp", *methods]) if methods else default_names()
    source = source_of(file, **reading)
    introduce(source, execution)
    setup = TableSetup(
        dataset=source.name,
        schedule=replace(PLAIN_SCHEDULE, **schedule),
        split="random" if source.table.is_test is None else "fixed",
    )
    contenders = Contenders()
    if "learning_rate" in schedule:
        contenders = contenders.but(learning_rates=(schedule["learning_rate"],))
    experiment = Compare(
        seed=seed, runs=runs or 10, file=source, setup=setup, contenders=contenders, methods=tuple(names)
    )
    runner = start_runner(execution)
    if not execution.quiet and not execution.scheduler:
        seconds = experiment.contest().reference_seconds() * slowness()
        runner.say(f"Estimated time: {describe(seconds, min(runner.threads, experiment.runs))}.")
    perform(experiment, execution, runner)
