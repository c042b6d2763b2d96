"""`mlpbench sweep`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlpbench.cli import options, own_code
from mlpbench.cli.options import Execution
from mlpbench.core.errors import InputError
from mlpbench.core.wording import counted

if TYPE_CHECKING:
    from mlpbench.benchmark.splits import Protocol, TableSetup
    from mlpbench.core.runner.runner import Runner
    from mlpbench.data.source import FileSource
    from mlpbench.papers.smoothing.sweep import Sweep


axes = options.bundle(
    "grid_axes",
    options.given,
    click.option("--n-t", type=options.Listed(click.INT), help="Sizes of the auxiliary net, such as 4,8."),
    click.option("--n-st", type=options.Listed(click.INT), help="Sizes of MLP_ST."),
    click.option("--mu", type=options.Listed(click.FLOAT), help="Errors at which λ peaks."),
    click.option("--alpha1", type=options.Listed(click.FLOAT), help="Widths of λ below μ."),
    click.option("--alpha2", type=options.Listed(click.FLOAT), help="Widths of λ above μ."),
    click.option(
        "--activation", type=options.Listed(click.Choice(["linear", "tanh"])), help="Output units: linear,tanh."
    ),
)


@click.command(short_help="Train a whole grid, and select on validation rows.")
@click.option("--dataset", metavar="NAME|FILE", required=True, help="A dataset's name, or your own file.")
@click.option(
    "--grid", type=click.Choice(["full", "quick"]), default="full", show_default=True, help="83,006 or 128 settings."
)
@axes
@click.option("--protocol", type=click.Choice(["paper", "plain"]), help="[default: paper; plain for a file]")
@click.option("--dry-run", is_flag=True, help="Count the nets and estimate the time.")
@options.runs("10")
@options.seed
@own_code.options()
@options.schedule_with(options.Listed(options.RATE), "Replaces the protocol's rate. Several are a further axis.")
@options.execution(*options.RUN_AND_SHOW, options.resume)
@options.reading(options.test, options.group)
def sweep(
    *,
    dataset: str,
    grid: str,
    grid_axes: dict[str, Any],
    protocol: "Protocol | None",
    dry_run: bool,
    runs: int | None,
    seed: int,
    load_code: own_code.CodeLoader,
    schedule: dict[str, Any],
    execution: Execution,
    reading: dict[str, Any],
) -> None:
    """Train a whole grid of MLP_ST's settings, and of your own --rule's, and select on validation rows.

    Run again, it resumes. Your own code runs again too, unless you pass --resume.
    """
    from mlpbench.cli.perform import introduce, perform, start_runner
    from mlpbench.methods.smoothing.grid import GRIDS
    from mlpbench.papers.paper import SweepSpace
    from mlpbench.papers.smoothing.sweep import Sweep

    space = SweepSpace.around(replace(GRIDS[grid], **grid_axes))
    rates = sorted(set(schedule.pop("learning_rate", ())))
    if len(rates) == 1:
        schedule["learning_rate"] = rates.pop()
    setup, file = _data(dataset, protocol, reading)
    setup = setup.but(schedule=replace(setup.schedule, **schedule))
    experiment = Sweep(seed=seed, runs=runs or 10, setup=setup, space=space.but(learning_rates=rates), file=file)
    experiment = experiment.with_code(load_code())
    if file:
        introduce(file, execution)
    experiment.search()  # refuses what cannot be swept
    if dry_run and execution.out:
        options.warn("--out does nothing with --dry-run.")
    if dry_run:
        _describe(experiment, start_runner(execution, experiment), execution.form)
    else:
        perform(experiment, execution)


def _data(dataset: str, protocol: "Protocol | None", reading: dict[str, Any]) -> "tuple[TableSetup, FileSource | None]":
    from mlpbench.benchmark.splits import TableSetup
    from mlpbench.data.datasets.catalogue import is_known
    from mlpbench.data.datasets.collections import bundled_sets
    from mlpbench.data.source import FileSource
    from mlpbench.papers.smoothing.protocol import smoothing_setup

    is_in_a_suite = dataset.lower() in bundled_sets() and not Path(dataset).is_file()
    if is_known(dataset) and dataset.lower() not in bundled_sets():
        return smoothing_setup(_named(dataset, reading), protocol or "paper"), None
    if not is_in_a_suite and not Path(dataset).exists():
        raise InputError(f"{dataset} is neither a file nor a dataset; see `mlpbench datasets`, or give a path")
    if protocol == "paper":
        raise InputError("the paper protocol is calibrated for the papers' datasets; others take --protocol plain")
    if is_in_a_suite:
        return TableSetup(dataset=_named(dataset, reading)), None
    file = FileSource(path=dataset, **reading)
    return TableSetup(dataset=file.name), file


def _named(dataset: str, reading: dict[str, Any]) -> str:
    from mlpbench.data.source import named_source

    source = named_source(dataset, **reading)
    if source.task:
        raise InputError(f"`sweep` takes {source.name} with its own task; drop --task, or use `mlpbench compare`")
    return source.name


def _describe(experiment: "Sweep", runner: "Runner", form: str) -> None:
    from mlpbench.papers.smoothing.sweep import core_seconds

    search = experiment.search()
    settings = len(search.space.grid) * len(search.rates)
    nets = search.net_counts
    search.compile(runner.say)
    seconds = max(0.1, round(core_seconds(search) / runner.threads, 1))
    if form == "json":
        click.echo(json.dumps({"settings": settings, "runs": search.runs, "nets": nets, "estimated_seconds": seconds}))
        return
    others = ", ".join(f"{count:,} {method}" for method, count in nets.items() if method != "mlp_st")
    click.echo(f"{settings:,} settings × {search.runs} runs = {nets['mlp_st']:,} MLP_ST nets, plus {others}.")
    time = f"{seconds:.0f} s" if 1 <= seconds < 100 else f"{seconds} s" if seconds < 1 else f"{seconds / 60:,.0f} min"
    click.echo(f"Estimated time: about {time} on {counted(runner.threads, 'core')}.")
