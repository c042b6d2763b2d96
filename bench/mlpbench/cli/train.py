"""`mlpbench train`."""

import json
from pathlib import Path
from typing import Any

import click

from mlpbench.cli import options
from mlpbench.cli.options import Execution
from mlpbench.core.errors import InputError
from mlpbench.core.writing import refuse_to_overwrite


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
    "--method", metavar="NAME", default="auto_committee", help="Any of our net methods. [default: auto_committee]"
)
@click.option(
    "--effort",
    type=click.Choice(["quick", "full"]),
    help="quick takes a fraction of the time, at a somewhat higher loss. [default: full]",
)
@click.option("--class-weight", type=click.Choice(["balanced"]), help="Let every class count alike, however rare.")
@click.option("--no-trend", is_flag=True, help="Let the answers level off past the last date, whatever backtests show.")
@options.hidden
@options.seed
@options.schedule
@options.execution(options.jobs, options.plain_form, options.quiet)
@options.reading(options.test, options.group)
def train(
    source: str,
    path: Path,
    method: str,
    effort: str | None,
    class_weight: str | None,
    no_trend: bool,
    hidden: tuple[int, ...] | None,
    seed: int,
    schedule: dict[str, Any],
    execution: Execution,
    reading: dict[str, Any],
) -> None:
    """Score a method on a held-out fifth of SOURCE, then fit it to all the rows and save it for `predict`.

    If the rows are in the order of a date, that fifth is the latest.
    """
    from mlpbench.auto_committee.method import EFFORTS
    from mlpbench.benchmark.options import idle_net_options
    from mlpbench.cli.perform import introduce
    from mlpbench.core.runner.runner import Runner
    from mlpbench.data.source import source_of
    from mlpbench.models.file import save_model
    from mlpbench.models.held_out import outcomes
    from mlpbench.models.summary import misses_a_rare_class, training_lines, trend_line
    from mlpbench.models.training import Training
    from mlpbench.report.table import printable

    refuse_to_overwrite(path, only="model")
    name = options.unless_default("method", method)
    if effort and name not in (None, EFFORTS["full"], EFFORTS[effort]):
        raise InputError(f"--effort is for auto_committee, and not for --method {name}; drop one of the two")
    data, name = source_of(source, **reading), EFFORTS[effort] if effort else name
    training = Training(
        data, name, hidden, schedule, seed, balances_classes=class_weight == "balanced", continues_trend=not no_trend
    )
    for sentence in idle_net_options([training.method], hidden, schedule):
        options.warn(sentence)
    introduce(data, execution)
    trained = training.run(Runner(execution.jobs, quiet=execution.quiet))
    model, splitting = trained.model, data.reading.splitting
    if execution.form == "json":
        about = {"model": str(path), "method": model.method, "task": model.task.name}
        notes = {
            "splits": [*splitting.notes, *splitting.advice],
            "trend": trend_line(model),
            "warnings": data.reading.warnings,
        }
        scores = {
            "scores": [score.as_json(model) for score in trained.scores],
            "thresholds": [one._asdict() for one in outcomes(model, trained.scores[0].rows)],
        }
        lines = [json.dumps(about | scores | notes, indent=1)]
    else:
        lines = list(map(printable, training_lines(model, trained.scores, splitting)))
        can_balance = training.method.takes_weights and len(model.classes) > 2 and not class_weight
        if can_balance and misses_a_rare_class(trained.scores[0]):
            lines.append(
                "To find more of the rare classes, pass --class-weight balanced. That costs accuracy, and the "
                "probabilities then overstate those classes."
            )
    try:
        save_model(model, path)  # first, for a reader such as `head` may close the output
    finally:
        click.echo("\n".join(lines))
    if execution.form != "json":
        learnt_from = "the training rows" if data.table.is_test is not None else f"all {len(data.table):,} rows"
        click.echo(f"Saved in {path}, fitted to {learnt_from}.")
