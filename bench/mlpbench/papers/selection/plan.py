"""The plan of `reproduce selection`: its data, controls, claims and margins. It was fixed before any result."""

from typing import NamedTuple

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.core.seeds import Seed
from mlpbench.methods.method import Method
from mlpbench.methods.smoothing.emphasized import auxiliary_error, emphasis, smoothed_target
from mlpbench.methods.smoothing.equal_budget import Reordered
from mlpbench.methods.smoothing.grid import Grid
from mlpbench.methods.smoothing.target_rules import RuleTraining, TargetRule
from mlpbench.methods.user_function import UserFunction

MOST_ROWS = 1000  # of a UCI set
PAPERS_RUNS, OTHER_RUNS = 10, 5
PATIENCE = 50
RULE_POINTS = 32  # for each pair of sizes and each output: 3,136 candidates on the full grid
ORDERS = 37  # for each size and output: 518 candidates
PUBLISHED_MU = 1.6

ACCURACY_MARGIN = 0.5  # points
SHARE_MARGIN = 10.0  # points of per cent


class Hypothesis(NamedTuple):
    """The dataset is the unit of evidence. Student's t decides, with Holm's correction over all of them."""

    key: str
    text: str
    rival: str = "mlp_st"
    ours: int | None = None  # the settings that each side selects from, drawn at random; None is all
    theirs: int | None = None


ACCURACY_HYPOTHESES = (
    Hypothesis("full-beats-mlp", "The full grid's winner beats the best MLP", "mlp"),
    Hypothesis("full-beats-128", "The full grid beats 128 of its settings", theirs=128),
    Hypothesis("beats-constant", "Emphasis beats a constant λ, 2,048 each", "constant", 2048, 2048),
    Hypothesis("beats-shuffled", "Emphasis beats a shuffled λ, 2,048 each", "shuffled", 2048, 2048),
    Hypothesis("beats-reordered", "Emphasis beats other orders, 512 each", "mlp_reordered", 512, 512),
)
# Their effect is a per cent, minus what chance would give.
MU_WINS = Hypothesis("published-mu-wins", f"A run selects μ = {PUBLISHED_MU} more than by chance")
MU_RECURS = Hypothesis("mu-recurs", "Two runs select one μ more than by chance")
HYPOTHESES = (*ACCURACY_HYPOTHESES, MU_WINS, MU_RECURS)

# Described, and not tested: in how many resamples of the runs a winner leads the best MLP by the published gain. The
# UCI sets take the mean of the three.
RESAMPLES = 200


def constant(target: FloatArray, auxiliary: FloatArray, kept: float) -> FloatArray:
    return smoothed_target(target, auxiliary, kept)


def shuffled(
    target: FloatArray, auxiliary: FloatArray, rng: np.random.Generator, mu: float, alpha1: float, alpha2: float
) -> FloatArray:
    """The paper's values of λ, each on another row than the one that earned it."""
    kept = emphasis(auxiliary_error(target, auxiliary), mu, alpha1, alpha2)
    return smoothed_target(target, auxiliary, kept[np.argsort(rng.bit_generator.random_raw(len(kept)), kind="stable")])


def controls(grid: Grid, points: int, orders: int) -> list[Method]:
    """They have many candidates, and no emphasis."""
    shapes = sorted({(one.mu, one.alpha1, one.alpha2) for one in grid.settings})
    drawn = [shapes[at] for at in sorted(Seed(0).child("shapes").permutation(len(shapes))[:points])]
    rules = (
        TargetRule(UserFunction.of(constant), [{"kept": step / points} for step in range(points)]),
        TargetRule(
            UserFunction.of(shuffled), [dict(zip(("mu", "alpha1", "alpha2"), one, strict=True)) for one in drawn]
        ),
    )
    return [*(RuleTraining(rule, rule.function.label, is_users=False) for rule in rules), Reordered(orders)]
