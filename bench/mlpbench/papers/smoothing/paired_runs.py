"""The paired runs behind the smoothing paper's claims: every design's answers, row by row.

A design is a method held to one setting, or to a few that each run selects from. Some are MLP_ST with another λ.
Each other bell has the Gaussian's peak at μ, and falls to one half where the Gaussian does on either side.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from mlpbench.benchmark.splits import Splits, TableSetup
from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.records.record import Ranked, SweepSummary
from mlpbench.core.runner.task import Task
from mlpbench.core.seeds import Seed
from mlpbench.core.stats.verdicts import Assertion, Beats, Within
from mlpbench.data.datasets import mixture
from mlpbench.data.datasets.load import load_table
from mlpbench.methods.codes import targets_of
from mlpbench.methods.method import Fitted, Method, OneNet, Run, SearchSpace
from mlpbench.methods.mlp import MLP, Size, shared_mlp, train_mlp
from mlpbench.methods.selection import rank, train_candidates
from mlpbench.methods.smoothing.continued import MLP_CONTINUED
from mlpbench.methods.smoothing.edr import EDR, Repetition
from mlpbench.methods.smoothing.emphasized import MLP_ST, TargetSmoothing, Values, emphasis
from mlpbench.methods.smoothing.grid import GRIDS, Setting, Start
from mlpbench.nets import backprop
from mlpbench.nets.compiling import compile_lanes
from mlpbench.papers.paper import RunPlan
from mlpbench.papers.smoothing.protocol import OPTIMA, RIPLEY_OMNISCIENT
from mlpbench.papers.smoothing.search import Design

MIXTURE_POINTS = 100_000
TRIES = 16
SMALL_ERROR = 0.1  # a squared error of 0.01
PARAMETERS = ("n_t", "n_st", "mu", "alpha1", "alpha2")
SIDES = {"lower": -1, "higher": 1}


def _half_widths_from_peak(error: FloatArray, mu: Values, alpha1: Values, alpha2: Values) -> FloatArray:
    distance = np.abs(error) - mu
    half_width = np.sqrt(np.log(2) * np.where(distance <= 0, alpha1, alpha2))
    return np.asarray(np.abs(distance) / half_width)


class TriangularSmoothing(TargetSmoothing):
    name = "triangle"

    def emphasis(self, error: FloatArray, mu: Values, alpha1: Values, alpha2: Values) -> FloatArray:
        return np.asarray(np.maximum(0, 1 - _half_widths_from_peak(error, mu, alpha1, alpha2) / 2))


class CauchySmoothing(TargetSmoothing):
    name = "cauchy"

    def emphasis(self, error: FloatArray, mu: Values, alpha1: Values, alpha2: Values) -> FloatArray:
        return 1 / (1 + _half_widths_from_peak(error, mu, alpha1, alpha2) ** 2)


OTHER_BELLS = (TriangularSmoothing(), CauchySmoothing())


# Ranges of the auxiliary net's |e|, which is 1 on its border. The paper draws no lines, so these are ours.
ROWS = {"easy": (0.0, 0.5), "border": (0.5, 1.5), "wrong": (1.0, np.inf), "far_wrong": (1.5, np.inf)}


class Overruled(TargetSmoothing):
    """MLP_ST with one λ for some rows. At 0 they follow the auxiliary net, and at 1 they keep their target."""

    def __init__(self, rows: str, kept: int) -> None:
        self.name = f"mlp_st_{rows}_rows_at_{kept}"
        self.low, self.high = ROWS[rows]
        self.kept = kept

    def emphasis(self, error: FloatArray, mu: Values, alpha1: Values, alpha2: Values) -> FloatArray:
        is_overruled = (self.low <= np.abs(error)) & (np.abs(error) < self.high)
        return np.where(is_overruled, self.kept, emphasis(error, mu, alpha1, alpha2))


class Rival(NamedTuple):
    """What the published MLP_ST is set against."""

    method: Overruled
    words: str = ""
    assertion: Callable[[float], Assertion] = Beats


class RowReading(NamedTuple):
    key: str
    text: str
    rivals: tuple[Rival, ...]


ROW_READINGS = {
    "ripley": RowReading("wrong-rows-matter", "Rows with large errors help", (Rival(Overruled("far_wrong", 0)),)),
    "ionosphere": RowReading(
        "border-rows-matter", "Rows near the border are essential", (Rival(Overruled("border", 0)),)
    ),
    "tictactoe": RowReading(
        "easy-rows-matter-less",
        "Only the easy rows need less attention",
        (
            Rival(Overruled("easy", 1), "less for easy rows helps"),
            Rival(Overruled("wrong", 1), "wrong rows can keep all", Within.around_zero),
        ),
    ),
}


class Restart(NamedTuple):
    n: int
    restart: int


class Restarts(Method):
    name = "restarts"
    about = "The MLP from other initial weights."

    def settings(self, space: SearchSpace) -> list[Restart]:
        return [Restart(n, restart) for n in space.sizes for restart in range(TRIES)]

    def fit(self, run: Run, settings: Sequence[Restart]) -> Fitted:
        fits = [
            train_mlp(run.trial, n, run.space.output, restart=restart) if restart else shared_mlp(run, n)
            for n, restart in settings
        ]
        return Fitted.of_nets(fits)


RESTARTS = Restarts()


@dataclass(frozen=True, eq=False)
class Answers:
    """One design in one run. Answers are packed, one bit a row."""

    on_test: Array
    on_mixture: Array
    has_small_error: Array  # on the test rows
    is_near_own_target: Array  # the same, against the targets that the design's rule would give those rows
    best_epoch: int
    validation_accuracy: float
    validation_error: float


@cache
def mixture_sample(seed: int) -> tuple[FloatArray, IntArray]:
    return mixture.draw(MIXTURE_POINTS, Seed(seed).child("mixture"))


def paired_runs(setup: TableSetup, plan: RunPlan[TableSetup]) -> dict[str, list[Answers]]:
    """By design. `edr` is the R that does best on validation rows over all runs."""
    designs = _fixed_designs(setup, plan.sweep_of(setup))
    tasks = [Task(_run, (setup, designs, plan.seed, run), len(designs) + 4 * TRIES) for run in range(plan.runs)]
    compile_lanes(1, plan.runner.say)
    results = plan.runner.run(f"{setup.dataset}: claims, {setup.protocol}", tasks)
    answers = {name: [result[name] for result in results] for name in results[0]}
    edrs = [answers.pop(f"edr {r}") for r in setup.edr_r]
    accuracies = np.array([[one.validation_accuracy for one in runs] for runs in edrs])
    errors = np.array([[one.validation_error for one in runs] for runs in edrs])
    ranking = rank([(r,) for r in setup.edr_r], accuracies, errors, setup.schedule.learning_rate)
    return answers | {"edr": edrs[ranking.winner]}


def _fixed_designs(setup: TableSetup, sweep: SweepSummary | None) -> dict[str, Design]:
    optimum = OPTIMA[setup.dataset]
    designs = {
        "mlp": _mlp(optimum.mlp_size),
        "mlp_start": _mlp(optimum.setting.n_st),
        "mlp_st": Design(MLP_ST, [optimum.setting]),
        "mlp_continued": _continued(optimum.setting),
        "mlp_best_of_16": Design(RESTARTS, RESTARTS.settings(SearchSpace(sizes=(optimum.mlp_size,)))),
    }
    designs |= {f"edr {r}": Design(EDR, [Repetition(optimum.edr_size, r)]) for r in setup.edr_r}
    for rival in ROW_READINGS[setup.dataset].rivals:
        designs[rival.method.name] = Design(rival.method, [optimum.setting])
    if sweep:
        winner = _setting_of(sweep.top[0])
        designs["mlp_selected"] = _mlp(sweep.mlp_size)
        designs["mlp_st_selected"] = Design(MLP_ST, [winner])
        designs["mlp_continued_selected"] = _continued(winner)  # of the winner's size and output, not the best
        designs["mlp_st_omniscient"] = Design(MLP_ST, [_setting_of(sweep.omniscient)])
    if sweep and sweep.continued:
        designs["mlp_continued_best"] = Design(
            MLP_CONTINUED, [Start._make(sweep.continued[axis] for axis in Start._fields)]
        )
    if setup.dataset == "ripley":
        designs |= _neighbours(optimum.mlp_size, optimum.setting)
        designs["mlp_st_published_omniscient"] = Design(MLP_ST, [RIPLEY_OMNISCIENT])
    return designs


def _mlp(n: int) -> Design:
    return Design(MLP, [Size(n)])


def _continued(like: Setting) -> Design:
    return Design(MLP_CONTINUED, [Start(like.n_st, like.activation)])


def _setting_of(ranked: Ranked) -> Setting:
    return Setting._make(ranked.params[axis] for axis in Setting._fields)


def _neighbours(mlp_size: int, setting: Setting) -> dict[str, Design]:
    """Each parameter moved one step along the paper's grid."""
    grid, designs = GRIDS["full"], {}
    for side, step in SIDES.items():
        designs[f"mlp_{side}_n"] = _mlp(grid.sizes[grid.sizes.index(mlp_size) + step])
        for parameter in PARAMETERS:
            axis = getattr(grid, parameter)
            neighbour = axis[axis.index(getattr(setting, parameter)) + step]
            designs[f"mlp_st_{side}_{parameter}"] = Design(MLP_ST, [setting._replace(**{parameter: neighbour})])
    return designs


