"""`mlpbench predict` and `mlpbench explain`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from mlpbench.cli import options
from mlpbench.cli.output import text_output
from mlpbench.core.errors import InputError
from mlpbench.core.wording import counted, csv_field, slug, some
from mlpbench.core.writing import refuse_to_overwrite, refuse_to_overwrite_in

if TYPE_CHECKING:
    from mlpbench.core.arrays import Array, BoolArray, FloatArray, IntArray
    from mlpbench.data.columns.cells import Cells
    from mlpbench.data.new_rows import NewRows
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
@click.option(
    "--threshold",
    metavar="P",
    type=options.Finite(0, 1),
    help="Of two classes, answer the rarer one if its probability is P or more.",
)
@click.option(
    "--interval",
    metavar="P",
    type=options.Finite(0, 1, min_open=True, max_open=True),
    help="Add the ends of an interval that holds this share of the true values, such as 0.9.",
)
@options.output
@options.layout
def predict(
    model: Path,
    file: Path,
    reject_below: float | None,
    threshold: float | None,
    interval: float | None,
    output: Path | None,
    reading: dict[str, Any],
) -> None:
    """Print CSV with a line for each row of FILE: its predicted number, or its class and each class's probability.

    Columns are matched by name. If FILE holds the target too, the score goes to standard error.
    """
    from mlpbench.models.held_out import decided, rare_class_of

    if output:
        refuse_to_overwrite(output, [model, file], only="answers")
    trained = open_model(model, reading)
    if reject_below is not None and not trained.classes:
        raise InputError(f"--reject-below needs probabilities, and {model} estimates numbers; drop it")
    if reject_below is not None and threshold is not None:
        raise InputError("--reject-below would reject the very rows that --threshold flags; drop one of the two")
    rare_class = None if threshold is None else rare_class_of(trained)
    intervals = None if interval is None else trained.intervals_for(interval)
    rows = read_rows(file, trained, reading)
    predicted, probabilities = trained.answer(rows.values)
    if not trained.classes:
        ends = intervals.around(predicted, rows.values, interval) if intervals and interval else None
        with text_output(output) as out:
            _write_numbers(out, predicted, ends)
        if rows.target is not None:
            _print_errors(rows.target, trained, predicted, ends)
        return
    if rare_class is not None and threshold is not None:
        predicted = decided(probabilities, rare_class, threshold)
    answered = probabilities.max(axis=1) >= (reject_below or 0)
    with text_output(output) as out:
        _write_classes(out, trained.classes, predicted, probabilities, answered)
    if reject_below is not None:
        click.echo(f"Left unanswered: {(~answered).sum():,} of {counted(len(answered), 'row')}.", err=True)
    if rare_class is not None:
        flagged = f"{(predicted == rare_class).sum():,} of {counted(len(predicted), 'row')}"
        click.echo(f"Answered {trained.classes[rare_class]!r}, the rarer class: {flagged}.", err=True)
    if rows.target is not None:
        _print_score(rows.target, trained, predicted, probabilities, answered, is_for_accuracy=threshold is None)


def open_model(path: Path, reading: dict[str, Any]) -> "TrainedModel":
    from mlpbench.models.file import load_model

    model = load_model(path)
    if reading.get("task", model.task.name) != model.task.name:
        raise InputError(f"{path} is a model for {model.task.name}; drop --task")
    return model


def read_rows(file: Path, model: "TrainedModel", reading: dict[str, Any]) -> "NewRows":
    from mlpbench.data.new_rows import read_new_rows
    from mlpbench.data.warnings.new_rows import unusual_value_warnings

    rows = read_new_rows(file, model.schema, reading)
    for warning in (*rows.warnings, *unusual_value_warnings(model.schema, rows.values)):
        options.warn(warning)
    return rows


def _write_numbers(out: TextIO, predicted: "FloatArray", ends: "FloatArray | None") -> None:
    columns = {"predicted": predicted} | ({} if ends is None else {"lower": ends[:, 0], "upper": ends[:, 1]})
    _write_columns(out, list(columns), list(columns.values()))


def _write_classes(
    out: TextIO, classes: tuple[str, ...], predicted: "IntArray", probabilities: "FloatArray", answered: "BoolArray"
) -> None:
    import numpy as np

    labels = np.where(answered, np.array([csv_field(name) for name in classes], object)[predicted], "")
    _write_columns(out, ["predicted", *(csv_field(f"p_{name}") for name in classes)], [labels, *probabilities.T])


def _write_columns(out: TextIO, names: list[str], columns: "list[Array]") -> None:
    out.write(",".join(names) + "\n")
    for first in range(0, len(columns[0]), PRINTED_ROWS):
        cells = (map(str, column[first : first + PRINTED_ROWS].tolist()) for column in columns)
        out.write("\n".join(map(",".join, zip(*cells, strict=True))) + "\n")


def _print_errors(target: "Cells", model: "TrainedModel", predicted: "FloatArray", ends: "FloatArray | None") -> None:
    import numpy as np

    from mlpbench.core.metrics import Predictions
    from mlpbench.data.new_rows import target_values
    from mlpbench.models.held_out import Score
    from mlpbench.models.summary import scores_of, trivial_line

    warnings: list[str] = []
    y = target_values(target, model.schema, warnings)
    for warning in warnings:
        options.warn(warning)
    if not (is_known := ~np.isnan(y)).any():
        return
    score = Score.of(model, Predictions(y, predicted).take(is_known), "test")
    click.echo(f"On {counted(int(is_known.sum()), 'row')} with a target, it has {scores_of(score.rows)}.", err=True)
    click.echo(trivial_line(model, score), err=True)
    if ends is not None:
        is_within = (ends[:, 0] <= y) & (y <= ends[:, 1])
        click.echo(f"The intervals hold {is_within[is_known].mean():.1%} of those targets.", err=True)


def _print_score(
    target: "Cells",
    model: "TrainedModel",
    predicted: "IntArray",
    probabilities: "FloatArray",
    answered: "BoolArray",
    is_for_accuracy: bool,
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
        for line in (
            *[trivial] * is_for_accuracy,
            f"The log-loss is {log_loss(known):.3f}.",
            *class_lines(classes, known),
        ):
            click.echo(printable(line), err=True)


@click.command(short_help="Show what a saved model rests on.")
@click.argument("model", type=click.Path(path_type=Path))
@click.argument("file", type=click.Path(path_type=Path))
@options.out
@options.plain_form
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
