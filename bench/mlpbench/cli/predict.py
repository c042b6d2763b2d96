"""`mlpbench predict`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlpbench.cli import options
from mlpbench.core.errors import InputError
from mlpbench.core.wording import counted, some

if TYPE_CHECKING:
    from mlpbench.core.arrays import BoolArray, FloatArray, IntArray
    from mlpbench.data.columns.cells import Cells
    from mlpbench.models.trained_model import TrainedModel


PRINTED_ROWS = 10_000  # at a time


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
    """Print CSV with a line for each row of FILE: its predicted number, or its class and each class's probability.

    Columns are matched by name. If FILE holds the target too, the score goes to standard error.
    """
    from mlpbench.data.new_rows import read_new_rows
    from mlpbench.data.warnings.new_rows import unusual_value_warnings
    from mlpbench.models.file import load_model

    trained = load_model(model)
    if reading.get("task", trained.task.name) != trained.task.name:
        raise InputError(f"{model} is a model for {trained.task.name}; drop --task")
    if reject_below is not None and not trained.classes:
        raise InputError(f"--reject-below needs probabilities, and {model} estimates numbers; drop it")
    rows = read_new_rows(file, trained.schema, reading)
    for warning in (*rows.warnings, *unusual_value_warnings(trained.schema, rows.values)):
        options.warn(warning)
    predicted, probabilities = trained.answer(rows.values)
    if not trained.classes:
        _print_numbers(predicted, rows.target, trained)
        return
    answered = probabilities.max(axis=1) >= (reject_below or 0)
    _print_csv(trained.classes, predicted, probabilities, answered)
    if reject_below is not None:
        click.echo(f"Left unanswered: {(~answered).sum():,} of {counted(len(answered), 'row')}.", err=True)
    if rows.target is not None:
        _print_score(rows.target, trained, predicted, probabilities, answered)


def _print_numbers(predicted: "FloatArray", target: "Cells | None", model: "TrainedModel") -> None:
    import numpy as np

    from mlpbench.core.metrics import Predictions
    from mlpbench.data.new_rows import target_values
    from mlpbench.models.held_out import Score
    from mlpbench.models.summary import scores_of, trivial_line

    warnings: list[str] = []
    y = None if target is None else target_values(target, model.schema, warnings)
    sys.stdout.writelines(["predicted\n", *(f"{amount!r}\n" for amount in predicted.tolist())])
    for warning in warnings:
        options.warn(warning)
    if y is not None and (is_known := ~np.isnan(y)).any():
        score = Score.of(model, Predictions(y, predicted).take(is_known), "test")
        click.echo(f"On {counted(int(is_known.sum()), 'row')} with a target, it has {scores_of(score.rows)}.", err=True)
        click.echo(trivial_line(model, score), err=True)


def _print_csv(
    classes: tuple[str, ...], predicted: "IntArray", probabilities: "FloatArray", answered: "BoolArray"
) -> None:
    from mlpbench.core.wording import csv_field

    labels = [csv_field(name) for name in classes]
    sys.stdout.write(",".join(["predicted", *(csv_field(f"p_{name}") for name in classes)]) + "\n")
    for first in range(0, len(answered), PRINTED_ROWS):
        chunk = slice(first, first + PRINTED_ROWS)
        rows = zip(predicted[chunk], answered[chunk], probabilities[chunk].tolist(), strict=True)
        for number, is_answered, chances in rows:
            sys.stdout.write(",".join([labels[number] if is_answered else "", *map(repr, chances)]) + "\n")


def _print_score(
    target: "Cells", model: "TrainedModel", predicted: "IntArray", probabilities: "FloatArray", answered: "BoolArray"
) -> None:
    from mlpbench.core.metrics import Predictions, log_loss
    from mlpbench.data.new_rows import NO_LABEL, UNKNOWN_LABEL, class_numbers
    from mlpbench.models.held_out import Score
    from mlpbench.models.summary import class_lines, trivial_line
    from mlpbench.report.table import printable

    classes = model.classes
    labels = class_numbers(target, classes)
    if (is_unknown := labels == UNKNOWN_LABEL).any():
        options.warn(
            f"{counted(int(is_unknown.sum()), 'row')} with a label that training lacked, which can only be wrong: "
            f"{some(target.spellings_in(is_unknown))}. The model knows {some(classes)}; "
            "if one is spelled otherwise here, pass --relabel OLD=NEW."
        )
    if (labels[answered] >= 0).any():
        labelled = int((labels[answered] != NO_LABEL).sum())
        share, noun = (labels == predicted)[answered].sum() / labelled, "row" if answered.all() else "answered row"
        click.echo(f"Accuracy: {100 * share:.2f}% on {counted(labelled, noun)} with a label.", err=True)
        rows = Predictions(labels, predicted, probabilities)
        known = rows.take(answered & (labels >= 0))
        trivial = trivial_line(model, Score.of(model, rows.take(answered & (labels != NO_LABEL)), "test"))
        for line in (trivial, f"The log-loss is {log_loss(known):.3f}.", *class_lines(classes, known)):
            click.echo(printable(line), err=True)
