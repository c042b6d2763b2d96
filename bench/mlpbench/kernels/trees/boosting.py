"""Gradient boosting with trees that grow by their best leaf.

A tree is shaped for one output, in turn, and its leaves then take a Newton step in every output. Every row has a
score, so held-out rows, whose weight is 0, are answered as the trees grow.
"""

from typing import NamedTuple

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.kernels.compiler.jit import inline, kernel
from mlpbench.kernels.simd.activations import put_probabilities, tweedie_terms
from mlpbench.kernels.simd.vector import WIDTH, fma, load, scalar, single, splat, store, unsigned, whole
from mlpbench.kernels.trees.splitting import (
    Rules,
    TreeSample,
    best_split,
    exact_cut,
    fill_histogram,
    is_negative,
    place_rows,
    subtract,
)

LARGEST_STEP = 4.0  # before the rate; a rare class's curvature is tiny
SMALLEST_GAIN = 1e-7

# What is noted of each leaf of the tree that grows. Its rows are two stretches: those that shape it, and the others.
START, OTHERS_START, END, OTHERS_END, NODE, DEPTH, INPUT, CUT = range(8)
NOTES = 8


class BoostingProblem(NamedTuple):
    """The last five are [output, vector of rows, WIDTH], but for the weights, which have no outputs."""

    ranks: Array
    commonest: IntArray
    is_flag: Array
    has_classes: bool
    power: float  # of the Tweedie loss, or 0
    weights: FloatArray
    targets: FloatArray
    scores: FloatArray
    slopes: FloatArray
    curvatures: FloatArray


class Draws(NamedTuple):
    """For each tree."""

    outputs: IntArray
    inputs: IntArray  # [tree, some inputs]
    shifts: IntArray  # [tree, some inputs]
    noise: Array  # [tree, as many bytes as rows, and as leaves times inputs]


class BoostingScratch(NamedTuple):
    rows: IntArray  # [2, row]
    moved: IntArray  # [row]
    places: Array
    uncommon: Array
    leaves: IntArray  # [leaf, NOTES]
    gains: FloatArray  # [leaf]
    histograms: FloatArray  # [leaf, ...]
    best: FloatArray
    window: FloatArray


class Grown(NamedTuple):
    """[tree, node]. A node's right child follows its left one, and a leaf's `left` is 0."""

    inputs: IntArray
    cuts: IntArray
    lefts: IntArray
    values: FloatArray  # [tree, node, output]


@inline
def _put_slopes(problem: BoostingProblem) -> None:
    for at in range(len(problem.weights)):
        weight = load(problem.weights, (at,))
        if problem.power:
            rising, falling = tweedie_terms(load(problem.scores, (0, at)), problem.power)
            falling = falling * load(problem.targets, (0, at))
            store(problem.slopes, (0, at), (rising - falling) * weight)
            curvature = fma(rising, splat(2 - problem.power), falling * splat(problem.power - 1))
            store(problem.curvatures, (0, at), curvature * weight)
            continue
        if problem.has_classes:
            put_probabilities(problem.scores, at, problem.slopes)
        for output in range(len(problem.scores)):
            answer = load(problem.slopes if problem.has_classes else problem.scores, (output, at))
            store(problem.slopes, (output, at), (answer - load(problem.targets, (output, at))) * weight)
            curvature = fma(-answer, answer, answer) if problem.has_classes else splat(1.0)
            store(problem.curvatures, (output, at), curvature * weight)


@inline
def _start_tree(problem: BoostingProblem, noise: Array, rules: Rules, scratch: BoostingScratch) -> None:
    shaping = others = 0
    for row in range(problem.ranks.shape[1]):
        shapes = is_negative(noise[row] - rules.sampled - 1) & whole(scalar(problem.weights, (row,)) > 0)
        scratch.rows[0, unsigned(shaping)] = scratch.rows[1, unsigned(others)] = row
        shaping, others = shaping + shapes, others + 1 - shapes
    root = scratch.leaves[0]
    root[START] = root[OTHERS_START] = root[NODE] = root[DEPTH] = 0
    root[END], root[OTHERS_END] = shaping, others


@inline
def _partition(ranks: Array, chosen: int, cut: int, rows: IntArray, moved: IntArray) -> int:
    """Put the rows that go left first, in their order, and count them. It has no branch to mispredict."""
    left = 0
    for i in range(len(rows)):
        row = rows[unsigned(left)] = moved[unsigned(i - left)] = rows[i]
        left += is_negative(whole(ranks[unsigned(chosen), unsigned(row)]) - cut - 1)
    for i in range(len(rows) - left):
        rows[unsigned(left + i)] = moved[i]
    return left


