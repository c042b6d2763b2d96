"""Training the strong committee."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from mlpbench.arrays import FloatArray
from mlpbench.category_means import SLICES, CategoryMeans, class_targets, cross_fitted
from mlpbench.errors import RunError
from mlpbench.methods.auto.blending import best_sharpness, blend, sharpened
from mlpbench.methods.auto.committee import AutoCommittee, ViewNets
from mlpbench.methods.auto.dealing import Dealt, Given, deal
from mlpbench.methods.auto.members import Kind, KindNets, TrainingSet, train_kind
from mlpbench.methods.auto.released import deal_as_in_recipe_1
from mlpbench.methods.auto.views import View, fit_views
from mlpbench.seeds import Seed
from mlpbench.training.trial import Rows

Each: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]  # `map`, or a twin on threads

HEAVIEST_VISIT = 2.0  # a heavier row is visited several times, for one large step could throw a net


@dataclass(frozen=True)
class Recipe:
    """Tuned on the development half of the suite alone."""

    number: int = 2  # which records name
    kinds: tuple[Kind, ...] = (
        Kind("scaled", 0.04, 0.03),
        Kind("scaled", 0.01, 4.0),
        Kind("scaled", 0.03, 0.1, sparsity=0.7),
        Kind("scaled", 0.03, 0.1, swaps=0.15),
        Kind("ramps", 0.01, 4.0),
        Kind("ramps", 0.03, 0.05, sparsity=0.3, swaps=0.1, favours_relevant=True),
    )
    hidden: int = 64
    folds: int = 4
    visits: int = 50_000  # rows times epochs, within the limits below
    fewest_epochs: int = 32
    most_epochs: int = 120
    blends: bool = True  # or else a plain average
    calibrates: bool = True

    def epochs(self, rows: int) -> int:
        return int(np.clip(self.visits / rows, self.fewest_epochs, self.most_epochs))


RECIPE = Recipe()


@dataclass(frozen=True, eq=False)
class TrainedCommittee:
    committee: AutoCommittee
    out_of_fold: FloatArray  # [row, class]: from the nets that did not train on the row
    shares: dict[Kind, float]


def train_auto_committee(
    given: Given, classes: int, seed: Seed, recipe: Recipe = RECIPE, each: Each = map
) -> TrainedCommittee:
    slices = SLICES if given.numbered_inputs else recipe.folds
    dealt = (deal_as_in_recipe_1 if recipe.number == 1 else deal)(given, slices, seed.child("folds"))
    labels, weights = dealt.rows.labels, dealt.weights / dealt.weights.mean()
    means, inputs_by_fold = _with_category_means(given, dealt, classes, recipe.folds)
    members = _train_kinds(inputs_by_fold, dealt, classes, seed, recipe, each)

    shares = dict.fromkeys(members, 1 / len(members))
    if recipe.blends:
        chosen = blend([member.out_of_fold for member in members.values()], labels, weights)
        shares = {kind: share for kind, share in zip(members, chosen, strict=True) if share}
    blended = np.sum([share * members[kind].out_of_fold.astype(np.float64) for kind, share in shares.items()], axis=0)
    sharpness = best_sharpness(blended, labels, weights) if recipe.calibrates else 1.0
    committee = AutoCommittee(_by_view(members, shares), sharpness, means)
    return TrainedCommittee(committee, sharpened(blended, sharpness)[dealt.place_of], shares)


def _with_category_means(
    given: Given, dealt: Dealt, classes: int, folds: int
) -> tuple[CategoryMeans | None, list[FloatArray]]:
    """The means for new rows; and for each fold, inputs that know nothing of the classes of the rows that it holds."""
    x, inputs, fold_of = dealt.rows.x, given.numbered_inputs, dealt.slice_of % folds
    if not inputs:
        return None, [x] * (int(fold_of.max()) + 1)
    targets, copies = class_targets(dealt.rows.labels, classes), np.bincount(dealt.place_of)
    by_fold = [cross_fitted(x, inputs, targets, copies, dealt.slice_of, fold_of == fold) for fold in np.unique(fold_of)]
    return CategoryMeans.fit(x, inputs, targets, copies), by_fold


def _train_kinds(
    inputs_by_fold: list[FloatArray], dealt: Dealt, classes: int, seed: Seed, recipe: Recipe, each: Each
) -> dict[Kind, KindNets]:
    """Those that did not diverge."""
    weights = dealt.weights / dealt.weights.mean()
    repeats = np.ceil(weights / HEAVIEST_VISIT).astype(np.int64)
    views = fit_views(inputs_by_fold[0])
    members: dict[Kind, KindNets] = {}
    for name, view in views.items():
        seen = {key: Rows(view(x), dealt.rows.labels) for key, x in {id(x): x for x in inputs_by_fold}.items()}
        training_set = TrainingSet(
            view=view,
            rows_by_fold=[seen[id(x)] for x in inputs_by_fold],
            classes=classes,
            weights=weights / repeats,
            repeats=repeats,
            fold_of=dealt.slice_of % recipe.folds,
            hidden=recipe.hidden,
            epochs=recipe.epochs(len(weights)),
        )
        kinds = [kind for kind in recipe.kinds if name == (kind.view if kind.view in views else "scaled")]
        members |= dict(zip(kinds, each(partial(train_kind, training_set, seed), kinds), strict=True))
    members = {kind: member for kind, member in members.items() if np.isfinite(member.out_of_fold).all()}
    if not members:
        raise RunError("every member of the committee diverged")
    return members


def _by_view(members: dict[Kind, KindNets], shares: dict[Kind, float]) -> list[ViewNets]:
    kinds_of: dict[View, list[Kind]] = {}
    for kind in shares:
        kinds_of.setdefault(members[kind].view, []).append(kind)
    return [
        ViewNets(
            view,
            [net for kind in kinds for net in members[kind].nets],
            np.array([shares[kind] / len(members[kind].nets) for kind in kinds for _ in members[kind].nets]),
        )
        for view, kinds in kinds_of.items()
    ]
