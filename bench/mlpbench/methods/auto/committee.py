"""Training the strong committee, and the fitted result."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.errors import RunError
from mlpbench.folds import deal_folds
from mlpbench.methods.auto.members import Kind, Lesson, Member, train_member
from mlpbench.methods.auto.views import View, fit_views
from mlpbench.methods.core.codes import MIN_PROBABILITY
from mlpbench.seeds import Seed
from mlpbench.training import softmax
from mlpbench.training.net import Net
from mlpbench.training.trial import Rows

PREDICTED_ROWS = 8192
BLEND_STEPS = 20
SMALLEST_SCORED = 1e-4  # so that one hopeless row cannot decide the blend
SHARPNESSES = np.linspace(0.7, 1.6, 19).round(2)
FEW_VALUES, OFTEN = 16, 3
HEAVIEST_VISIT = 2.0  # a heavier row is visited several times, for one large step could throw a net


@dataclass(frozen=True)
class Recipe:
    """Tuned on the development half of the suite alone."""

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
class Party:
    """The nets that share a view, each with its share of the vote."""

    view: View
    nets: Sequence[Net]
    shares: FloatArray


@dataclass(frozen=True, eq=False)
class AutoCommittee:
    parties: Sequence[Party]
    sharpness: float  # the power to which the blend is raised, to calibrate it

    def classify(self, x: FloatArray) -> IntArray:
        return np.asarray(self.probabilities(x).argmax(axis=1))

    def probabilities(self, x: FloatArray) -> FloatArray:
        blend = np.zeros((len(x), self.parties[0].nets[0].outputs))
        for first in range(0, len(x), PREDICTED_ROWS):
            chunk = slice(first, first + PREDICTED_ROWS)
            for party in self.parties:
                seen = party.view(x[chunk])
                for net, share in zip(party.nets, party.shares, strict=True):
                    blend[chunk] += share * softmax.probabilities(net, seen).astype(np.float64)
        return _sharpened(blend, self.sharpness)


@dataclass(frozen=True, eq=False)
class Trained:
    committee: AutoCommittee
    out_of_fold: FloatArray  # [row, class]: from the nets that did not train on the row
    shares: dict[Kind, float]


def train_auto_committee(
    rows: Rows,
    classes: int,
    seed: Seed,
    *,
    weights: FloatArray | None = None,
    groups: IntArray | None = None,
    recipe: Recipe = RECIPE,
    each: Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]] = map,
) -> Trained:
    """`weights` are above 0. `each` is `map`, or a twin of it on threads."""
    first_rows, place_of = distinct_rows(np.column_stack([rows.x, rows.labels.astype(np.float32)]))
    rows = rows.take(first_rows)  # so that a row is never judged by a net that learnt its twin
    weights = np.bincount(place_of, weights).astype(np.float64)
    fold_of = _folds(rows.labels, recipe.folds, seed.child("folds"), None if groups is None else groups[first_rows])
    if _repeats_by_nature(rows.x, weights):
        parts = weights.round().clip(1, recipe.folds).astype(np.int64)
        first_parts, whole_of = np.cumsum(parts) - parts, np.repeat(np.arange(len(rows)), parts)
        fold_of = (fold_of[whole_of] + np.arange(len(whole_of)) - first_parts[whole_of]) % recipe.folds
        rows, weights, place_of = rows.take(whole_of), (weights / parts)[whole_of], first_parts[place_of]
    weights /= weights.mean()
    repeats = np.ceil(weights / HEAVIEST_VISIT).astype(np.int64)

    views = fit_views(rows.x)
    view_of = {kind: kind.view if kind.view in views else "scaled" for kind in recipe.kinds}
    members: dict[Kind, Member] = {}
    for name, view in views.items():
        seen = Rows(view(rows.x), rows.labels)
        epochs = recipe.epochs(len(rows))
        lesson = Lesson(seen, view.sources, classes, weights / repeats, repeats, fold_of, recipe.hidden, epochs)
        kinds = [kind for kind in recipe.kinds if view_of[kind] == name]

        def train(kind: Kind, lesson: Lesson = lesson) -> Member:
            return train_member(kind, lesson, seed.child(*map(str, kind)))

        members |= dict(zip(kinds, each(train, kinds), strict=True))
    members = {kind: member for kind, member in members.items() if np.isfinite(member.out_of_fold).all()}
    if not members:
        raise RunError("every member of the committee diverged")

    shares = _blend(members, rows.labels, weights) if recipe.blends else dict.fromkeys(members, 1 / len(members))
    blend = np.sum([share * members[kind].out_of_fold.astype(np.float64) for kind, share in shares.items()], axis=0)
    sharpness = _calibrate(blend, rows.labels, weights) if recipe.calibrates else 1.0
    parties = []
    for name, view in views.items():
        votes = [
            (net, share / len(members[kind].nets))
            for kind, share in shares.items()
            if view_of[kind] == name
            for net in members[kind].nets
        ]
        if votes:
            parties.append(Party(view, [net for net, _ in votes], np.array([share for _, share in votes])))
    return Trained(AutoCommittee(parties, sharpness), _sharpened(blend, sharpness)[place_of], shares)


def distinct_rows(table: FloatArray) -> tuple[IntArray, IntArray]:
    """Where each distinct row first stands, and each row's place among them. Their order is that of their bytes."""
    as_bytes = np.ascontiguousarray(table + 0.0).view(f"V{table.shape[1] * table.itemsize}").ravel()
    _, first_rows, place_of = np.unique(as_bytes, return_index=True, return_inverse=True)
    return first_rows, place_of


