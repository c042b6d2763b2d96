"""Training the strong committee. Folds choose each kind's length and weight, and all the rows train its members."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from mlpbench.auto_committee.arithmetic import portable_exp
from mlpbench.auto_committee.committee import NetGroup, StackedCommittee
from mlpbench.auto_committee.fold_data import MemberFit, Targets
from mlpbench.auto_committee.inner_folds import FoldAssignment, TrainingData, assign_member_folds
from mlpbench.auto_committee.log_scale import POWER, LogScale, has_long_tail
from mlpbench.auto_committee.member_trainer import ALL_ROWS, Job, MemberTrainer
from mlpbench.auto_committee.nets import TwoLayerNets
from mlpbench.auto_committee.recipe import RECENCY, SMALL, Kind, NetKind, Recipe, budget_share
from mlpbench.auto_committee.stacking import best_weights
from mlpbench.auto_committee.trees import Trees
from mlpbench.auto_committee.trend import fit_trend
from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.category_means import CategoryMeans, class_targets, cross_fitted
from mlpbench.core.errors import RunError
from mlpbench.core.seeds import Seed
from mlpbench.core.target_scale import NO_BOUNDS, TargetScale, bounds_of

# Does the jobs, perhaps on threads. They are about that share of all the work.
Each: TypeAlias = Callable[[Callable[[Job], MemberFit[Any]], Sequence[Job], float], Sequence[MemberFit[Any]]]
Fits: TypeAlias = dict[Kind, list[MemberFit[Any]]]
FIRST_FOLD_SHARE, OTHER_FOLDS_SHARE, REFITS_SHARE = 0.2, 0.45, 0.35


@dataclass(frozen=True, eq=False)
class TrainedCommittee:
    committee: StackedCommittee
    out_of_fold: FloatArray  # [row, class], or [row] numbers: from the members that did not train on the row
    shares: dict[Any, float]  # by kind


def in_turn(work: Callable[[Job], MemberFit[Any]], jobs: Sequence[Job], _share: float) -> list[MemberFit[Any]]:
    return list(map(work, jobs))


def train_auto_committee(
    data: TrainingData, classes: int, seed: Seed, recipe: Recipe, each: Each = in_turn, trend_share: float = 0
) -> TrainedCommittee:
    """Of a trend in time, that share goes on past the rows."""
    assignment = assign_member_folds(data, recipe.folds, seed.child("folds"))
    rows, fold_of = assignment.rows, assignment.slice_of % recipe.folds
    row_weights = assignment.weights / assignment.weights.mean()
    trend = None
    scale: TargetScale | LogScale | None = None
    if rows.y is None:
        targets, for_means = Targets.of_classes(rows.labels, classes, row_weights), class_targets(rows.labels, classes)
    else:
        is_long_tailed = has_long_tail(rows.y)
        y = rows.y
        if data.time_input is not None:
            trend = fit_trend(rows.x, y, row_weights, data.time_input, is_long_tailed, trend_share)
        if trend:
            y, row_weights = trend.removed(y, rows.x), row_weights * portable_exp(RECENCY * trend.way(rows.x))
            row_weights /= row_weights.mean()
        scale, targets, for_means = _number_targets(y, row_weights, is_long_tailed)
    means, inputs = _with_category_means(data, assignment, fold_of, for_means)
    columns = np.arange(rows.x.shape[1]) if data.column_of_input is None else data.column_of_input
    trainer = MemberTrainer(inputs, means.rearranged(columns) if means else columns, targets, fold_of, recipe, seed)

    scores, by_fold = _cross_validate(trainer, targets, fold_of, recipe, each)
    weights = _weights_of_kept_kinds(scores, targets, recipe)
    shares = {kind: weight / sum(weights.values()) for kind, weight in weights.items()}
    refits = recipe.refits * budget_share(len(rows))
    final = _refit(trainer, by_fold, shares, refits, each) if refits else by_fold
    members = [(kind, fit.member.times(weights[kind] / len(final[kind]))) for kind in weights for fit in final[kind]]
    trees = [member for _, member in members if isinstance(member, Trees)]
    out_of_fold = targets.answers(np.sum([weight * scores[kind] for kind, weight in weights.items()], axis=0))
    if isinstance(scale, LogScale):
        scale = scale.keeping_the_total(out_of_fold[:, 0], y, row_weights)
    committee = StackedCommittee(
        _net_groups(members, trainer),
        Trees.joined(trees) if trees else None,
        targets.outputs,
        means,
        scale,
        trend,
        is_never_negative=rows.y is not None and bool(rows.y.min() >= 0),
        bounds=NO_BOUNDS if data.rows.y is None else bounds_of(data.rows.y),
    )
    answers = committee.in_units(out_of_fold, rows.x) if scale else out_of_fold
    return TrainedCommittee(committee, answers[assignment.place_of], shares)


def _number_targets(
    y: FloatArray, weights: FloatArray, is_long_tailed: bool
) -> tuple[TargetScale | LogScale, Targets, FloatArray]:
    """The scale, what the members learn, and what the categories' means are taken of."""
    if not is_long_tailed:
        scale = TargetScale.of(y)
        targets = Targets.of_numbers(scale.standardised(y), weights)
        return scale, targets, targets.values
    log_scale = LogScale.of(y)
    targets = Targets.of_numbers(y / log_scale.unit, weights, POWER)
    roots = np.sqrt(np.sqrt(targets.values.astype(np.float64)))  # so that no one row rules its category
    return log_scale, targets, TargetScale.of(roots).standardised(roots)


