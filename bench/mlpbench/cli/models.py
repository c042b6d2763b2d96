"""`mlpbench train` and `mlpbench predict`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlpbench.cli import options
from mlpbench.cli.options import Execution
from mlpbench.errors import InputError
from mlpbench.wording import counted

if TYPE_CHECKING:
    from mlpbench.arrays import BoolArray, IntArray
    from mlpbench.models.model import Answers

PRINTED_ROWS = 10_000  # at a time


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
@click.option("--method", metavar="NAME", default="auto_committee", show_default=True, help="Any of our net methods.")
@options.hidden
@options.seed
@options.schedule
@options.execution(options.jobs, options.quiet)
@options.reading(options.test, options.group)
def train(
    source: str,
    path: Path,
    method: str,
    hidden: tuple[int, ...] | None,
    seed: int,
    schedule: dict[str, Any],
    execution: Execution,
    reading: dict[str, Any],
) -> None:
    """Score a method on a held-out fifth of SOURCE, then fit it to all the rows and save it for `predict`."""
    from mlpbench.cli.perform import introduce
    from mlpbench.data.source import source_of
    from mlpbench.evaluation.metrics import accuracy, log_loss
    from mlpbench.experiments.comparison_request import ComparisonRequest
    from mlpbench.experiments.train import Training
    from mlpbench.methods.registry import METHODS
    from mlpbench.models.file import is_model_file, save_model
    from mlpbench.runner.runner import Runner

    if path.exists() and not is_model_file(path):
        raise InputError(f"{path} exists and is no model, so it is not overwritten; choose another --out")
    runner = Runner(execution.jobs, quiet=execution.quiet)
    request, data = ComparisonRequest(hidden=hidden, schedule=schedule), source_of(source, **reading)
    training = Training(data, method, request.contenders(), schedule, seed, runner.threads)
    for sentence in ComparisonRequest([method], baseline=method, hidden=hidden, schedule=schedule).idle_options():
        options.warn(sentence)
    introduce(data, execution)
    METHODS[method].compile(len(data.table.classes), runner.say)
    model, held_out = training.run()
    click.echo(
        f"{method} has a held-out accuracy of {accuracy(held_out):.2f}% and a log-loss of {log_loss(held_out):.3f}, "
        f"on {counted(len(held_out.labels), 'row')}."
    )
    save_model(model, path)
    learnt_from = "the training rows" if data.table.is_test is not None else f"all {len(data.table):,} rows"
    click.echo(f"Saved in {path}, fitted to {learnt_from}.")


@click.command(short_help="Answer new rows with a saved model.")
@click.argument("model", type=click.Path(path_type=Path))
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--reject-below",
    metavar="P",
    type=options.Finite(0, 1),
    help="Leave a row unanswered if its top probability is below P.",
)
@options.layout
def predict(model: Path, file: Path, reject_below: float | None, reading: dict[str, Any]) -> None:
    """Print CSV with a line for each row of FILE: its predicted class, and each class's probability.

    Columns are matched by name. If FILE holds the target too, the score goes to standard error.
    """
    from mlpbench.models.file import load_model

    trained = load_model(model)
    rows = trained.read(file, **reading)
    for warning in rows.warnings:
        options.warn(warning)
    answers = trained.answer(rows.values)
    answered = answers.probabilities.max(axis=1) >= (reject_below or 0)
    _print_csv(trained.classes, answers, answered)
    if reject_below is not None:
        click.echo(f"Left unanswered: {(~answered).sum():,} of {counted(len(answered), 'row')}.", err=True)
    if rows.labels is not None:
        _print_score(rows.labels[answered], answers.classes[answered], "answered row" if reject_below else "row")


def _print_csv(classes: tuple[str, ...], answers: "Answers", answered: "BoolArray") -> None:
    from mlpbench.csv_text import csv_field

    labels = [csv_field(name) for name in classes]
    sys.stdout.write(",".join(["predicted", *(csv_field(f"p_{name}") for name in classes)]) + "\n")
    for first in range(0, len(answered), PRINTED_ROWS):
        chunk = slice(first, first + PRINTED_ROWS)
        rows = zip(answers.classes[chunk], answered[chunk], answers.probabilities[chunk].tolist(), strict=True)
        for number, is_answered, probabilities in rows:
            sys.stdout.write(",".join([labels[number] if is_answered else "", *map(repr, probabilities)]) + "\n")


def _print_score(labels: "IntArray", predicted: "IntArray", noun: str) -> None:
    from mlpbench.data.files.new_rows import NO_LABEL, UNKNOWN_LABEL

    if unknown := int((labels == UNKNOWN_LABEL).sum()):
        options.warn(f"{counted(unknown, 'row')} with a label that training lacked, which can only be wrong.")
    if labelled := int((labels != NO_LABEL).sum()):
        click.echo(
            f"Accuracy: {100 * (labels == predicted).sum() / labelled:.2f}% on {counted(labelled, noun)} with a label.",
            err=True,
        )
