"""The batch trainer beside its plain twin, which expands every ramp and works in float64."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy.special import expit, softmax

from mlpbench.auto_committee import arithmetic
from mlpbench.auto_committee.fold_data import FoldData, Targets
from mlpbench.auto_committee.net_training import NetParams, NetTrainer, fit_view, kernel_inputs, train_net
from mlpbench.core.seeds import Seed
from mlpbench.kernels.minibatch import two_layers
from mlpbench.kernels.minibatch.gate import ACTIVATION_GRID, GATE_REACH, LARGEST_ACTIVATION
from mlpbench.kernels.minibatch.input_layer import PATTERN_STEP, SWAP_PATTERNS
from mlpbench.kernels.simd.vector import INVERSE_ROOT_BITS

COLUMNS = np.array([0, 1, 2, 3, 3])
CASES = [
    (1, 6, 32, 0.0),
    (2, 0, 64, 0.3),
    (5, 9, 32, 0.3),
    (1, 6, 32, 0.0, 1.3),
]  # classes or 1, ramps, units, swaps, power


class Twin:
    def __init__(self, classes, ramps, hidden, swaps, power=0):
        rng = np.random.default_rng(classes)
        self.x = np.c_[rng.normal(size=(150, 2)), rng.integers(4, size=150), rng.random((150, 2)) < 0.3].astype("f4")
        signal, weights = self.x[:, 0] + np.sin(3 * self.x[:, 1]), rng.uniform(0.3, 1.7, 150)
        labels = np.argsort(np.argsort(signal)) * classes // 150
        self.truth = (
            Targets.of_classes(labels, classes, weights) if classes > 1 else Targets.of_numbers(signal, weights)
        )
        if power:
            self.truth = Targets.of_numbers(rng.poisson(np.exp(signal)) / 2, weights, power)
        self.view = fit_view(self.x, ramps)
        inputs = kernel_inputs(self.view, self.x, COLUMNS)
        params = NetParams(hidden, 32, 24, 0.01, decay=2.0, gain_decay=1.0, swaps=swaps)
        self.trainer = NetTrainer(inputs, FoldData(self.truth, np.arange(150) % 4 == 0), params, Seed(0))
        self.used = np.flatnonzero(inputs.scales)
        self.scales, self.columns = inputs.scales[self.used], inputs.columns[self.used]

    def parts(self, weights):
        """Copies, without padding."""
        hidden = len(weights.square)
        first, last, biases = (part.reshape(-1, hidden) for part in (weights.first, weights.last, weights.biases))
        parts = first[self.used], weights.square, last[: self.truth.outputs], biases, weights.output_biases
        return [part.astype(float) for part in (*parts, weights.gains[:4])]

    def seen(self, rows, step):
        x, pattern = self.x[rows], self.trainer.learning.is_swapped
        if len(pattern):
            starts = (step * len(rows) + np.arange(len(rows))) * PATTERN_STEP % SWAP_PATTERNS
            x = np.where(pattern[starts[:, None] + COLUMNS], np.roll(x, 1, axis=0), x)
        return self.view(x).astype(float) * self.scales

    def forward(self, parts, x):
        def activate(z):
            way = (z / (2 * GATE_REACH) + 0.5).clip(0, 1)
            gate = way**2 * (3 - 2 * way)
            return z * gate, gate + z * 6 * way * (1 - way) / (2 * GATE_REACH)

        first, second, last, biases, output_biases, gains = parts
        lower, lower_slopes = activate(x * gains[self.columns] @ first + biases[0])
        upper, upper_slopes = activate(lower @ second + biases[1])
        return lower, lower_slopes, upper, upper_slopes, upper @ last.T + output_biases

    def answers(self, scores):
        if not self.truth.has_classes:
            return scores
        return expit(scores) if self.truth.outputs == 1 else softmax(scores, axis=1)

    def loss(self, parts, rows):
        answers, targets = self.answers(self.forward(parts, self.seen(rows, 0))[-1]), self.truth.values[rows]
        losses = (answers - targets) ** 2 / 2
        if power := self.truth.power:
            means = np.exp(answers)
            losses = means ** (2 - power) / (2 - power) - targets * means ** (1 - power) / (1 - power)
        if self.truth.has_classes:
            losses = -targets * np.log(answers) - (self.truth.outputs == 1) * (1 - targets) * np.log(1 - answers)
        return (losses.sum(axis=1) * self.truth.weights[rows]).mean()

    def gradient(self, parts, rows, step):
        (first, second, last, _, _, gains), x = parts, self.seen(rows, step)
        lower, lower_slopes, upper, upper_slopes, scores = self.forward(parts, x)
        errors = (self.answers(scores) - self.truth.values[rows]) * self.truth.weights[rows, None] / len(rows)
        if power := self.truth.power:
            misses = (np.exp(scores) - self.truth.values[rows]) * np.exp((1 - power) * scores)
            errors = misses * self.truth.weights[rows, None] / len(rows)
        upper_blames = errors @ last * upper_slopes
        lower_blames = upper_blames @ second.T * lower_slopes
        of_inputs = x.T @ lower_blames
        return [
            of_inputs * gains[self.columns, None],
            lower.T @ upper_blames,
            errors.T @ upper,
            np.array([lower_blames.sum(axis=0), upper_blames.sum(axis=0)]),
            errors.sum(axis=0),
            np.bincount(self.columns, (of_inputs * first).sum(axis=1)),
        ]


def rough_inverse_root(values):
    return (INVERSE_ROOT_BITS - (values.astype(np.float32).view(np.int32) >> 1)).view(np.float32)


@pytest.mark.parametrize("case", CASES)
def test_the_gradient_is_the_slope_of_the_loss(case):
    twin, rows, rng = Twin(*case), np.arange(32, dtype=np.int32) * 3, np.random.default_rng(0)
    twin.trainer.net.gains[:4] = [0.5, 1.5, -1, 0.8]
    parts = twin.parts(twin.trainer.net)
    twin.trainer.learn(0, rows[None])
    for at, slopes in enumerate(twin.parts(twin.trainer.gradient)):
        nudge = 1e-6 * rng.normal(size=slopes.shape)
        up, down = (twin.loss([*parts[:at], parts[at] + way * nudge, *parts[at + 1 :]], rows) for way in (1, -1))
        assert (slopes * nudge).sum() == pytest.approx((up - down) / 2, rel=2e-3), at


@pytest.mark.parametrize("case", CASES)
def test_training_follows_its_plain_twin(case):
    twin = Twin(*case)
    trainer, schedule = twin.trainer, twin.trainer.schedule
    start, parts = twin.parts(trainer.net), twin.parts(trainer.net)
    means, squares, smoothed = ([0 * part for part in parts] for _ in range(3))
    for first_step, batches, _ in trainer.batches():
        assert not trainer.fold_data.is_held[batches].any()
        trainer.learn(first_step, batches)
        for step, rows in enumerate(batches, first_step):
            kept = [*[schedule.kept_weights[step]] * 3, 1, 1, schedule.kept_gains[step]]
            for at, slopes in enumerate(twin.gradient(parts, rows, step)):
                means[at] += (1 - two_layers.MOMENTUM) * (slopes - means[at])
                squares[at] += (1 - two_layers.MEMORY) * (slopes**2 - squares[at]) + two_layers.SQUARE_FLOOR
                parts[at] = kept[at] * parts[at] - schedule.steps[step] * means[at] * rough_inverse_root(squares[at])
                smoothed[at] += schedule.follows[step] * (parts[at] - smoothed[at])
    for ours, plain, before in zip(twin.parts(trainer.smoothed), smoothed, start, strict=True):
        assert np.abs(plain - before).max() > 0.005 or len(plain) == 1
        np.testing.assert_allclose(ours, plain, atol=3e-4)


@pytest.mark.parametrize("case", CASES)
def test_the_trained_net_answers_as_the_kernel_did_and_each_row_alone(case):
    twin = Twin(*case)
    fold_data = twin.trainer.fold_data
    member_fit = train_net(twin.trainer.inputs, fold_data, replace(twin.trainer.params, steps=120, decay=0.1), Seed(0))
    seen = twin.view(twin.x[fold_data.is_held])
    scores = member_fit.member.scores(seen)
    np.testing.assert_allclose(scores, member_fit.held_scores, atol=1e-3)
    assert scores.tolist() == [member_fit.member.scores(row[None])[0].tolist() for row in seen]
    blind = np.tile(fold_data.base_scores, (len(seen), 1))
    assert fold_data.held.loss(fold_data.held.answers(scores)) < 0.9 * fold_data.held.loss(
        fold_data.held.answers(blind)
    )


def test_a_product_on_the_grids_is_exact_at_their_limits():
    rng = np.random.default_rng(0)
    activations = arithmetic.on_grid(rng.uniform(0.99, 1, 256) * LARGEST_ACTIVATION, ACTIVATION_GRID)
    weights = arithmetic.as_weights(rng.uniform(0.99, 1.01, 256) * arithmetic.LARGEST_WEIGHT).astype(float)
    assert activations @ weights == sum(Fraction(a) * Fraction(w) for a, w in zip(activations, weights, strict=True))


def test_the_portable_functions_are_close_over_their_whole_range():
    scores, shares = np.linspace(arithmetic.LOWEST_SCORE, 0, 5001), np.geomspace(1e-30, 1e6, 5001)
    np.testing.assert_allclose(arithmetic.portable_exp(scores), np.exp(scores), rtol=1e-8)
    np.testing.assert_allclose(arithmetic.portable_log(shares), np.log(shares), rtol=0, atol=1e-7)
    np.testing.assert_allclose(rough_inverse_root(shares), shares**-0.5, rtol=0.04)
