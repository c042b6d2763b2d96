"""Six kinds of shallow net, each on four folds, with their probabilities blended."""

import numpy as np

from mlpbench.errors import RunError
from mlpbench.methods.auto.dealing import Dealt, Given
from mlpbench.methods.auto.released.blending import best_sharpness, blend
from mlpbench.methods.auto.released.committee import AutoCommittee, ViewNets
from mlpbench.methods.auto.released.dealing import deal_as_in_recipe_1
from mlpbench.methods.auto.released.members import Kind, KindNets, TrainingSet, train_kind
from mlpbench.methods.auto.released.views import fit_views
from mlpbench.methods.auto.views import View
from mlpbench.seeds import Seed
from mlpbench.training.trial import Rows

KINDS = (
    Kind("scaled", 0.04, 0.03),
    Kind("scaled", 0.01, 4.0),
    Kind("scaled", 0.03, 0.1, sparsity=0.7),
    Kind("scaled", 0.03, 0.1, swaps=0.15),
    Kind("ramps", 0.01, 4.0),
    Kind("ramps", 0.03, 0.05, sparsity=0.3, swaps=0.1, favours_relevant=True),
)
HIDDEN, FOLDS = 64, 4
HEAVIEST_VISIT = 2.0  # a heavier row is visited several times


def epochs_of(rows: int) -> int:
    return int(np.clip(50_000 / rows, 32, 120))


def train_released_committee(given: Given, classes: int, seed: Seed) -> AutoCommittee:
    dealt = deal_as_in_recipe_1(given, FOLDS, seed.child("folds"))
    labels, weights = dealt.rows.labels, dealt.weights / dealt.weights.mean()
    members = _train_kinds(dealt, classes, seed)
    chosen = blend([member.out_of_fold for member in members.values()], labels, weights)
    shares = {kind: share for kind, share in zip(members, chosen, strict=True) if share}
    blended = np.sum([share * members[kind].out_of_fold.astype(np.float64) for kind, share in shares.items()], axis=0)
    return AutoCommittee(_by_view(members, shares), best_sharpness(blended, labels, weights))


def _train_kinds(dealt: Dealt, classes: int, seed: Seed) -> dict[Kind, KindNets]:
    """Those that did not diverge."""
    weights = dealt.weights / dealt.weights.mean()
    repeats = np.ceil(weights / HEAVIEST_VISIT).astype(np.int64)
    views = fit_views(dealt.rows.x)
    members: dict[Kind, KindNets] = {}
    for name, view in views.items():
        training_set = TrainingSet(
            view=view,
            rows_by_fold=[Rows(view(dealt.rows.x), dealt.rows.labels)] * (int(dealt.slice_of.max()) + 1),
            classes=classes,
            weights=weights / repeats,
            repeats=repeats,
            fold_of=dealt.slice_of,
            hidden=HIDDEN,
            epochs=epochs_of(len(weights)),
        )
        kinds = [kind for kind in KINDS if name == (kind.view if kind.view in views else "scaled")]
        members |= {kind: train_kind(training_set, seed, kind) for kind in kinds}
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
