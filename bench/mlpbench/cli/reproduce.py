"""`mlpbench reproduce`, `mlpbench audit` and `mlpbench speed`: the project's own experiments."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from mlpbench.cli import options, own_code
from mlpbench.cli.options import Execution

STUDIES = ("beyond", "independence", "selection")
FIXED_BY_THE_STUDY = {
    "paper": "--paper",
    "protocol": "--protocol",
    "search": "--search",
    "sweeps": "--sweep",
    "runs": "--runs",
}

datasets = click.option("--dataset", "datasets", metavar="NAME", multiple=True, help="Only this dataset. Repeatable.")
protocol = click.option(
    "--protocol",
    type=click.Choice(["paper", "plain"]),
    default="paper",
    show_default=True,
    help="`paper` has five calibrated settings, and `plain` has none.",
)


@click.command(short_help="The papers' tables, figures or claims.")
@click.argument("what", type=click.Choice(["table1", "figures", "claims", "all", *STUDIES]))
@options.paper
@datasets
@protocol
@click.option(
    "--search",
    type=click.Choice(["published", "full"]),
    default="published",
    show_default=True,
    help="Table 1 at the published settings, or at our own selection from the whole grid.",
)
@click.option(
    "--sweep",
    "sweeps",
    metavar="RECORD",
    type=click.Path(path_type=Path),
    multiple=True,
    help="A finished full sweep for figures and claims. Those under runs/ and results/ are found anyway.",
)
@options.runs("10; 200 for smoothing claims, 50 for their audit")
@options.seed
@own_code.options(own_code.combine)
@options.execution(*options.RUN_AND_SHOW, options.detail, options.resume)
def reproduce(what: str, load_code: own_code.CodeLoader, execution: Execution, **request: Any) -> None:
    """The papers' tables, figures or claims. `all` adds the audit and writes report.html.

    `beyond` judges their claims and proposals across the forty UCI sets. `independence` trains committees to err
    differently, on those sets and the digits. `selection` asks what the smoothing paper's wide search buys, in
    a few CPU hours. These three resume when run again.
    """
    from concurrent.futures import ThreadPoolExecutor

    from mlpbench.data.datasets.load import load_digits

    if what not in STUDIES and request["paper"] != "smoothing" and not request["datasets"]:
        # They unpack beside these imports and the smoothing paper. A fault shows when they are asked for again.
        ThreadPoolExecutor().submit(load_digits, "nist-1992")
    from mlpbench.cli.perform import perform
    from mlpbench.papers.request import Request

    code = load_code()
    if (code.rules or code.estimators) and what != "table1":
        raise click.UsageError("--rule and --estimator go with table1, or with `sweep`, `compare` and `suite`.")
    if code.combinations and what not in ("table1", "figures"):
        raise click.UsageError("--combine goes with table1 and figures, or with `compare` and `suite`.")
    if what in STUDIES:
        from mlpbench.experiments.registry import EXPERIMENTS

        kind: Any = EXPERIMENTS[what]
        study = kind.planned(request["datasets"], request["seed"])
        context = click.get_current_context()
        for name, option in FIXED_BY_THE_STUDY.items():
            if context.get_parameter_source(name) != ParameterSource.DEFAULT:
                options.warn(f"{option} does nothing for {what}, whose plan is fixed.")
        perform(study, execution)
        return
    if request["search"] == "full" and what in ("figures", "claims"):
        raise click.UsageError(f"--search full goes with table1 or all; {what} takes a finished sweep with --sweep.")
    resolved = Request(**request, code=code)
    experiment = getattr(resolved, what)()
    for sentence in resolved.idle_options(what):
        options.warn(sentence)
    perform(experiment, execution)


@click.command(short_help="What the unstated choices do to the numbers.")
@options.paper
@datasets
@protocol
@options.runs("50; 10 on the digits")
@options.seed
@options.execution()
def audit(execution: Execution, **request: Any) -> None:
    """What each choice that the papers leave unsaid does to the numbers."""
    from mlpbench.cli.perform import perform
    from mlpbench.papers.request import Request

    perform(Request(**request).audit(), execution)


@click.command(short_help="Time the trainers beside their peers.")
@click.option(
    "--rounds",
    type=click.IntRange(1, 1000),
    default=30,
    show_default=True,
    help="Timings of each trainer; the best counts.",
)
@options.execution(options.out, options.form, options.quiet)
def speed(rounds: int, execution: Execution) -> None:
    """Time the trainers on one core, beside each peer that is installed."""
    from mlpbench.cli.perform import perform
    from mlpbench.speed.experiment import Speed

    perform(Speed(rounds=rounds), execution)
