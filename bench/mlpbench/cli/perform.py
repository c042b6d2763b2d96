"""Run an experiment for a command: compile, train, save and print."""

import click

from mlpbench.atomic import failures_postponed
from mlpbench.cli.listing import as_output
from mlpbench.cli.options import Execution, warn
from mlpbench.cli.saving import save_pictures, save_report
from mlpbench.data.source import Source
from mlpbench.experiments.experiment import Experiment
from mlpbench.render.inspection import one_line
from mlpbench.render.table import printable
from mlpbench.runner.runner import Runner
from mlpbench.training.compiling import warm_up


def start_runner(execution: Execution, experiment: Experiment) -> Runner:
    runner = Runner(execution.jobs, execution.scheduler, execution.quiet, execution.fresh)
    if execution.scheduler and execution.jobs:
        warn("--jobs does nothing with --scheduler; the workers have their own threads.")
    if experiment.needs_the_trainer:
        warm_up(runner.say, with_lanes=experiment.needs_lanes and runner.threads > 1)
    return runner


def introduce(source: Source, execution: Execution) -> None:
    """Say how the file was read. Warnings show even when quiet: they can void the result."""
    reading = source.reading
    if not execution.quiet:
        click.echo(printable(one_line(reading.table.name, reading.description())), err=True)
    for warning in reading.warnings:
        warn(warning)
    reading.trainable()


def perform(experiment: Experiment, execution: Execution) -> None:
    folder = execution.out or experiment.default_folder()
    experiment.refuse_other_results(folder)  # before the wait for the compiler
    runner = start_runner(execution, experiment)
    with failures_postponed() as failures:  # a full disk must not cost the table
        record = experiment.run_and_save(runner, folder)
        save_pictures(record, folder)
        if record.experiment in ("all", "beyond", "independence") or execution.form == "html":
            save_report(record, folder)
    click.echo(as_output(record, execution.form, execution.detail), nl=False)
    if failures:
        raise failures[0]
    runner.say(f"Saved in {folder}")
