"""Grow one sum of trees, and stop it on its held-out rows."""

from dataclasses import dataclass

import numpy as np

from mlpbench.arrays import Array, FloatArray, IntArray
from mlpbench.kernels import boosting
from mlpbench.kernels.splitting import RANKS, Rules
from mlpbench.kernels.vector import vectors_for, zeros
from mlpbench.kernels.walking import add_leaves
from mlpbench.seeds import Seed
from mlpbench.training.lesson import Judge, Learnt, Lesson
from mlpbench.training.orders import WORK_PER_CALL
from mlpbench.training.scoring import as_weights
from mlpbench.training.trees import MOST_DEPTH, Trees
from mlpbench.training.trial import as_inputs

TREES_PER_LOOK = 16
PATIENCE = 3  # looks without a gain of…
LEAST_GAIN = 2e-4  # …this share of the loss
WALKED_ROWS = 256
WORK_PER_CELL = 100  # in multiply-adds of a net, for one row and input of a tree


@dataclass(frozen=True)
class Growth:
    trees: int  # at most
    leaves: int
    rate: float
    penalty: float
    least_curvature: float
    coarseness: int
    is_sharp: bool
    input_share: float
    most_inputs: int
    row_share: float
    jitter: float


@dataclass(frozen=True, eq=False)
class Ranked:
    """Inputs as trees see them."""

    ranks: Array  # [input, row] of uint16
    ranks_by_row: Array
    commonest: IntArray  # [input]: a rank
    thresholds: FloatArray  # [input, rank + 1]: a value that parts the rows up to that rank from the others

    @classmethod
    def of(cls, x: FloatArray) -> "Ranked":
        ranks, thresholds = np.empty(x.T.shape, np.uint16), np.empty((x.shape[1], RANKS + 1), np.float32)
        for number, column in enumerate(x.T):
            values, places, counts = np.unique(column, return_inverse=True, return_counts=True)
            of_values = (2 * np.cumsum(counts) - counts) * RANKS // (2 * len(x))
            middles = values[:-1] / 2 + values[1:] / 2
            between = np.r_[-np.inf, np.where(middles < values[1:], middles, values[:-1]), np.inf]
            ranks[number] = of_values[places]
            thresholds[number] = between[np.searchsorted(of_values, np.arange(-1, RANKS), "right")]
        return cls(ranks, ranks.T.copy(), np.array([np.bincount(column).argmax() for column in ranks]), thresholds)


class Grower:
    def __init__(self, ranked: Ranked, lesson: Lesson, growth: Growth, seed: Seed) -> None:
        self.growth, self.stream, self.count = growth, seed.stream(), 0
        goal, (inputs, rows) = lesson.goal, ranked.ranks.shape
        self.seen_inputs = min(inputs, growth.most_inputs, max(2, round(growth.input_share * inputs)))
        self.offers, self.uses = (
            np.ones(inputs),
            np.ones(inputs),
        )  # by input, the trees that saw it and that split on it
        weights, targets, scores, *slopes = (zeros(n, vectors_for(rows)) for n in (1, *[goal.outputs] * 4))
        weights.ravel()[:rows] = goal.weights * ~lesson.is_held
        targets.reshape(goal.outputs, -1)[:, :rows] = goal.targets.T
        scores[:] = lesson.blind_scores[:, None, None]
        self.problem = boosting.Problem(
            ranked.ranks, ranked.ranks_by_row, ranked.commonest, goal.has_classes, weights[0], targets, scores, *slopes
        )
        self.rules = Rules(
            rate=float(growth.rate),
            penalty=float(growth.penalty),
            least_curvature=float(growth.least_curvature),
            coarseness=growth.coarseness,
            is_sharp=growth.is_sharp,
            jitter=float(growth.jitter),
            most_depth=MOST_DEPTH,
            sampled=round(256 * growth.row_share) - 1,
        )
        self.scratch = boosting.Scratch(
            rows=np.zeros((2, rows + 1), np.int32),
            moved=np.zeros(rows + 1, np.int32),
            places=np.zeros((rows, self.seen_inputs + 1), np.uint16),
            leaves=np.zeros((growth.leaves, boosting.NOTES), np.int64),
            gains=np.zeros(growth.leaves),
            histograms=zeros(growth.leaves, (RANKS >> growth.coarseness) + 1, 2 * vectors_for(self.seen_inputs)),
            best=zeros(2, vectors_for(self.seen_inputs)),
            window=np.zeros(((2 << growth.coarseness) + 2, 2), np.float32),
        )

    def draw(self, trees: int) -> boosting.Draws:
        """An input that was often of use is offered more often."""
        (inputs, rows), seen = self.problem.ranks.shape, self.seen_inputs
        bits = self.stream.random_raw((trees, inputs))
        noise_words = max(rows, 2 * self.growth.leaves * seen) // 8 + 1
        self.count += trees
        return boosting.Draws(
            outputs=np.arange(self.count - trees, self.count) % len(self.problem.scores),
            inputs=np.sort(np.argsort(bits * self.offers / self.uses, axis=1, kind="stable")[:, :seen], axis=1).astype(
                np.int32
            ),
            shifts=(bits[:, :seen] % np.uint64(1 << self.growth.coarseness)).astype(np.int32),
            noise=self.stream.random_raw((trees, noise_words)).astype("<u8", copy=False).view(np.uint8),
        )

    def grow(self, draws: boosting.Draws) -> boosting.Grown:
        shape = (len(draws.outputs), 2 * self.growth.leaves - 1)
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


def train_trees(ranked: Ranked, lesson: Lesson, growth: Growth, seed: Seed) -> Learnt[Trees]:
    """The trees up to the look with the least loss, or else for the lesson's length."""
    grower, judge = Grower(ranked, lesson, growth, seed), Judge(lesson, PATIENCE, least_gain=LEAST_GAIN)
    grown: list[boosting.Grown] = []
    while (lesson.length or grower.count < growth.trees) and not judge.has_seen_enough:
        grown.append(grower.grow(grower.draw(max(TREES_PER_LOOK, lesson.goal.outputs))))
        judge.is_best(grower.scores(lesson.held_rows))
    whole = boosting.Grown(*map(np.concatenate, zip(*grown[: judge.best_look], strict=True)))
    return Learnt(as_trees(whole, ranked, lesson.blind_scores), judge.best_scores, judge.best_look)


def as_trees(grown: boosting.Grown, ranked: Ranked, start: FloatArray) -> Trees:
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


def walk_compiled(trees: Trees, x: FloatArray) -> FloatArray:
    """As `Trees.scores`."""
    x, sums = as_inputs(x), np.zeros((len(x), trees.values.shape[1]))
    if trees.inputs.max() >= x.shape[1]:
        raise IndexError("the trees need more inputs")
    places = np.zeros(WALKED_ROWS, np.int32)
    for first in range(0, len(x), WALKED_ROWS):
        rows = slice(first, first + WALKED_ROWS)
        add_leaves(
            x[rows],
            trees.inputs,
            trees.thresholds,
            trees.lefts,
            trees.values,
            trees.roots,
            trees.depths,
            places,
            sums[rows],
        )
    return sums
