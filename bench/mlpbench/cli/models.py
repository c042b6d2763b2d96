"""`mlpbench train` and `mlpbench predict`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlpbench.cli import options
from mlpbench.cli.options import Execution
from mlpbench.wording import counted, some

if TYPE_CHECKING:
    from mlpbench.arrays import BoolArray, FloatArray, IntArray
    from mlpbench.data.cells import Cells
    from mlpbench.experiments.train import Trained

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
    from mlpbench.cli.perform import introduce
    from mlpbench.data.source import source_of
    from mlpbench.experiments.net_options import NetOptions
    from mlpbench.experiments.train import Training
    from mlpbench.models.file import refuse_to_replace, save_model
    from mlpbench.runner.runner import Runner

    refuse_to_replace(path)
    data, nets = source_of(source, **reading), NetOptions(hidden, schedule)
    training = Training(data, method, nets, seed, balances_classes=class_weight == "balanced")
    for sentence in nets.idle([training.method]):
        options.warn(sentence)
    introduce(data, execution)
    trained = training.run(Runner(execution.jobs, quiet=execution.quiet))
    _print_held_out_scores(trained, training.balances_classes)
    save_model(trained.model, path)
    learnt_from = "the training rows" if data.table.is_test is not None else f"all {len(data.table):,} rows"
    click.echo(f"Saved in {path}, fitted to {learnt_from}.")


def _print_held_out_scores(trained: "Trained", is_balanced: bool) -> None:
    from mlpbench.evaluation.metrics import accuracy, auc, balanced_accuracy, log_loss
    from mlpbench.render.table import printable

    rows, classes = trained.held_out, trained.model.classes
    to_beat = 100 * float((rows.labels == trained.commonest).mean())
    lines = [
        f"{trained.model.method} has a held-out accuracy of {accuracy(rows):.2f}% and a log-loss of "
        f"{log_loss(rows):.3f}, on {counted(len(rows.labels), 'row')}.",
        f"Always answering {classes[trained.commonest]!r}, the commonest class, scores {to_beat:.2f}%"
        + ("." if accuracy(rows) > to_beat else ", so the model is no more accurate than that."),
    ]
    if (area := auc(rows)) is not None:
        lines.append(
            f"AUC is {area:.2f}%, where guessing gives 50%. Balanced accuracy is {balanced_accuracy(rows):.2f}%."
        )
    lines.append("Recall, the share of each class that it finds:")
    recalls = []
    for number, name in enumerate(classes):
        found = rows.right[rows.labels == number]
        recalls.append(100 * found.mean() if len(found) else 100)
        lines.append(f"  {name}: " + (f"{recalls[-1]:.2f}% of {len(found):,}" if len(found) else "no held-out row"))
    if min(recalls) < 50 and to_beat > 150 / len(classes) and not is_balanced:
        lines.append("To find more of the rare classes at some cost in accuracy, pass --class-weight balanced.")
    for line in lines:
        click.echo(printable(line))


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
    from mlpbench.data.new_rows import read_new_rows
    from mlpbench.models.file import load_model

    trained = load_model(model)
    rows = read_new_rows(file, trained.layout, reading)
    for warning in rows.warnings:
        options.warn(warning)
    predicted, probabilities = trained.answer(rows.values)
    answered = probabilities.max(axis=1) >= (reject_below or 0)
    _print_csv(trained.classes, predicted, probabilities, answered)
    if reject_below is not None:
        click.echo(f"Left unanswered: {(~answered).sum():,} of {counted(len(answered), 'row')}.", err=True)
    if rows.target is not None:
        _print_score(rows.target, trained.classes, predicted, answered)


def _print_csv(
    classes: tuple[str, ...], predicted: "IntArray", probabilities: "FloatArray", answered: "BoolArray"
) -> None:
    from mlpbench.csv_text import csv_field

    labels = [csv_field(name) for name in classes]
    sys.stdout.write(",".join(["predicted", *(csv_field(f"p_{name}") for name in classes)]) + "\n")
    for first in range(0, len(answered), PRINTED_ROWS):
        chunk = slice(first, first + PRINTED_ROWS)
        rows = zip(predicted[chunk], answered[chunk], probabilities[chunk].tolist(), strict=True)
        for number, is_answered, chances in rows:
            sys.stdout.write(",".join([labels[number] if is_answered else "", *map(repr, chances)]) + "\n")


def _print_score(target: "Cells", classes: tuple[str, ...], predicted: "IntArray", answered: "BoolArray") -> None:
    from mlpbench.data.new_rows import NO_LABEL, UNKNOWN_LABEL, class_numbers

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
