"""Trains one member of any kind, on a fold's rows or on all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.methods.auto.ramps import fit_view, kernel_inputs
from mlpbench.methods.auto.recipe import (
    Kind,
    NetKind,
    Recipe,
    TreeKind,
    batch_of,
    leaves_of,
    ramps_of,
    thrift,
)
from mlpbench.seeds import Seed
from mlpbench.training.boosting import Growth, Ranked, train_trees
from mlpbench.training.deep import LOOKS, Descent, train_deep
from mlpbench.training.lesson import Goal, Learnt, Lesson

ALL_ROWS = -1  # in place of a fold
MORE_TREES = 1.15  # all the rows bear that many times the trees that a fold's did
FEWEST_STEPS = 12 * LOOKS
MOST_INPUTS, ROW_SHARE = 32, 0.7  # that shape one tree
COARSENESS = {"sharp": 5, "blurred": 8}


@dataclass(frozen=True)
class Job:
    kind: Kind
    fold: int
    copy: int = 0
    lengths: tuple[int, ...] = ()  # those that its folds chose, for all the rows


class Workshop:
    """`inputs` has, for each fold and last for all the rows, what the members see. They differ in category means."""

    def __init__(
        self, inputs: Sequence[FloatArray], columns: IntArray, goal: Goal, fold_of: IntArray, recipe: Recipe, seed: Seed
    ) -> None:
        self._goal, self._fold_of, self._recipe, self._seed = goal, fold_of, recipe, seed
        self.kinds = recipe.kinds_for(len(fold_of))
        names = dict.fromkeys(kind.view for kind in self.kinds if isinstance(kind, NetKind))
        self.views = {name: fit_view(inputs[ALL_ROWS], ramps_of(name, int(columns.max()) + 1)) for name in names}
        seen = {
            key: {"ranks": Ranked.of(x)} | {name: kernel_inputs(view, x, columns) for name, view in self.views.items()}
            for key, x in {id(x): x for x in inputs}.items()
        }
        self._seen: list[dict[str, Any]] = [seen[id(x)] for x in inputs]

    def train(self, job: Job) -> Learnt[Any]:
        kind, is_held = job.kind, self._fold_of == job.fold
        seed = self._seed.child(*map(str, kind), job.fold, job.copy)
        if isinstance(kind, NetKind):
            lesson = Lesson(self._goal, is_held, round(np.mean(job.lengths)) if job.lengths else None)
            return train_deep(self._seen[job.fold][kind.view], lesson, self._descent(kind, lesson), seed)
        lesson = Lesson(self._goal, is_held, round(MORE_TREES * np.mean(job.lengths)) if job.lengths else None)
        return train_trees(self._seen[job.fold]["ranks"], lesson, self._growth(kind), seed)

    def _descent(self, kind: NetKind, lesson: Lesson) -> Descent:
        rows = len(self._fold_of)
        steps = self._recipe.epochs(rows) * int(lesson.repeats[~lesson.is_held].sum()) // batch_of(rows)
        return Descent(
            hidden=self._recipe.units(kind, rows),
            batch=batch_of(rows),
            steps=max(steps, FEWEST_STEPS),
            rate=kind.rate,
            decay=kind.decay,
            gain_decay=kind.sparsity,
            swaps=kind.swaps,
        )

    def _growth(self, kind: TreeKind) -> Growth:
        return Growth(
            trees=kind.trees,
            leaves=leaves_of(kind, len(self._fold_of)),
            rate=kind.rate,
            penalty=kind.penalty,
            least_curvature=kind.least_curvature,
            coarseness=COARSENESS[kind.view],
            is_sharp=kind.view == "sharp",
            input_share=kind.input_share,
            most_inputs=MOST_INPUTS,
            row_share=ROW_SHARE * thrift(len(self._fold_of)),
            jitter=kind.jitter,
        )
