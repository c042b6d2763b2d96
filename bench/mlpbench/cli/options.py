"""Options that several commands share. Each group reaches its command as one object."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import click
from click.core import ParameterSource

from mlpbench.papers.registry import PAPER_NAMES

Command: TypeAlias = Callable[..., Any]
Decorator: TypeAlias = Callable[[Command], Command]

FORMATS = ("table", "markdown", "latex", "csv", "json", "html")
DELIMITER_WORDS = {"tab": "\t", "\\t": "\t", "whitespace": " ", "space": " "}


class Finite(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


class MetricChoice(click.Choice):  # type: ignore[type-arg]
    """It looks the names up only when asked, for the metrics import NumPy."""

    def __init__(self) -> None:
        self.case_sensitive = True

    @property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        from mlpbench.core.metrics import METRICS

        return tuple(METRICS)


class Listed(click.ParamType):  # type: ignore[type-arg]
    name = "list"

    def __init__(self, item: click.ParamType) -> None:  # type: ignore[type-arg]
        self.item = item

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple[Any, ...]:
        return tuple(self.item.convert(item.strip(), param, ctx) for item in value.split(","))


@dataclass(frozen=True)
class Execution:
    """How to run and show an experiment. None of it changes a number."""

    jobs: int | None = None
    scheduler: str | None = None
    quiet: bool = False
    out: Path | None = None
    form: str = "table"
    detail: bool = False
    fresh: bool = False
    resume: bool = False


def bundle(name: str, build: Callable[..., Any], *options: Decorator) -> Decorator:
    """Add the options, and pass `build` of their values as the one argument `name`."""

    def with_options(command: Command) -> Command:
        return functools.reduce(lambda decorated, option: option(decorated), reversed(options), command)

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_bundle(**values: Any) -> Any:
            bundled = build(**{key: values.pop(key) for key in keys})
            return command(**{name: bundled}, **values)

        return with_options(with_bundle)

    keys = [str(one.name) for one in click.command(name)(with_options(lambda: None)).params]
    return decorate


def warn(sentence: str) -> None:
    """Warnings show even when quiet."""
    click.echo(f"Warning: {sentence}", err=True)


def unless_default(name: str, value: str) -> str | None:
    """None where the user named nothing, so that the table's task can decide."""
    return None if click.get_current_context().get_parameter_source(name) == ParameterSource.DEFAULT else value


def given(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None and value != ()}


form = click.option("--format", "form", type=click.Choice(FORMATS), default="table", help="How to print the result.")
plain_form = click.option(
    "--format", "form", type=click.Choice(["table", "json"]), default="table", help="How to print the result."
)
detail = click.option("--detail", is_flag=True, help="Also print every cell, interval and setting.")
paper = click.option("--paper", type=click.Choice(PAPER_NAMES), help="Only this paper.")
quiet = click.option("--quiet", is_flag=True, help="No progress or notes on standard error.")
out = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the results. [default: under runs/]",
)
output = click.option(
    "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file, in UTF-8, and do not print."
)
jobs = click.option("--jobs", type=click.IntRange(1, 1024), help="Threads. [default: every core]")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask scheduler at tcp://HOST:PORT.")
seed = click.option(
    "--seed", type=click.IntRange(0, 2**63 - 1), default=0, show_default=True, help="Root of all randomness."
)


hidden = click.option("--hidden", type=Listed(click.IntRange(1, 4096)), help="Net sizes to try. [default: 4,8,16]")
test = click.option("--test", metavar="FILE", help="Fixed test rows, in a file with the same columns.")
group = click.option("--group", metavar="COLUMN", help="Rows that share this column stay on one side of every split.")
fresh = click.option("--fresh", is_flag=True, help="Reuse nothing of the folder's finished work.")
resume = click.option("--resume", is_flag=True, help="Also reuse finished work that ran your own code.")


def runs(default: str) -> Decorator:
    return click.option("--runs", type=click.IntRange(1, 10_000), help=f"Runs for each number. [default: {default}]")


