"""The work that every trainer is timed on: the same rows, starting weights and sample orders."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.records.record import Params
from mlpbench.core.seeds import Seed
from mlpbench.methods.codes import standard_code
from mlpbench.nets.net import Net, Unit, random_net
from mlpbench.nets.orders import epoch_orders
from mlpbench.nets.trial import Rows, Schedule, Trial

ORDER_SEED = Seed(3)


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
