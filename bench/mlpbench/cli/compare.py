"""`mlpbench compare` and `mlpbench suite`."""

from typing import TYPE_CHECKING, Any

import click

from mlpbench.cli import options, own_code
from mlpbench.cli.options import Execution

if TYPE_CHECKING:
    from mlpbench.benchmark.options import ComparisonRequest


def benchmark_options(runs: str, folds: str) -> options.Decorator:
    """`runs` and `folds` describe the defaults."""
    return options.bundle(
        "requested",
        dict,
        click.option(
            "--method", "methods", metavar="NAME", multiple=True, help="Only this method and the baseline. Repeatable."
        ),
        click.option("--baseline", metavar="NAME", default="mlp", show_default=True, help="What differences are from."),
        click.option(
            "--metric",
            type=options.MetricChoice(),
            default="accuracy",
            help="What verdicts and ranks use. All are recorded. [default: accuracy or rmse; log_loss on medium sets]",
        ),
        options.runs(runs),
        click.option(
            "--folds", type=click.IntRange(2, 10_000), help=f"Stratified cross-validation. [default: {folds}]"
        ),
        click.option("--repeats", type=click.IntRange(1, 5_000), help="Of the cross-validation. [default: 1]"),
        options.hidden,
        click.option("--members", type=click.IntRange(1), help="Nets in each plain committee. [default: 5]"),
        options.seed,
    )


@click.command(short_help="Methods against a baseline, on one dataset.")
@click.argument("file", metavar="SOURCE")
@benchmark_options(runs="10 holdouts of a fifth", folds="none; 3 on medium sets")
@own_code.options(own_code.combine, own_code.raw)
@options.schedule
@options.execution(*options.RUN_AND_SHOW, options.detail, options.resume)
@options.reading(options.test, options.group)
def compare(
    file: str,
    load_code: own_code.CodeLoader,
    requested: dict[str, Any],
    schedule: dict[str, Any],
    execution: Execution,
    reading: dict[str, Any],
) -> None:
    """Does each method help, hurt, or can't one tell? SOURCE is your own file, or a name such as uci/sonar.

    Run again, it trains only the methods that are new, and your own code unless you pass --resume.
    """
    from mlpbench.cli.perform import introduce, perform
    from mlpbench.data.source import source_of

    request = _request(requested, load_code, schedule)
    source = source_of(file, **reading)
    introduce(source, execution)
    perform(request.compare(source), execution)


@click.command(short_help="Rank methods across many datasets.")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@benchmark_options(runs="none; folds are used", folds="5; 3 on medium sets")
@click.option(
    "--stored",
    is_flag=True,
    help="Take the scores that ship with mlpbench, peers' too, and train only the rest.",
)
@click.option("--all-rules", is_flag=True, help="Rank every rule of each committee, not just one.")
@own_code.options(own_code.combine, own_code.raw)
@options.schedule
@options.execution(*options.RUN_AND_SHOW, options.detail, options.resume)
@options.reading(options.group)
def suite(
    sources: tuple[str, ...],
    requested: dict[str, Any],
    load_code: own_code.CodeLoader,
    stored: bool,
    all_rules: bool,
    schedule: dict[str, Any],
    execution: Execution,
    reading: dict[str, Any],
) -> None:
    """Which method leads across datasets? Nets stop after 50 epochs without a new best, unless --patience says.

    A SOURCE is a file, a folder of files, a name such as uci/sonar, or a collection such as uci, uci-small,
    medium-classification or medium-regression; `mlpbench datasets` lists them.
    Run again, it trains only what is new, and your own code unless you pass --resume.
    """
    from mlpbench.benchmark.suite import left_out_warnings
    from mlpbench.cli.perform import perform
    from mlpbench.data.source import gather

    request = _request(requested | {"stored": stored}, load_code, schedule)
    gathered = gather(sources, **reading)
    experiment = request.suite(" ".join(sources), gathered.sources, gathered.unread, all_rules)
    for warning in (*gathered.warnings, *left_out_warnings(experiment, gathered.sources)):
        options.warn(warning)
    if all_rules and not any("/" in name for name in experiment.methods):
        options.warn("--all-rules does nothing without a committee among the methods.")
    perform(experiment, execution)


def _request(
    requested: dict[str, Any], load_code: own_code.CodeLoader, schedule: dict[str, Any]
) -> "ComparisonRequest":
    from mlpbench.benchmark.options import ComparisonRequest

    requested["metric"] = options.unless_default("metric", requested["metric"])
    request = ComparisonRequest(**requested, outside=load_code(), schedule=schedule)
    for sentence in request.idle_options():
        options.warn(sentence)
    return request
