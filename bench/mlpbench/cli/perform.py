"""Run an experiment for a command: compile, train, save and print."""

from pathlib import Path

import click

from mlpbench.cli.options import Execution, warn
from mlpbench.cli.output import as_output
from mlpbench.core.experiment import Experiment
from mlpbench.core.records.record import Record
from mlpbench.core.runner.runner import Runner
from mlpbench.core.writing import atomic_write, failures_postponed
from mlpbench.data.reading import one_line
from mlpbench.data.source import Source
from mlpbench.experiments.documents import figure_files, layout_of, render, save_figures
from mlpbench.nets.compiling import warm_up
from mlpbench.report.table import printable

REPORT = "report.html"


def start_runner(execution: Execution, experiment: Experiment) -> Runner:
    runner = Runner(execution.jobs, execution.scheduler, execution.quiet, execution.fresh, execution.resume)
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
    has_report = layout_of(experiment.name).has_report or execution.form == "html"
    experiment.refuse_folder(folder, figure_files(experiment.name) + [REPORT] * has_report)
    runner = start_runner(execution, experiment)
    with failures_postponed() as failures:  # a full disk must not cost the table
        record = experiment.run_and_save(runner, folder)
        save_figures(record, folder)
        if has_report:
            save_report(record, folder)
    click.echo(as_output(record, execution.form, execution.detail), nl=False)
    if failures:
        raise failures[0]
    runner.say(f"Saved in {folder}")


def save_report(record: Record, folder: Path) -> None:
    with atomic_write(folder / REPORT) as file:
        file.write(render(record, "html").encode())


def files_beside(experiment: Experiment) -> list[str]:
    """Patterns for all that may lie beside its record."""
    return [*experiment.written_files(), *figure_files(experiment.name), REPORT]


def refresh_beside(record: Record, folder: Path, written: Path) -> None:
    """Replace what lies in `folder` from an earlier run. `written` is where the new run put its own files."""
    save_figures(record, written)
    if (folder / REPORT).exists():
        save_report(record, written)
    for new in written.rglob("*"):
        if (old := folder / new.relative_to(written)).is_file():
            with atomic_write(old) as file:
                file.write(new.read_bytes())