@inline
def _split(
    sample: TreeSample, rules: Rules, scratch: BoostingScratch, grown: Grown, tree: int, old: int, new: int
) -> None:
    """Leaf `old` becomes the larger child, and `new` the smaller."""
    parent, child = scratch.leaves[old], scratch.leaves[new]
    chosen, cut, node, left_node = whole(parent[INPUT]), whole(parent[CUT]), parent[NODE], 2 * new - 1
    if rules.is_sharp and not sample.is_flag[chosen]:
        cut = exact_cut(
            sample, scratch.rows[0][parent[START] : parent[END]], chosen, cut, rules, scratch.window, scratch.moved
        )
    grown.inputs[tree, node], grown.cuts[tree, node], grown.lefts[tree, node] = chosen, cut, left_node
    is_left_smaller = True
    for stretch in range(2):
        start, end = parent[START + stretch], parent[END + stretch]
        middle = start + _partition(sample.ranks, chosen, cut, scratch.rows[stretch][start:end], scratch.moved)
        if stretch == 0:
            is_left_smaller = middle - start < end - middle
        left, right = (child, parent) if is_left_smaller else (parent, child)
        left[START + stretch], left[END + stretch], left[NODE] = start, middle, left_node
        right[START + stretch], right[END + stretch], right[NODE] = middle, end, left_node + 1
    parent[DEPTH] = child[DEPTH] = parent[DEPTH] + 1


@inline
def _grow(sample: TreeSample, noise: Array, rules: Rules, scratch: BoostingScratch, grown: Grown, tree: int) -> int:
    """Returns the number of leaves."""
    leaves, gains, histograms = scratch.leaves, scratch.gains, scratch.histograms
    place_rows(sample, scratch.rows[0][: leaves[0, END]], rules.coarseness, histograms[0], scratch.uncommon)
    old = 0
    for new in range(len(leaves)):
        if new:
            for leaf in range(new):
                old = leaf if leaf == 0 or gains[leaf] > gains[old] else old
            if gains[old] < SMALLEST_GAIN:
                return new
            _split(sample, rules, scratch, grown, tree, old, new)
        gains[old] = gains[new] = 0
        if leaves[new, DEPTH] == rules.most_depth or new + 1 == len(leaves):
            continue
        fill_histogram(
            sample,
            scratch.rows[0][leaves[new, START] : leaves[new, END]],
            rules.coarseness,
            histograms[new],
            scratch.best,
        )
        if new:
            subtract(histograms[old], histograms[new])
        for side in range(2 if new else 1):
            leaf = old if side else new
            its_noise = noise[leaves[leaf, NODE] * len(sample.inputs) :]
            gains[leaf], leaves[leaf, INPUT], leaves[leaf, CUT] = best_split(
                sample, histograms[leaf], rules, its_noise, scratch.best
            )
    return len(leaves)


@inline
def _step(problem: BoostingProblem, rules: Rules, scratch: BoostingScratch, leaf: IntArray, values: FloatArray) -> None:
    """The rows that did not shape the tree have their say in its values."""
    for output in range(len(problem.scores)):
        slope = curvature = single(0)
        for stretch in range(2):
            for i in range(leaf[START + stretch], leaf[END + stretch]):
                row = scratch.rows[stretch, unsigned(i)]
                slope += scalar(problem.slopes, (output, 0, row))
                curvature += scalar(problem.curvatures, (output, 0, row))
        newton = -slope / (curvature + rules.penalty)
        value = values[output] = single(rules.rate * min(max(newton, -LARGEST_STEP), LARGEST_STEP))
        scores = problem.scores[output]
        for stretch in range(2):
            for i in range(leaf[START + stretch], leaf[END + stretch]):
                row = unsigned(scratch.rows[stretch, unsigned(i)])
                scores[row // unsigned(WIDTH), row % unsigned(WIDTH)] += value


@kernel
def grow_trees(problem: BoostingProblem, rules: Rules, draws: Draws, scratch: BoostingScratch, grown: Grown) -> None:
    """One for each of the draws. Changes the problem's scores. `grown` must be zeroed."""
    for tree in range(len(draws.outputs)):
        output, noise = draws.outputs[tree], draws.noise[tree]
        _put_slopes(problem)
        _start_tree(problem, noise, rules, scratch)
        sample = TreeSample(
            *problem[:3],
            draws.inputs[tree],
            draws.shifts[tree],
            scratch.places,
            problem.slopes[output],
            problem.curvatures[output],
        )
        for leaf in range(_grow(sample, noise, rules, scratch, grown, tree)):
            notes = scratch.leaves[leaf]
            _step(problem, rules, scratch, notes, grown.values[tree, notes[NODE]])
