"""Trains one member of any kind, on a fold's rows or on all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpbench.auto_committee.compiled_nets import CompiledNets
from mlpbench.auto_committee.fold_data import FoldData, MemberFit, Targets
from mlpbench.auto_committee.net_training import NetParams, fit_view, kernel_inputs, train_net
from mlpbench.auto_committee.recipe import Kind, NetKind, Recipe, TreeKind, batch_of, leaves_of, ramps_of
from mlpbench.auto_committee.tree_training import RankedInputs, TreeParams, train_trees
from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.seeds import Seed
from mlpbench.kernels.compiler.watching import watched
from mlpbench.kernels.minibatch.input_layer import Inputs
from mlpbench.nets.compiling import TWO_ROWS

ALL_ROWS = -1  # in place of a fold
MORE_TREES = 1.15  # all the rows bear that many times the trees that a fold's did
FEWEST_STEPS = 144
COARSENESS = {"sharp": 5, "blurred": 8}


@dataclass(frozen=True)
class Job:
    kind: Kind
    fold: int
    copy: int = 0
    lengths: tuple[int, ...] = ()  # those that its folds chose, for all the rows


class MemberTrainer:
    """`inputs` has, for each fold and last for all the rows, what the members see. They differ in category means."""

    def __init__(
        self,
        inputs: Sequence[FloatArray],
        columns: IntArray,
        targets: Targets,
        fold_of: IntArray,
        recipe: Recipe,
        seed: Seed,
    ) -> None:
        self._targets, self._fold_of, self._recipe, self._seed = targets, fold_of, recipe, seed
        self.kinds = recipe.kinds_for(len(fold_of))
        names = dict.fromkeys(kind.view for kind in self.kinds if isinstance(kind, NetKind))
        distinct = {key: _by_column(x) for key, x in {id(x): x for x in inputs}.items()}
        of_all_rows = distinct[id(inputs[ALL_ROWS])]
        self.views = {name: fit_view(of_all_rows, ramps_of(name, int(columns.max()) + 1)) for name in names}
        seen = {
            key: {"ranks": RankedInputs.of(x)}
            | {name: kernel_inputs(view, x, columns) for name, view in self.views.items()}
            for key, x in distinct.items()
        }
        self._seen: list[dict[str, Any]] = [seen[id(x)] for x in inputs]

    def train(self, job: Job) -> MemberFit[Any]:
        kind, is_held = job.kind, self._fold_of == job.fold
        seed = self._seed.child(*map(str, kind), job.fold, job.copy)
        if isinstance(kind, NetKind):
            fold_data = FoldData(self._targets, is_held, round(np.mean(job.lengths)) if job.lengths else None)
            return train_net(self._seen[job.fold][kind.view], fold_data, self._net_params(kind, fold_data), seed)
        fold_data = FoldData(self._targets, is_held, round(MORE_TREES * np.mean(job.lengths)) if job.lengths else None)
        return train_trees(self._seen[job.fold]["ranks"], fold_data, self._tree_params(kind), seed)

    def _net_params(self, kind: NetKind, fold_data: FoldData) -> NetParams:
        rows = len(self._fold_of)
        steps = self._recipe.epochs(rows) * int(fold_data.repeats[~fold_data.is_held].sum()) // batch_of(rows)
        return NetParams(
            hidden=self._recipe.units(kind, rows),
            batch=batch_of(rows),
            steps=max(steps, FEWEST_STEPS),
            rate=kind.rate,
            decay=kind.decay,
            gain_decay=kind.sparsity,
            swaps=kind.swaps,
            evaluations=self._recipe.evaluations,
        )

    def _tree_params(self, kind: TreeKind) -> TreeParams:
        return TreeParams(
            trees=kind.trees,
            leaves=leaves_of(kind, len(self._fold_of)),
            rate=kind.rate,
            penalty=kind.penalty,
            least_curvature=kind.least_curvature,
            coarseness=COARSENESS[kind.view],
            is_sharp=kind.view == "sharp",
            input_share=kind.input_share,
            row_share=self._recipe.row_share(len(self._fold_of)),
            jitter=kind.jitter,
        )


def _by_column(x: FloatArray) -> FloatArray:
    """As `np.asfortranarray`, but a few rows at a time, which stay in the cache."""
    turned = np.empty(x.shape, x.dtype, "F")
    for first in range(0, len(x), 256):
        turned[first : first + 256] = x[first : first + 256]
    return turned


def compile_members(say: Callable[[str], None]) -> None:
    x, zeros = TWO_ROWS.x, np.zeros(4, np.float32)
    fold_data = FoldData(Targets.of_classes(TWO_ROWS.labels, 2, np.ones(2)), TWO_ROWS.labels == 0)
    inputs = Inputs(x, x[:, :0].copy(), np.array([4], np.int32), zeros.astype(np.int32), zeros, zeros, 1.0)
    with watched("the strong committee's trainers", say):
        net = train_net(inputs, fold_data, NetParams(32, 16, 1, 0.1, 0, 0), Seed(0)).member
        member_fit = train_trees(RankedInputs.of(x), fold_data, TreeParams(1, 2, 0.1, 1, 1, 5, True, 1, 1, 0), Seed(0))
        member_fit.member.compiled_scores(x)
        CompiledNets(fit_view(x, 0), [net]).add_scores(x, np.zeros((2, 1)))
