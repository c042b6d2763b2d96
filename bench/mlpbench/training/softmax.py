"""Train and run one net of ReLU units with a softmax, on the wide trainer's layout."""

from dataclasses import dataclass

import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.kernels import softmax
from mlpbench.seeds import Seed
from mlpbench.training.backprop import in_vectors, pack, unpack
from mlpbench.training.net import Net
from mlpbench.training.orders import epoch_orders
from mlpbench.training.trial import Rows, as_inputs

# Longer input vectors than this, in squared length, take smaller steps in the hidden layer.
USUAL_SQUARED_LENGTH = 8.0
SHORTEST_SQUARED_LENGTH = 1e-6


@dataclass(frozen=True)
class Descent:
    """The rate falls in a straight line from `rate` towards zero."""

    epochs: int
    rate: float
    decay: float
    sparsity: float = 0.0


@dataclass(frozen=True, eq=False)
class WeightedRows:
    rows: Rows
    classes: int
    weights: FloatArray  # [row]
    squared_length: float  # the mean, of the input vectors


def random_net(data: WeightedRows, hidden: int, seed: Seed) -> Net:
    """Uniform weights, scaled so that a hidden unit's sum has a variance of about 1."""
    inputs = data.rows.x.shape[1]
    deviations = np.append(np.full(inputs, 1 / np.sqrt(max(data.squared_length, SHORTEST_SQUARED_LENGTH))), 0.5)
    hidden_weights = seed.child("hidden").uniform(-np.sqrt(3), np.sqrt(3), hidden, inputs + 1) * deviations
    output_weights = seed.child("output").uniform(-0.5, 0.5, data.classes, hidden + 1) / np.sqrt(hidden)
    output_weights[:, -1] = 0
    return Net(hidden_weights.astype(np.float32), output_weights.astype(np.float32), "relu", "softmax")


def train(start: Net, data: WeightedRows, visits: IntArray, descent: Descent, order_seed: Seed) -> Net:
    """Minimise the cross-entropy. An epoch takes the rows `visits`, in which one may stand several times."""
    problem = softmax.Problem(
        x=as_inputs(data.rows.x, start.inputs),
        labels=data.rows.labels,
        row_weights=data.weights,
        targets=in_vectors(np.eye(data.classes)),
        input_share=USUAL_SQUARED_LENGTH / max(float(data.squared_length), USUAL_SQUARED_LENGTH),
        decay=float(descent.decay),
        sparsity=float(descent.sparsity),
    )
    packed, visits = pack(start), visits.astype(np.int32)
    rates = descent.rate * (1 - np.arange(descent.epochs) / descent.epochs)
    for orders in epoch_orders(order_seed, len(visits), descent.epochs, packed.weights.size):
        softmax.train_epochs(packed, problem, visits[orders], rates[: len(orders)])
        rates = rates[len(orders) :]
    return unpack(packed.weights, start)


def probabilities(net: Net, x: FloatArray) -> FloatArray:
    """[row, class]."""
    result = np.empty((len(x), net.outputs), np.float32)
    softmax.predict(pack(net), as_inputs(x, net.inputs), result)
    return result
