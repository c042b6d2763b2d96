"""Grow one sum of trees, and stop it on its held-out rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from mlpbench.auto_committee.arithmetic import as_weights
from mlpbench.auto_committee.fold_data import EarlyStopping, FoldData, MemberFit
from mlpbench.auto_committee.trees import MOST_DEPTH, Trees
from mlpbench.core.arrays import Array, BoolArray, FloatArray, IntArray
from mlpbench.core.seeds import Seed
from mlpbench.kernels.simd.vector import vectors_for, zeros
from mlpbench.kernels.trees import boosting
from mlpbench.kernels.trees.splitting import MOST_INPUTS, RANKS, Rules, search_sorted
from mlpbench.nets.orders import WORK_PER_CALL

TREES_PER_EVALUATION = 16
PATIENCE = 3  # evaluations without a gain of…
LEAST_GAIN = 2e-4  # …this share of the loss
ROWS_AT_ONCE = 2048
WORK_PER_CELL = 100  # in multiply-adds of a net, for one row and input of a tree


@dataclass(frozen=True)
class TreeParams:
    trees: int  # at most
    leaves: int
    rate: float
    penalty: float
    least_curvature: float
    coarseness: int
    is_sharp: bool
    input_share: float
    row_share: float
    jitter: float


@dataclass(frozen=True, eq=False)
class RankedInputs:
    """Inputs as trees see them."""

    ranks: Array  # [input, row] of uint16
    commonest: IntArray  # [input]: a rank
    is_flag: BoolArray  # [input]: whether it has only two ranks
    thresholds: FloatArray  # [input, rank + 1]: a value that parts the rows up to that rank from the others

    @classmethod
    def of(cls, x: FloatArray) -> "RankedInputs":
        ranks, thresholds = np.empty(x.T.shape, np.uint16), np.empty((x.shape[1], RANKS + 1), np.float32)
        commonest, is_flag = np.empty(x.shape[1], np.int64), np.empty(x.shape[1], bool)
        for number, column in enumerate(x.T):
            ordered = np.sort(column)
            ends = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1, len(x))  # of each run of one value
            starts = np.append(0, ends[:-1])
            of_runs = (starts + ends) * RANKS // (2 * len(x))
            lasts = np.flatnonzero(of_runs[1:] != of_runs[:-1])  # the runs that end a rank
            below, above = ordered[starts[lasts]], ordered[ends[lasts]]
            middles = below / 2 + above / 2
            edges, used = np.where(middles < above, middles, below), np.append(of_runs[lasts], of_runs[-1])
            used.astype(np.uint16).take(bins_of(edges, column), out=ranks[number], mode="clip")  # "clip" spares a copy
            spans = np.diff(used, prepend=-1, append=RANKS)
            thresholds[number] = np.concatenate([[-np.inf], edges, [np.inf]]).repeat(spans)
            commonest[number], is_flag[number] = np.bincount(of_runs, ends - starts).argmax(), len(used) == 2
        return cls(ranks, commonest, is_flag, thresholds)


def bins_of(edges: FloatArray, values: FloatArray) -> IntArray:
    """As `np.searchsorted`, in float32."""
    edges, values = (np.require(one, np.float32, ["C", "W"]) for one in (edges, values))
    search_sorted(edges, values, bins := np.zeros(len(values), np.int32))
    return bins


class TreeGrower:
    def __init__(self, ranked: RankedInputs, fold_data: FoldData, params: TreeParams, seed: Seed) -> None:
        self.params, self.stream, self.count = params, seed.stream(), 0
        targets, (inputs, rows) = fold_data.targets, ranked.ranks.shape
        self.seen_inputs = min(inputs, MOST_INPUTS, max(2, round(params.input_share * inputs)))
        self.offers, self.uses = np.ones((2, inputs))  # by input, the trees that saw it and that split on it
        weights, y, scores, *slopes = (zeros(n, vectors_for(rows)) for n in (1, *[targets.outputs] * 4))
        weights.ravel()[:rows] = targets.weights * ~fold_data.is_held
        y.reshape(targets.outputs, -1)[:, :rows] = targets.values.T
        scores[:] = fold_data.base_scores[:, None, None]
        self.problem = boosting.BoostingProblem(
            ranked.ranks,
            ranked.commonest,
            ranked.is_flag,
            targets.has_classes,
            targets.power,
            weights[0],
            y,
            scores,
            *slopes,
        )
        self.rules = Rules(
            rate=float(params.rate),
            penalty=float(params.penalty),
            least_curvature=float(params.least_curvature),
            coarseness=params.coarseness,
            is_sharp=params.is_sharp,
            jitter=float(params.jitter),
            most_depth=MOST_DEPTH,
            sampled=round(256 * params.row_share) - 1,
        )
        self.scratch = boosting.BoostingScratch(
            rows=np.zeros((2, rows + 1), np.int32),
            moved=np.zeros(rows + 1, np.int32),
            places=np.zeros((rows, self.seen_inputs + 1), np.uint16),
            uncommon=np.zeros(ROWS_AT_ONCE, np.uint32),
            leaves=np.zeros((params.leaves, boosting.NOTES), np.int64),
            gains=np.zeros(params.leaves),
            histograms=zeros(params.leaves, (RANKS >> params.coarseness) + 1, 2 * vectors_for(self.seen_inputs)),
            best=zeros(2, vectors_for(self.seen_inputs)),
            window=np.zeros(((2 << params.coarseness) + 2, 2), np.float32),
        )

    def draw(self, trees: int) -> boosting.Draws:
        """An input that was often of use is offered more often."""
        (inputs, rows), seen = self.problem.ranks.shape, self.seen_inputs
        bits = self.stream.random_raw((trees, inputs))
        noise_words = max(rows, 2 * self.params.leaves * seen) // 8 + 1
        self.count += trees
        return boosting.Draws(
            outputs=np.arange(self.count - trees, self.count) % len(self.problem.scores),
            inputs=np.sort(np.argsort(bits * self.offers / self.uses, axis=1, kind="stable")[:, :seen], axis=1).astype(
                np.int32
            ),
            shifts=(bits[:, :seen] % np.uint64(1 << self.params.coarseness)).astype(np.int32),
            noise=self.stream.random_raw((trees, noise_words)).astype("<u8", copy=False).view(np.uint8),
        )

    def grow(self, draws: boosting.Draws) -> boosting.Grown:
        shape = (len(draws.outputs), 2 * self.params.leaves - 1)
        values = np.zeros((*shape, len(self.problem.scores)), np.float32)
        inputs, cuts, lefts = np.zeros((3, *shape), np.int32)
        grown = boosting.Grown(inputs, cuts, lefts, values)
        at_once = max(1, 4 * WORK_PER_CALL // (WORK_PER_CELL * self.problem.ranks.size))  # for Ctrl-C's sake
        for first in range(0, shape[0], at_once):
            part = slice(first, first + at_once)
            its_draws = boosting.Draws._make(one[part] for one in draws)
            its_trees = boosting.Grown._make(one[part] for one in grown)
            boosting.grow_trees(self.problem, self.rules, its_draws, self.scratch, its_trees)
        is_used = np.zeros((shape[0], len(self.uses)), bool)
        is_used[np.nonzero(grown.lefts)[0], grown.inputs[grown.lefts > 0]] = True
        self.offers += np.bincount(draws.inputs.ravel(), minlength=len(self.offers))
        self.uses += is_used.sum(axis=0)
        return grown

    def scores(self, rows: Array) -> FloatArray:
        """[row, output]."""
        return np.asarray(self.problem.scores.reshape(len(self.problem.scores), -1).T[rows])


def train_trees(ranked: RankedInputs, fold_data: FoldData, params: TreeParams, seed: Seed) -> MemberFit[Trees]:
    """The trees up to the evaluation with the least loss, or else for the given length."""
    grower = TreeGrower(ranked, fold_data, params, seed)
    stopping = EarlyStopping(fold_data, PATIENCE, least_gain=LEAST_GAIN)
    grown: list[boosting.Grown] = []
    while (fold_data.length or grower.count < params.trees) and not stopping.should_stop:
        grown.append(grower.grow(grower.draw(max(TREES_PER_EVALUATION, fold_data.targets.outputs))))
        stopping.is_best(grower.scores(fold_data.held_rows))
    whole = boosting.Grown(*map(np.concatenate, zip(*grown[: stopping.best_evaluation], strict=True)))
    return MemberFit(
        partial(as_trees, whole, ranked, fold_data.base_scores), stopping.best_scores, stopping.best_evaluation
    )


def as_trees(grown: boosting.Grown, ranked: RankedInputs, start: FloatArray) -> Trees:
    """Without the unused nodes. The first tree's leaves also hold the scores that all began from."""
    splits = grown.lefts > 0
    sizes = 2 * splits.sum(axis=1) + 1
    roots, numbers = np.cumsum(sizes) - sizes, np.arange(splits.shape[1])
    is_used = numbers < sizes[:, None]
    thresholds = ranked.thresholds[grown.inputs, grown.cuts.clip(-1, RANKS - 1) + 1]
    values = grown.values.copy()
    values[0] += start
    depths = np.zeros(splits.shape, np.int32)
    trees, parents = np.nonzero(splits)
    for _ in range(MOST_DEPTH):
        for side in (0, 1):
            depths[trees, grown.lefts[splits] + side] = depths[trees, parents] + 1
    trees_as_grown = Trees(
        inputs=grown.inputs[is_used],
        thresholds=np.where(splits, thresholds, np.float32(np.inf))[is_used],
        lefts=(np.where(splits, grown.lefts, numbers) + roots[:, None])[is_used].astype(np.int32),
        values=as_weights(values[is_used]),
        roots=roots.astype(np.int32),
        depths=depths.max(axis=1),
    )
    return Trees.joined([trees_as_grown])  # which puts the deepest first
