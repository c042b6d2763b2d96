"""The work that every trainer is timed on: the same rows, starting weights, and sample orders or batches."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mlpbench.auto_committee.fold_data import FoldData, Targets
from mlpbench.auto_committee.net_training import NetParams, NetTrainer, fit_view, kernel_inputs
from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.records.record import Params
from mlpbench.core.seeds import Seed
from mlpbench.kernels.minibatch import two_layers
from mlpbench.kernels.minibatch.gate import GATE_REACH
from mlpbench.methods.codes import standard_code
from mlpbench.nets.net import Net, Rows, Schedule, Trial, Unit, random_net
from mlpbench.nets.orders import epoch_orders

ORDER_SEED = Seed(3)

EPOCHS, DECAY = 4, 0.1


class Work(NamedTuple):
    train: int
    validation: int
    inputs: int
    hidden: int = 10
    classes: int = 2
    unit: Unit = "tanh"
    rate: float = 1e-3
    linear_output: bool = False
    batch: int = 1  # with more, it is the minibatch trainer's, and has two hidden layers

    @property
    def outputs(self) -> int:
        return standard_code(self.classes).bits

    @property
    def shape(self) -> str:
        return f"{self.inputs}{f'-{self.hidden}' * (1 + (self.batch > 1))}-{self.outputs}"

    @property
    def multiply_adds(self) -> int:
        """What an epoch needs by the textbook; nothing is counted for tanh or for our block corrections."""
        weights = self.hidden * (self.inputs + 1) + self.outputs * (self.hidden + 1)
        if self.batch > 1:
            return self.train * self.hidden * (2 * self.inputs + 3 * self.hidden + 3 * self.outputs)
        return (2 * self.train + self.validation) * weights + self.train * self.hidden * self.outputs

    def trial(self, epochs: int) -> Trial:
        x = Seed(0).uniform(-1, 1, self.train + self.validation, self.inputs)
        labels = x[:, : self.classes].argmax(axis=1)
        train = Rows(x[: self.train], labels[: self.train])
        validation = Rows(x[self.train :], labels[self.train :])
        return Trial(train, validation, self.classes, Schedule(self.rate, epochs), Seed(0))

    def arrays(self) -> tuple[FloatArray, FloatArray]:
        """All rows with a bias input of 1, training rows first, and their targets."""
        rows = self.trial(1).all_rows()
        signs = standard_code(self.classes).words[rows.labels]
        targets = signs if self.unit == "tanh" else (signs + 1) / 2
        return np.column_stack([rows.x, np.ones(len(rows))]).astype(np.float32), targets.astype(np.float32)

    def orders(self, epochs: int) -> IntArray:
        """Those that our trainers draw."""
        return np.concatenate(list(epoch_orders(ORDER_SEED, self.train, epochs, 1)))

    def start(self) -> Net:
        output_unit = "linear" if self.linear_output else self.unit
        return random_net(self.trial(1), self.hidden, self.outputs, self.unit, output_unit, Seed(1))

    def copies(self, nets: int) -> list[FloatArray]:
        """The start's weights for a batch: [input + 1, hidden, net], [output, hidden, net] and [output, 1, net]."""
        start = self.start()
        layers = start.hidden_weights.T, start.output_weights[:, :-1], start.output_weights[:, -1:]
        return [np.repeat(layer[:, :, None], nets, axis=-1) for layer in layers]


@dataclass(frozen=True)
class Contender:
    """`run` trains from the work's start, and returns a net's lowest validation error."""

    work: Work
    run: Callable[[], float]
    epochs: int
    nets: int = 1
    params: Params = field(default_factory=dict)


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
