"""The kinds of member, and how long they train.

These numbers were tuned on the suites' development halves, on made-up tables, and on 24 real tables in time order.
Other sets shaped the design around them; docs/benchmarks.md names those.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from mlpbench.core.metrics import CLASSIFICATION, REGRESSION

# Records name it. Once a recipe is released, a change to its numbers needs the next.
RECIPE_VERSION = 4

SMALL = 1500  # rows: below this, members are cheap and noisy, so more kinds take part
LARGE = 20_000  # past this, fewer visits to each row will do
LONG = 100_000  # past this, the quick committee follows LONG_RECIPES
WIDE = 64  # columns: past this, a tree sees few of them, so it takes many trees
ROW_SHARE = 0.7
MOST_RAMPS = 1024  # over all columns. Each step goes through every ramp's weights, which must stay in the cache

# For rows in time order.
BLOCKS_IN_A_FOLD = 8  # neighbours are near copies, so folds are made of blocks; but each fold needs recent rows
RECENCY = 2.0  # in regression, the log of how much more the last row counts than the first


class NetKind(NamedTuple):
    view: str  # "scaled", or with "ramps", or with "fine" ones
    rate: float
    decay: float
    sparsity: float  # the decay of the columns' gains
    swaps: float = 0.0
    is_wide: bool = False  # with twice the units, unless the table is small
    only_if_small: bool = False


class TreeKind(NamedTuple):
    view: str  # "sharp" seeks the exact threshold, and "blurred" takes one of a few random ones
    rate: float
    trees: int  # at most
    leaves: int  # at most
    penalty: float
    least_curvature: float
    input_share: float
    jitter: float
    only_if_small: bool = False


Kind: TypeAlias = NetKind | TreeKind


@dataclass(frozen=True)
class Recipe:
    kinds: tuple[Kind, ...]
    visits: int  # rows times epochs, within the limits below
    fewest_epochs: int
    most_epochs: int
    hidden: int = 32
    folds: int = 4
    evaluations: int = 12  # of a net, on its held-out rows
    refits: int = 6  # about how many members the kinds share; each has one at least. With 0, the folds' own stay
    least_share: float = 0.04  # a kind that earns less is dropped
    blends: bool = True  # or else the kinds count alike

    def row_share(self, rows: int) -> float:
        """Of those that a tree may learn from, the share that shapes it. All have their say in its values."""
        return ROW_SHARE * budget_share(rows) * (1 if self.refits else min(1, LONG / rows))

    def kinds_for(self, rows: int) -> list[Kind]:
        return [kind for kind in self.kinds if rows < SMALL or not kind.only_if_small]

    def units(self, kind: NetKind, rows: int) -> int:
        return 2 * self.hidden if kind.is_wide and rows >= SMALL else self.hidden

    def epochs(self, rows: int) -> int:
        return int(budget_share(rows) * np.clip(self.visits / rows, self.fewest_epochs, self.most_epochs))


RECIPES = {
    CLASSIFICATION: Recipe(
        kinds=(
            NetKind("fine", 0.04, 0.1, 0.1, swaps=0.1),
            NetKind("fine", 0.03, 0.15, 0.1, is_wide=True),
            NetKind("scaled", 0.03, 0.05, 0.05, is_wide=True),
            NetKind("scaled", 0.01, 0.5, 0.1, only_if_small=True),
            NetKind("scaled", 0.02, 0.1, 0.1, swaps=0.15, only_if_small=True),
            NetKind("ramps", 0.03, 0.5, 0.5, swaps=0.1, only_if_small=True),
            TreeKind("sharp", 0.08, 500, 8, 1.0, 0.05, 0.6, 0.4),
            TreeKind("sharp", 0.08, 300, 40, 1.0, 0.1, 0.6, 0.3),
        ),
        visits=150_000,
        fewest_epochs=20,
        most_epochs=64,
    ),
    REGRESSION: Recipe(
        kinds=(
            NetKind("fine", 0.03, 0.03, 0.03, is_wide=True),
            NetKind("ramps", 0.02, 0.2, 0.3),
            NetKind("ramps", 0.03, 0.1, 0.1, only_if_small=True),
            NetKind("scaled", 0.03, 0.03, 0.03),
            NetKind("scaled", 0.01, 1.5, 0.3, only_if_small=True),
            TreeKind("sharp", 0.12, 800, 6, 1.0, 1.0, 1.0, 0.3),
            TreeKind("sharp", 0.08, 250, 128, 1.0, 1.0, 0.7, 0.5),
            TreeKind("blurred", 0.08, 500, 12, 3.0, 1.0, 1.0, 0.9, only_if_small=True),
        ),
        visits=250_000,
        fewest_epochs=32,
        most_epochs=120,
    ),
}


def _with_trees(recipe: Recipe, trees: TreeKind) -> Recipe:
    return replace(recipe, kinds=(recipe.kinds[0], trees))


# For about the time of default LightGBM, which is far shorter in regression.
QUICK_RECIPES = {
    CLASSIFICATION: Recipe(
        kinds=(NetKind("ramps", 0.04, 0.1, 0.1), TreeKind("sharp", 0.15, 150, 12, 1.0, 0.05, 0.6, 0.4)),
        visits=100_000,
        fewest_epochs=10,
        most_epochs=44,
        folds=2,
        evaluations=6,
        refits=1,
    ),
    REGRESSION: Recipe(
        kinds=(NetKind("fine", 0.05, 0.1, 0.2), TreeKind("sharp", 0.2, 32, 64, 1.0, 1.0, 0.7, 0.5)),
        visits=150_000,
        fewest_epochs=14,
        most_epochs=70,
        folds=2,
        evaluations=4,
        refits=1,
    ),
}

# Each tree is shaped for one output. Two classes have only one, so few trees do, unless the table is small or wide.
TWO_CLASS_RECIPE = _with_trees(QUICK_RECIPES[CLASSIFICATION], TreeKind("sharp", 0.3, 48, 12, 2.0, 0.05, 0.6, 0.4))

# On so many rows the mean of the two folds' members does nearly as well as a new one, and trees bear longer steps.
LONG_RECIPES = {
    task: replace(_with_trees(QUICK_RECIPES[task], trees), evaluations=2, refits=0)
    for task, trees in (
        (CLASSIFICATION, TreeKind("sharp", 0.3, 80, 20, 1.0, 0.05, 0.6, 0.4)),
        (REGRESSION, TreeKind("sharp", 0.25, 48, 64, 1.0, 1.0, 0.7, 0.5)),
    )
}

# Only the quick trees, since a table in time order needs several backtests for each fit.
BACKTEST_RECIPE = replace(QUICK_RECIPES[REGRESSION], kinds=QUICK_RECIPES[REGRESSION].kinds[1:])


def name_of(kind: Kind) -> str:
    """No two kinds of one recipe have the same."""
    if isinstance(kind, TreeKind):
        return f"trees of up to {kind.leaves} leaves" + ", on random thresholds" * (kind.view == "blurred")
    view = {"scaled": "scaled numbers", "ramps": "ramps", "fine": "fine ramps"}[kind.view]
    return f"{'wide ' * kind.is_wide}nets on {view}{' with noise' * bool(kind.swaps)}, weight decay {kind.decay:g}"


def budget_share(rows: int) -> float:
    """The share of the epochs, of the rows that shape a tree, and of the final members that a table gets."""
    return float(np.clip(np.sqrt(LARGE / rows), 0.45, 1))


def ramps_of(view: str, columns: int) -> int:
    """For each column of numbers."""
    wanted = {"scaled": 0, "ramps": 10, "fine": int(np.clip(400 // columns, 12, 64))}[view]
    return min(wanted, MOST_RAMPS // columns)


def batch_of(rows: int) -> int:
    return 32 if rows < SMALL else 64 if rows < 4000 else 128


def leaves_of(kind: TreeKind, rows: int) -> int:
    return min(kind.leaves, max(16, rows // 60))
