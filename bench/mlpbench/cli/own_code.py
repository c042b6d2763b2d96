"""The options that bring a user's own code. They reach a command as one function that loads it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from mlpbench.cli.options import Decorator, Finite, bundle, warn
from mlpbench.core.errors import InputError

if TYPE_CHECKING:
    from mlpbench.benchmark.outside.code import OutsideCode

CodeLoader: TypeAlias = "Callable[[], OutsideCode]"

_import_option = partial(click.option, metavar="LABEL=MODULE:NAME", multiple=True)
_SHARED = (
    _import_option(
        "--estimator",
        "estimators",
        help="Any scikit-learn estimator, as a class or an instance. MODULE may be mine.py. Repeatable.",
    ),
    _import_option("--rule", "rules", help="A target rule, f(target, auxiliary, **parameters). Repeatable."),
    click.option(
        "--axis",
        "axes",
        metavar="LABEL.NAME=V1,V2",
        multiple=True,
        help="Values to try for a rule's parameter. With one rule, NAME=V1,V2 will do. Repeatable.",
    ),
    click.option(
        "--time-limit", metavar="SECONDS", type=Finite(0, min_open=True), help="For one fit of an --estimator."
    ),
)
combine = _import_option(
    "--combine", "combinations", help="A committee's rule, f(p), of probabilities [member, row, class]. Repeatable."
)
raw = click.option("--raw", metavar="LABEL", multiple=True, help="Give that estimator a DataFrame. Repeatable.")


def options(*more: Decorator) -> Decorator:
    """With those of `combine` and `raw` that the command has a use for."""
    return bundle("load_code", lambda **given: partial(_load, **given), *_SHARED, *more)


def _load(
    estimators: Sequence[str],
    rules: Sequence[str],
    axes: Sequence[str],
    time_limit: float | None,
    combinations: Sequence[str] = (),
    raw: Sequence[str] = (),
) -> "OutsideCode":
    from mlpbench.benchmark.outside.code import OutsideCode
    from mlpbench.benchmark.outside.importing import imported

    if time_limit and not estimators:
        warn("--time-limit does nothing without an --estimator.")
    if len(values := dict(map(_axis, axes))) < len(axes):
        raise InputError("an --axis is given twice; list all its values in one")
    return OutsideCode.of(
        [imported("--estimator", one) for one in estimators],
        [imported("--rule", one) for one in rules],
        [imported("--combine", one) for one in combinations],
        values,
        raw,
        time_limit,
    )


def _axis(specification: str) -> tuple[str, list[Any]]:
    """Its values are integers, floats, or else text."""
    name, _, listed = specification.partition("=")
    values = [value.strip() for value in listed.split(",")]
    if not name or not all(values):
        raise InputError(f"--axis {specification}: write NAME=V1,V2, such as T=1,2,4")
    for kind in (int, float):
        with suppress(ValueError):
            return name, list(map(kind, values))
    return name, values