@cache
def _all_shapes(like: Setting) -> list[Setting]:
    """The setting's sizes and output, with every shape of λ in the paper's grid."""
    return replace(GRIDS["full"], n_t=(like.n_t,), n_st=(like.n_st,), activation=(like.activation,)).settings


def _run(setup: TableSetup, designs: dict[str, Design], seed: int, number: int) -> dict[str, Answers]:
    split = Splits(load_table(setup.dataset), setup, seed).of_run(number)
    run = Run(split.trial, SearchSpace(output=setup.output))
    shapes = _all_shapes(OPTIMA[setup.dataset].setting)
    drawn = [shapes[index] for index in run.trial.seed.child("shapes").permutation(len(shapes))[:TRIES]]
    designs = designs | {"mlp_st_best_of_16": Design(MLP_ST, drawn)}
    designs |= {f"mlp_st_best_of_16_{bell.name}": Design(bell, drawn) for bell in OTHER_BELLS}

    # All of a method's settings train together, so that they fill the lanes.
    wanted: dict[str, Design] = {}
    for method, settings in designs.values():
        so_far = wanted.get(method.name, Design(method, [])).settings
        wanted[method.name] = Design(method, [*so_far, *(one for one in settings if one not in so_far)])
    candidates = {name: train_candidates(method, run, settings) for name, (method, settings) in wanted.items()}

    validation = run.trial.validation
    points = split.encode(mixture_sample(seed)[0]) if setup.dataset == "ripley" else split.test.x[:0]
    answers = {}
    for name, (method, settings) in designs.items():
        winner = candidates[method.name].winner(among=settings)
        assert isinstance(winner.predictor, OneNet)
        predict = winner.predictor.predict
        outputs = backprop.outputs(winner.predictor.net, split.test.x)
        errors = (targets_of(split.test.labels, 2) - outputs)[:, 0]
        own_errors = (MLP_ST.targets(run, split.test, settings)[0] - outputs)[:, 0] if name == "mlp_st" else errors
        answers[name] = Answers(
            on_test=np.packbits(predict(split.test.x)),
            on_mixture=np.packbits(predict(points)),
            has_small_error=np.packbits(np.abs(errors) < SMALL_ERROR),
            is_near_own_target=np.packbits(np.abs(own_errors) < SMALL_ERROR),
            best_epoch=winner.best_epoch,
            validation_accuracy=validation.percent_right(predict(validation.x)),
            validation_error=winner.validation_error,
        )
    return answers