RUN_AND_SHOW = (jobs, scheduler, out, fresh, form, quiet)


def execution(*options: Decorator) -> Decorator:
    return bundle("execution", Execution, *(options or RUN_AND_SHOW))


def schedule_with(rate_type: Any, rate_help: str) -> Decorator:
    return bundle(
        "schedule",
        given,
        click.option("--learning-rate", type=rate_type, help=rate_help),
        click.option("--max-epochs", type=click.IntRange(1, 10**6), help="[default: 800]"),
        click.option(
            "--patience", type=click.IntRange(1, 10**6), help="Stop after this many epochs without a new best."
        ),
    )


RATE = Finite(0, min_open=True)
schedule = schedule_with(RATE, "Replaces the protocol's rate.")


def _delimiter(_context: click.Context, _option: click.Parameter, value: str | None) -> str | None:
    value = DELIMITER_WORDS.get(value or "", value)
    if value is not None and (len(value) != 1 or value in '"\r\n'):
        raise click.BadParameter("give one character, `tab` or `whitespace`.")
    return value


_RELABEL = click.option("--relabel", metavar="OLD=NEW", multiple=True, help="Rename or merge a class. Repeatable.")
_TASK = click.option(
    "--task",
    type=click.Choice(["classification", "regression"]),
    help="[default: regression if the target looks continuous]",
)
_COLUMN_OPTIONS = (
    click.option(
        "--target", metavar="NAME_OR_INDEX", help="The column to predict, counted from 0. [default: the last]"
    ),
    click.option("--ignore", metavar="COLUMN", multiple=True, help="Leave a column out. Repeatable."),
    click.option("--text", metavar="COLUMN", multiple=True, help="Read a column as categories. Repeatable."),
    click.option("--keep", metavar="COLUMN", multiple=True, help="Use what looks like an identifier. Repeatable."),
    _RELABEL,
    _TASK,
    click.option("--drop-unlabelled", is_flag=True, default=None, help="Leave out rows whose target is missing."),
    click.option("--drop-classes-under", metavar="N", type=click.IntRange(1), help="Leave out classes of fewer rows."),
    click.option(
        "--keep-twins-together", is_flag=True, default=None, help="Keep identical rows on one side of every split."
    ),
    click.option("--split-twins", is_flag=True, default=None, help="Let repeated rows fall on both sides of a split."),
    click.option(
        "--time",
        metavar="COLUMN",
        help="Test on rows that are later by this column. [default: a date that the rows follow]",
    ),
    click.option("--no-time", is_flag=True, default=None, help="Draw test rows at random, whatever the dates."),
)
_LAYOUT_OPTIONS = (
    click.option("--encoding", metavar="NAME", help="The file's text encoding. [default: utf-8]"),
    click.option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    click.option("--delimiter", metavar="CHAR", callback=_delimiter, help="One character, `tab` or `whitespace`."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--day-first/--month-first", default=None, help="How to read a date such as 01/02/2024."),
    click.option("--skip-rows", type=click.IntRange(0), help="Lines to skip at the top."),
    click.option("--sheet", metavar="NAME", help="A workbook's sheet."),
    click.option("--missing", metavar="VALUE", multiple=True, help="One more marker of a missing cell. Repeatable."),
    click.option(
        "--not-missing", metavar="VALUE", multiple=True, help="A usual marker, such as NA, that is a value here."
    ),
)


def _read_options(day_first: bool | None, **values: Any) -> dict[str, Any]:
    return given(**values, date_order={True: "day-first", False: "month-first", None: None}[day_first])


# For a file whose columns' roles are known already.
layout = bundle("reading", _read_options, _RELABEL, _TASK, *_LAYOUT_OPTIONS)


def reading(*more: Decorator) -> Decorator:
    """How to read a file, with those of `test` and `group` that the command has a use for."""
    return bundle("reading", _read_options, *more, *_COLUMN_OPTIONS, *_LAYOUT_OPTIONS)