def _repeats_by_nature(x: FloatArray, weights: FloatArray) -> bool:
    """Few-valued inputs whose patterns each occur often. New rows will be twins too, so each fold needs its share."""
    if any(len(np.unique(column)) > FEW_VALUES for column in x.T):
        return False
    return bool(weights.sum() >= OFTEN * len(distinct_rows(x)[0]))


def _folds(labels: IntArray, folds: int, seed: Seed, groups: IntArray | None) -> IntArray:
    if groups is not None and len(np.unique(groups)) < 2:
        groups = None
    return deal_folds(labels, min(folds, len(labels if groups is None else np.unique(groups))), seed, groups)


def _blend(members: dict[Kind, Member], labels: IntArray, weights: FloatArray) -> dict[Kind, float]:
    """Greedy selection with replacement (Caruana et al., 2004): each step adds the kind that lowers the loss most."""
    of_true_class = np.array([member.out_of_fold[np.arange(len(labels)), labels] for member in members.values()], float)
    picks, so_far = np.zeros(len(members), int), np.zeros(len(labels))
    for step in range(1, BLEND_STEPS + 1):
        best = int(_losses((so_far + of_true_class) / step, weights).argmin())
        picks[best] += 1
        so_far += of_true_class[best]
    return {kind: count / BLEND_STEPS for kind, count in zip(members, picks.tolist(), strict=True) if count}


def _calibrate(blend: FloatArray, labels: IntArray, weights: FloatArray) -> float:
    of_true_class = np.array([_sharpened(blend, power)[np.arange(len(labels)), labels] for power in SHARPNESSES])
    return float(SHARPNESSES[_losses(of_true_class, weights).argmin()])


def _losses(of_true_class: FloatArray, weights: FloatArray) -> FloatArray:
    """The log-loss of each candidate. Rounded, so that the last bits of a CPU's logarithm choose nothing."""
    return np.asarray(-(np.log(of_true_class.clip(SMALLEST_SCORED)) * weights).mean(axis=1).round(10))


def _sharpened(blend: FloatArray, power: float) -> FloatArray:
    odds = (blend**power).clip(MIN_PROBABILITY)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
