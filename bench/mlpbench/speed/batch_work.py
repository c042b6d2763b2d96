"""The minibatch trainer's race: one net of two hidden layers, with the same start, batches and rates for everybody."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mlpbench.auto_committee.fold_data import FoldData, Targets
from mlpbench.auto_committee.net_training import NetParams, NetTrainer, fit_view, kernel_inputs
from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.kernels.minibatch import two_layers
from mlpbench.kernels.minibatch.gate import GATE_REACH
from mlpbench.speed.work import ORDER_SEED, Contender, Work

EPOCHS, DECAY = 4, 0.1


@dataclass(frozen=True)
class BatchWork:
    """It has plain inputs only, for on ramps our look-up would do less work than a peer's product."""

    work: Work
    epochs: int = EPOCHS

    @cached_property
    def _start(self) -> NetTrainer:
        work, rows = self.work, self.work.trial(1).all_rows()
        inputs = kernel_inputs(fit_view(rows.x, 0), rows.x, np.arange(work.inputs))
        targets = Targets.of_classes(rows.labels, work.classes, np.ones(len(rows)))
        params = NetParams(work.hidden, work.batch, self.epochs * work.train // work.batch, work.rate, DECAY, DECAY)
        return NetTrainer(inputs, FoldData(targets, np.arange(len(rows)) >= work.train), params, ORDER_SEED)

    def ours(self) -> Contender:
        start = self._start

        def train() -> float:
            trainer = NetTrainer(start.inputs, start.fold_data, start.params, start.seed)
            for first_step, batches, _ in trainer.batches():
                trainer.learn(first_step, batches)
            return self.loss(trainer.scores(trainer.smoothed, start.fold_data.held_rows))

        return Contender(self.work, train, self.epochs)

    def loss(self, held_scores: Any) -> float:
        held = self._start.fold_data.held
        return held.loss(held.answers(np.asarray(held_scores))) / self.work.validation

    @property
    def rows(self) -> tuple[FloatArray, FloatArray]:
        """The inputs and the targets."""
        return self._start.inputs.plain, self._start.fold_data.targets.values

    @property
    def batches(self) -> IntArray:
        return np.concatenate([batches for _, batches, _ in self._start.batches()])

    @property
    def rates(self) -> FloatArray:
        """[step, the four of a `Schedule`]."""
        return np.column_stack(self._start.schedule)

    @property
    def weights(self) -> list[FloatArray]:
        """The three layers, their biases, and the gains."""
        net, work = self._start.net, self.work
        first, last, biases = (part.reshape(-1, work.hidden) for part in (net.first, net.last, net.biases))
        parts = first[: work.inputs], net.square, last[: work.outputs].T, *biases, net.output_biases
        return [part.copy() for part in (*parts, net.gains[: work.inputs])]


def forward(weights: Any, x: Any) -> tuple[Any, ...]:
    """For any library's arrays: each layer's activations and slopes, and the scores."""

    def activate(z: Any) -> tuple[Any, Any]:
        way = (z * (0.5 / GATE_REACH) + 0.5).clip(0, 1)
        gate = way * way * (3 - 2 * way)
        return z * gate, gate + z * (3 / GATE_REACH) * way * (1 - way)

    first, second, last, first_biases, second_biases, last_biases, gains = weights
    lower, lower_slopes = activate(x @ (gains[:, None] * first) + first_biases)
    upper, upper_slopes = activate(lower @ second + second_biases)
    return lower, lower_slopes, upper, upper_slopes, upper @ last + last_biases


def step(state: Any, x: Any, targets: Any, rates: Any, softmax: Any, inverse_root: Any) -> Any:
    """`state` holds the weights, Adam's two means and the running mean. Its gradient is written out, as ours is."""
    weights, (first, second, last, *_, gains) = state[0], state[0]
    lower, lower_slopes, upper, upper_slopes, scores = forward(weights, x)
    errors = (softmax(scores, -1) - targets) / len(x)
    upper_blames = errors @ last.T * upper_slopes
    lower_blames = upper_blames @ second.T * lower_slopes
    of_inputs = x.T @ lower_blames
    of_layers = of_inputs * gains[:, None], lower.T @ upper_blames, upper.T @ errors
    gradient = *of_layers, lower_blames.sum(0), upper_blames.sum(0), errors.sum(0), (of_inputs * first).sum(1)
    kept, updated = (*[rates[1]] * 3, 1, 1, 1, rates[2]), []
    for weight, mean, square, smoothed, slope, share in zip(*state, gradient, kept, strict=True):
        mean = two_layers.MOMENTUM * mean + (1 - two_layers.MOMENTUM) * slope
        square = two_layers.MEMORY * square + (1 - two_layers.MEMORY) * slope * slope + two_layers.SQUARE_FLOOR
        weight = share * weight - rates[0] * mean * inverse_root(square)
        updated.append((weight, mean, square, smoothed + rates[3] * (weight - smoothed)))
    return [[parts[which] for parts in updated] for which in range(4)]
