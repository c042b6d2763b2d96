"""`mlpbench train` and `mlpbench predict`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlpbench.cli import options
from mlpbench.cli.options import Execution
from mlpbench.errors import InputError
from mlpbench.wording import counted, some

if TYPE_CHECKING:
    from mlpbench.arrays import BoolArray, FloatArray, IntArray
    from mlpbench.data.cells import Cells
    from mlpbench.data.schema import Schema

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
    from mlpbench.cli.perform import introduce
    from mlpbench.data.source import source_of
    from mlpbench.experiments.comparison_request import idle_net_options
    from mlpbench.experiments.train import Training
    from mlpbench.models.file import refuse_to_replace, save_model
    from mlpbench.render.table import printable
    from mlpbench.render.training import held_out_lines, misses_a_rare_class
    from mlpbench.runner.runner import Runner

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
    from mlpbench.models.file import load_model

    trained = load_model(model)
    if reading.get("task", trained.task.name) != trained.task.name:
        raise InputError(f"{model} is a model for {trained.task.name}; drop --task")
    if reject_below is not None and not trained.classes:
        raise InputError(f"--reject-below needs probabilities, and {model} estimates numbers; drop it")
    rows = read_new_rows(file, trained.layout, reading)
    for warning in rows.warnings:
        options.warn(warning)
    predicted, probabilities = trained.answer(rows.values)
    if not trained.classes:
        _print_amounts(predicted, rows.target, trained.layout)
        return
    answered = probabilities.max(axis=1) >= (reject_below or 0)
    _print_csv(trained.classes, predicted, probabilities, answered)
    if reject_below is not None:
        click.echo(f"Left unanswered: {(~answered).sum():,} of {counted(len(answered), 'row')}.", err=True)
    if rows.target is not None:
        _print_score(rows.target, trained.classes, predicted, answered)


def _print_amounts(predicted: "FloatArray", target: "Cells | None", schema: "Schema") -> None:
    import numpy as np

    from mlpbench.data.new_rows import amounts_of
    from mlpbench.metrics import Predictions
    from mlpbench.render.training import errors_of

    warnings: list[str] = []
    amounts = None if target is None else amounts_of(target, schema, warnings)
    sys.stdout.writelines(["predicted\n", *(f"{amount!r}\n" for amount in predicted.tolist())])
    for warning in warnings:
        options.warn(warning)
    if amounts is not None and (is_known := ~np.isnan(amounts)).any():
        errors = errors_of(Predictions(amounts, predicted).take(is_known))
        click.echo(f"On {counted(int(is_known.sum()), 'row')} with a target, it has {errors}.", err=True)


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