def _with_category_means(
    data: TrainingData, assignment: FoldAssignment, fold_of: IntArray, targets: FloatArray
) -> tuple[CategoryMeans | None, list[FloatArray]]:
    """The means for new rows; and for each fold and then for all, inputs that hold no held row's target."""
    x, inputs, folds = assignment.rows.x, data.numbered_inputs, [*range(fold_of.max() + 1), ALL_ROWS]
    if not inputs:
        return None, [x] * len(folds)
    copies = assignment.weights * (len(assignment.place_of) / assignment.weights.sum())
    by_fold = [cross_fitted(x, inputs, targets, copies, assignment.slice_of, fold_of == fold) for fold in folds]
    return CategoryMeans.fit(x, inputs, targets, copies), by_fold


def _cross_validate(
    trainer: MemberTrainer, targets: Targets, fold_of: IntArray, recipe: Recipe, each: Each
) -> tuple[dict[Kind, FloatArray], Fits]:
    """By kind, every row's score and each fold's member. Unless the table is small, a poor kind ends after one fold."""
    scores: dict[Kind, FloatArray] = {kind: np.zeros(targets.values.shape) for kind in trainer.kinds}
    fits: Fits = {kind: [] for kind in scores}

    def train(folds: Sequence[int], share: float) -> None:
        jobs = [Job(kind, fold) for kind in scores for fold in folds]
        for job, member_fit in zip(jobs, each(trainer.train, jobs, share), strict=True):
            scores[job.kind][fold_of == job.fold] = member_fit.held_scores
            fits[job.kind].append(member_fit)

    train([0], FIRST_FOLD_SHARE)
    if len(fold_of) >= SMALL:
        first = {kind: its[fold_of == 0] for kind, its in scores.items()}
        scores = {kind: scores[kind] for kind in _weights_of_kept_kinds(first, targets.take(fold_of == 0), recipe)}
    train(range(1, fold_of.max() + 1), OTHER_FOLDS_SHARE)
    return scores, fits


def _refit(trainer: MemberTrainer, by_fold: Fits, shares: dict[Kind, float], members: float, each: Each) -> Fits:
    """About that many members on all the rows, for as long as their folds chose."""
    jobs = [
        Job(kind, ALL_ROWS, copy, tuple(fit.length for fit in by_fold[kind]))
        for kind, share in shares.items()
        for copy in range(max(1, round(members * share)))
    ]
    done = list(zip(jobs, each(trainer.train, jobs, REFITS_SHARE), strict=True))
    return {kind: [fit for job, fit in done if job.kind == kind] for kind in shares}


def _weights_of_kept_kinds(scores: dict[Kind, FloatArray], targets: Targets, recipe: Recipe) -> dict[Kind, float]:
    kinds = [kind for kind, its in scores.items() if np.isfinite(its).all()]
    if not kinds:
        raise RunError("every member of the committee diverged")
    if not recipe.blends:
        return dict.fromkeys(kinds, 1 / len(kinds))
    weights = best_weights(np.array([scores[kind] for kind in kinds]), targets)
    kept = [kind for kind, weight in zip(kinds, weights, strict=True) if weight >= recipe.least_share * weights.sum()]
    if kept != kinds:
        weights = best_weights(np.array([scores[kind] for kind in kept]), targets)
    return dict(zip(kept, weights.tolist(), strict=True))


def _net_groups(members: Sequence[tuple[Kind, Any]], trainer: MemberTrainer) -> list[NetGroup]:
    alike: dict[str, dict[tuple[int, ...], list[TwoLayerNets]]] = {}
    for kind, net in members:
        if isinstance(kind, NetKind):
            alike.setdefault(kind.view, {}).setdefault(net.second.shape, []).append(net)
    return [NetGroup(trainer.views[view], list(map(TwoLayerNets.joined, its.values()))) for view, its in alike.items()]
