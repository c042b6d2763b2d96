"""Training the strong committee. Folds choose each kind's length and weight, and all the rows train its members."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.category_means import SLICES, CategoryMeans, class_targets, cross_fitted
from mlpbench.errors import RunError
from mlpbench.methods.auto.blend import Blend, Viewers
from mlpbench.methods.auto.dealing import Dealt, Given, deal
from mlpbench.methods.auto.recipe import SMALL, Kind, NetKind, Recipe, thrift
from mlpbench.methods.auto.stacking import best_weights
from mlpbench.methods.auto.workshop import ALL_ROWS, Job, Workshop
from mlpbench.methods.core.predictor import Predictor
from mlpbench.seeds import Seed
from mlpbench.target_scale import TargetScale
from mlpbench.training.deep_nets import DeepNets
from mlpbench.training.lesson import Goal, Learnt
from mlpbench.training.trees import Trees

# Does the jobs, perhaps on threads. They are about that share of all the work.
Each: TypeAlias = Callable[[Callable[[Job], Learnt[Any]], Sequence[Job], float], Sequence[Learnt[Any]]]
FIRST_FOLD_SHARE, OTHER_FOLDS_SHARE, REFITS_SHARE = 0.2, 0.45, 0.35


@dataclass(frozen=True, eq=False)
class TrainedCommittee:
    committee: Predictor
    out_of_fold: FloatArray  # [row, class], or [row] amounts: from the members that did not train on the row
    shares: dict[Any, float]  # by kind


def in_turn(work: Callable[[Job], Learnt[Any]], jobs: Sequence[Job], _share: float) -> list[Learnt[Any]]:
    return list(map(work, jobs))


def train_auto_committee(
    given: Given, classes: int, seed: Seed, recipe: Recipe, each: Each = in_turn
) -> TrainedCommittee:
    dealt = deal(given, SLICES if given.numbered_inputs else recipe.folds, seed.child("folds"))
    rows, row_weights, fold_of = dealt.rows, dealt.weights / dealt.weights.mean(), dealt.slice_of % recipe.folds
    if rows.amounts is None:
        scale, goal = None, Goal.of_classes(rows.labels, classes, row_weights)
    else:
        scale = TargetScale.of(rows.amounts)
        goal = Goal.of_amounts(scale.standardised(rows.amounts), row_weights)
    means, inputs = _with_category_means(
        given, dealt, fold_of, goal.targets if scale else class_targets(rows.labels, classes)
    )
    columns = np.arange(rows.x.shape[1]) if given.column_of_input is None else given.column_of_input
    workshop = Workshop(inputs, means.rearranged(columns) if means else columns, goal, fold_of, recipe, seed)

    scores, lengths = _cross_validate(workshop, goal, fold_of, recipe, each)
    weights = _weights_of_the_worthy(scores, goal, recipe)
    shares = {kind: weight / sum(weights.values()) for kind, weight in weights.items()}
    copies = {kind: max(1, round(recipe.refits * thrift(len(rows)) * share)) for kind, share in shares.items()}
    jobs = [Job(kind, ALL_ROWS, copy, lengths[kind]) for kind in weights for copy in range(copies[kind])]
    members = [
        (job.kind, learnt.member.times(weights[job.kind] / copies[job.kind]))
        for job, learnt in zip(jobs, each(workshop.train, jobs, REFITS_SHARE), strict=True)
    ]
    trees = [member for _, member in members if isinstance(member, Trees)]
    committee = Blend(_viewers(members, workshop), Trees.joined(trees) if trees else None, goal.outputs, means, scale)
    answers = goal.answers(np.sum([weight * scores[kind] for kind, weight in weights.items()], axis=0))
    return TrainedCommittee(committee, (scale.in_units(answers[:, 0]) if scale else answers)[dealt.place_of], shares)


def _with_category_means(
    given: Given, dealt: Dealt, fold_of: IntArray, targets: FloatArray
) -> tuple[CategoryMeans | None, list[FloatArray]]:
    """The means for new rows; and for each fold and then for all, inputs that hold no held row's target."""
    x, inputs, folds = dealt.rows.x, given.numbered_inputs, [*range(fold_of.max() + 1), ALL_ROWS]
    if not inputs:
        return None, [x] * len(folds)
    copies = np.bincount(dealt.place_of)
    by_fold = [cross_fitted(x, inputs, targets, copies, dealt.slice_of, fold_of == fold) for fold in folds]
    return CategoryMeans.fit(x, inputs, targets, copies), by_fold


def _cross_validate(
    workshop: Workshop, goal: Goal, fold_of: IntArray, recipe: Recipe, each: Each
) -> tuple[dict[Kind, FloatArray], dict[Kind, tuple[int, ...]]]:
    """By kind, every row's score and each fold's length. Unless the table is small, a poor kind ends after one fold."""
    scores: dict[Kind, FloatArray] = {kind: np.zeros(goal.targets.shape) for kind in workshop.kinds}
    lengths: dict[Kind, tuple[int, ...]] = dict.fromkeys(scores, ())

    def train(folds: Sequence[int], share: float) -> None:
        jobs = [Job(kind, fold) for kind in scores for fold in folds]
        for job, learnt in zip(jobs, each(workshop.train, jobs, share), strict=True):
            scores[job.kind][fold_of == job.fold] = learnt.held_scores
            lengths[job.kind] += (learnt.length,)

    train([0], FIRST_FOLD_SHARE)
    if len(fold_of) >= SMALL:
        first = {kind: its[fold_of == 0] for kind, its in scores.items()}
        scores = {kind: scores[kind] for kind in _weights_of_the_worthy(first, goal.take(fold_of == 0), recipe)}
    train(range(1, fold_of.max() + 1), OTHER_FOLDS_SHARE)
    return scores, lengths


def _weights_of_the_worthy(scores: dict[Kind, FloatArray], goal: Goal, recipe: Recipe) -> dict[Kind, float]:
    kinds = [kind for kind, its in scores.items() if np.isfinite(its).all()]
    if not kinds:
        raise RunError("every member of the committee diverged")
    if not recipe.blends:
        return dict.fromkeys(kinds, 1 / len(kinds))
    weights = best_weights(np.array([scores[kind] for kind in kinds]), goal)
    worthy = [kind for kind, weight in zip(kinds, weights, strict=True) if weight >= recipe.least_share * weights.sum()]
    if worthy != kinds:
        weights = best_weights(np.array([scores[kind] for kind in worthy]), goal)
    return dict(zip(worthy, weights.tolist(), strict=True))


def _viewers(members: Sequence[tuple[Kind, Any]], workshop: Workshop) -> list[Viewers]:
    alike: dict[str, dict[tuple[int, ...], list[DeepNets]]] = {}
    for kind, net in members:
        if isinstance(kind, NetKind):
            alike.setdefault(kind.view, {}).setdefault(net.second.shape, []).append(net)
    return [Viewers(workshop.views[view], list(map(DeepNets.joined, its.values()))) for view, its in alike.items()]
