"""The tree kernels beside a plain twin, which tries every split on the rows themselves."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, softmax

from mlpbench.auto_committee.fold_data import FoldData, Targets
from mlpbench.auto_committee.tree_training import RankedInputs, TreeGrower, TreeParams, train_trees
from mlpbench.core.seeds import Seed
from mlpbench.kernels.trees.boosting import LARGEST_STEP
from mlpbench.kernels.trees.splitting import RANKS, search_sorted

GROWTH = TreeParams(64, 5, 0.3, 1.0, 2.0, 7, True, input_share=0.9, row_share=0.8, jitter=0.4)


def problem(classes, rows=900, power=0):
    rng = np.random.default_rng(classes)
    x = np.c_[rng.normal(size=(rows, 18)), rng.random((rows, 2)) < 0.2].astype(np.float32)
    signal, weights = (x[:, 0] > 0.3) + x[:, 17] + 2 * x[:, 19] + rng.normal(0, 0.3, rows), rng.uniform(0.3, 2, rows)
    labels = np.argsort(np.argsort(signal)) * classes // rows
    truth = Targets.of_classes(labels, classes, weights) if classes > 1 else Targets.of_numbers(signal, weights)
    if power:
        truth = Targets.of_numbers(rng.poisson(np.exp(signal)) / 4, weights, power)
    return x, FoldData(truth, np.arange(rows) % 4 == 0)


def plain_tree(ranks, slopes, curvatures, is_shaping, inputs, shifts, noise, params):
    """Each leaf's rows."""
    width = 1 << params.coarseness

    def worth(rows):
        return slopes[rows].sum() ** 2 / (curvatures[rows].sum() + params.penalty)

    def gains(rows, column, cuts):
        sides = [(rows[ranks[rows, column] <= cut], rows[ranks[rows, column] > cut]) for cut in cuts]
        fits = [min(curvatures[side].sum() for side in both) > params.least_curvature for both in sides]
        return np.array([worth(left) + worth(right) - worth(rows) for left, right in sides]) * fits

    def best_split(node, rows):
        rows, found = rows[is_shaping[rows]], []
        for j, (column, shift) in enumerate(zip(inputs, shifts, strict=True)):
            cuts = np.arange(width, RANKS + 1, width) - shift - 1
            its = gains(rows, column, cuts) * (1 - params.jitter / 256 * noise[node * len(inputs) + j])
            found.append((its.max(), column, cuts[its.argmax()]))
        return max(found)

    leaves = {0: np.arange(len(ranks))}
    for new in range(1, params.leaves):
        (_, column, cut), node = max((best_split(node, rows), node) for node, rows in leaves.items())
        rows = leaves.pop(node)
        if params.is_sharp:
            cuts = np.arange(cut - width, cut + width + 1)
            near = gains(rows[is_shaping[rows]], column, cuts)
            cut = cuts[near == near.max()][[0, -1]].sum() // 2
        leaves |= {2 * new - 1: rows[ranks[rows, column] <= cut], 2 * new: rows[ranks[rows, column] > cut]}
    return leaves.values()


@pytest.mark.parametrize(("classes", "is_sharp", "power"), [(1, True, 0), (2, False, 0), (3, True, 0), (1, True, 1.3)])
def test_growing_follows_its_plain_twin(classes, is_sharp, power):
    (x, fold_data), params = problem(classes, power=power), replace(GROWTH, is_sharp=is_sharp)
    ranked, truth = RankedInputs.of(x), fold_data.targets
    grower = TreeGrower(ranked, fold_data, params, Seed(0))
    draws = grower.draw(3)
    grower.grow(draws)
    scores, weights = np.tile(fold_data.base_scores, (len(x), 1)), (truth.weights * ~fold_data.is_held)[:, None]
    for output, inputs, shifts, noise in zip(*draws, strict=True):
        answers = {1: scores, 2: expit(scores), 3: softmax(scores, axis=1)}[classes]
        slopes, curvatures = (answers - truth.values) * weights, weights * (answers - answers**2 if classes > 1 else 1)
        if power:
            rising, falling = np.exp((2 - power) * scores), truth.values * np.exp((1 - power) * scores)
            slopes, curvatures = (rising - falling) * weights, ((2 - power) * rising + (power - 1) * falling) * weights
        is_shaping = (noise[: len(x)] < round(256 * params.row_share)) & ~fold_data.is_held
        its = slopes[:, output], curvatures[:, output]
        for rows in plain_tree(ranked.ranks.T, *its, is_shaping, inputs, shifts, noise, params):
            newton = -slopes[rows].sum(axis=0) / (curvatures[rows].sum(axis=0) + params.penalty)
            scores[rows] += params.rate * newton.clip(-LARGEST_STEP, LARGEST_STEP)
    np.testing.assert_allclose(grower.scores(np.arange(len(x))), scores, atol=1e-4)


@pytest.mark.parametrize("classes", [1, 2, 3])
def test_both_walks_give_the_same_bits_and_the_scores_of_training(classes):
    x, fold_data = problem(classes)
    member_fit = train_trees(RankedInputs.of(x), fold_data, replace(GROWTH, leaves=20), Seed(0))
    np.testing.assert_array_equal(member_fit.member.scores(x), member_fit.member.compiled_scores(x))
    np.testing.assert_allclose(member_fit.member.scores(x[fold_data.is_held]), member_fit.held_scores, atol=2e-4)


def test_a_held_rows_target_shapes_no_tree():
    x, fold_data = problem(1)
    fold_data = replace(fold_data, length=2)
    other = replace(
        fold_data, targets=replace(fold_data.targets, values=fold_data.targets.values + 9 * fold_data.is_held[:, None])
    )
    first, second = (
        train_trees(RankedInputs.of(x), one, GROWTH, Seed(0)).member.scores(x) for one in (fold_data, other)
    )
    np.testing.assert_array_equal(first, second)


def test_thresholds_part_the_rows_as_their_ranks_do():
    rng = np.random.default_rng(0)
    neighbours = 1 + np.finfo(np.float32).eps * rng.integers(3, size=3000)
    x = np.c_[rng.lognormal(0, 9, 3000), rng.integers(3, size=3000), neighbours, np.ones(3000)].astype(np.float32)
    ranked = RankedInputs.of(x)
    for rank in range(-1, RANKS):
        np.testing.assert_array_equal(x <= ranked.thresholds[:, rank + 1], ranked.ranks.T.astype(int) <= rank)


@pytest.mark.parametrize("size", [0, 1, 2, 3, 7, 8, 255, 1000])
def test_the_search_follows_numpys(size):
    rng = np.random.default_rng(size)
    edges, values = np.sort(rng.integers(0, 300, size)), rng.integers(-5, 305, 2000)
    search_sorted(edges.astype(np.float32), values.astype(np.float32), counts := np.zeros(2000, np.int32))
    np.testing.assert_array_equal(counts, np.searchsorted(edges, values))
