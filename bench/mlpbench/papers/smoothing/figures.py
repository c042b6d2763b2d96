"""The numbers behind the smoothing paper's figures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from contourpy import contour_generator

from mlpbench.benchmark.splits import Splits, TableSetup
from mlpbench.core.arrays import Array, FloatArray
from mlpbench.core.records.record import Cell
from mlpbench.core.runner.task import Task
from mlpbench.core.stats.intervals import percent
from mlpbench.data.datasets.load import load_table
from mlpbench.data.datasets.mixture import bayes_log_odds
from mlpbench.methods.codes import targets_of
from mlpbench.methods.method import OneNet, Run
from mlpbench.methods.mlp import MLP
from mlpbench.methods.selection import select
from mlpbench.methods.smoothing.emphasized import MLP_ST, emphasis
from mlpbench.nets import backprop
from mlpbench.nets.compiling import compile_lanes
from mlpbench.papers.paper import Findings, RunPlan
from mlpbench.papers.smoothing.protocol import OPTIMA, RIPLEY_BAYES_ERROR, sweep_command, sweep_space

BORDERS_DRAWN = 10
PLANE_XS = np.linspace(-1.3, 1.1, 61)
PLANE_YS = np.linspace(-0.25, 1.25, 39)

# μ, α1 and α2. The paper draws λ for μ = 1 and α1 < α2 without giving the two.
ILLUSTRATION = (1.0, 0.1, 0.5)


@dataclass(frozen=True, eq=False)
class RipleyNet:
    """What the figures show of one trained net."""

    accuracy: float
    test_errors: FloatArray  # target minus output
    own_errors: FloatArray  # the same, against the targets that its method would give the test rows
    on_plane: FloatArray  # the output sum at `_plane_points`


def figures(plan: RunPlan[TableSetup]) -> Findings:
    cells: list[Cell] = []
    series = _emphasis_series(plan.setups) if plan.setups else {}
    for setup in plan.setups:
        if setup.dataset == "ripley":
            tasks = [Task(_ripley_run, (setup, plan.seed, run), 4) for run in range(plan.runs)]
            compile_lanes(1, plan.runner.say)
            runs = plan.runner.run("ripley: borders", tasks)
            cells += _ripley_cells(runs)
            series |= _ripley_series(runs)
    waiting = [
        f"The grid figures of {setup.dataset} wait for `{sweep_command(setup)}`."
        for setup in plan.setups
        if not plan.sweep_of(setup)
    ]
    rounded = {name: np.round(values, 4).tolist() for name, values in series.items()}
    return Findings(cells, series=rounded, notes={"figures": waiting})


def _emphasis_series(setups: Sequence[TableSetup]) -> dict[str, Array]:
    shapes = {"illustration": ILLUSTRATION}
    for setup in setups:
        setting = OPTIMA[setup.dataset].setting
        shapes[setup.dataset] = (setting.mu, setting.alpha1, setting.alpha2)
    errors = np.linspace(0, 2, 101)
    series: dict[str, Array] = {"emphasis/error": errors}
    for name, (mu, alpha1, alpha2) in shapes.items():
        series[f"emphasis/curve/{name}"] = emphasis(errors, mu, alpha1, alpha2)
        series[f"emphasis/shape/{name}"] = np.array([mu, alpha1, alpha2])
    return series


def _ripley_run(setup: TableSetup, seed: int, number: int) -> dict[str, RipleyNet]:
    split = Splits(load_table("ripley"), setup, seed).of_run(number)
    run = Run(split.trial, sweep_space("ripley", "published").for_setup(setup))
    test, nets = split.test, {}
    for method in (MLP, MLP_ST):
        winner = select(method, run)
        classifier, original = winner.predictor, targets_of(test.labels, 2)
        assert isinstance(classifier, OneNet)
        own = MLP_ST.targets(run, test, [winner.setting])[0] if method is MLP_ST else original
        outputs = backprop.outputs(classifier.net, test.x)
        nets[method.name] = RipleyNet(
            accuracy=test.percent_right(classifier.predict(test.x)),
            test_errors=(original - outputs)[:, 0],
            own_errors=(own - outputs)[:, 0],
            on_plane=backprop.logits(classifier.net, split.encode(_plane_points()))[:, 0],
        )
    return nets


def _ripley_cells(runs: list[dict[str, RipleyNet]]) -> list[Cell]:
    table = load_table("ripley")
    cells = [
        Cell.of("smoothing", "ripley", method, "accuracy", [run[method].accuracy for run in runs]) for method in runs[0]
    ]
    bayes_is_wrong = (bayes_log_odds(table.values[table.is_test]) > 0) != table.labels[table.is_test]
    bayes = Cell.of("smoothing", "ripley", "bayes", "error", [float(percent(bayes_is_wrong))])
    return [*cells, bayes.but(published=RIPLEY_BAYES_ERROR)]


def _ripley_series(runs: list[dict[str, RipleyNet]]) -> dict[str, Array]:
    table = load_table("ripley")
    assert table.is_test is not None
    series = {
        "ripley/training_rows": np.column_stack([table.values, table.labels])[~table.is_test],
        "ripley/test_labels": table.labels[table.is_test],
    }
    series |= _border("ripley/border/bayes/0", bayes_log_odds(_plane_points()))
    series["ripley/smoothed_error"] = runs[0][MLP_ST.name].own_errors
    for method, first in runs[0].items():
        series[f"ripley/test_error/{method}"] = first.test_errors
        for number, run in enumerate(runs[:BORDERS_DRAWN]):
            series |= _border(f"ripley/border/{method}/{number}", run[method].on_plane)
    return series


def _plane_points() -> FloatArray:
    return np.stack(np.meshgrid(PLANE_XS, PLANE_YS), axis=-1).reshape(-1, 2)


def _border(name: str, on_plane: FloatArray) -> dict[str, Array]:
    """The pieces of the line on which the values are zero."""
    contours = contour_generator(PLANE_XS, PLANE_YS, on_plane.reshape(len(PLANE_YS), -1), line_type="Separate")
    return {f"{name}/{piece}": np.asarray(line) for piece, line in enumerate(contours.lines(0.0))}
