"""`mlpbench compare`."""

from dataclasses import replace
from typing import Any

import click

from mlpbench.cli import options
from mlpbench.cli.options import Execution


@click.command(short_help="Every method on your own file.")
@click.argument("file")
@options.runs("10")
@options.seed
@options.schedule
@options.execution()
@options.reading
def compare(
    file: str,
    runs: int | None,
    seed: int,
    schedule: dict[str, Any],
    execution: Execution,
    reading: dict[str, Any],
) -> None:
    """Every method on your own FILE: does it help, hurt, or can't one tell?"""
    from mlpbench.cli.perform import introduce, perform, start_runner
    from mlpbench.data.files.source import FileSource
    from mlpbench.experiments.compare import Compare, Contenders
    from mlpbench.experiments.protocol import file_setup

    source, setup = FileSource(path=file, **reading), file_setup(file)
    introduce(source, execution)
    experiment = Compare(
        seed=seed,
        runs=runs or 10,
        file=source,
        setup=setup.but(schedule=replace(setup.schedule, **schedule), split="fixed" if source.test else "random"),
        contenders=Contenders(learning_rates=(schedule["learning_rate"],))
        if "learning_rate" in schedule
        else Contenders(),
    )
    runner = start_runner(execution)
    if not execution.quiet and not execution.scheduler:
        runner.say(f"Estimated time: {experiment.estimate().describe(min(runner.threads, experiment.runs))}.")
    perform(experiment, execution, runner)
