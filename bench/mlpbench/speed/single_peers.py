"""Peers that train one net at a time: a plain Numba loop and scikit-learn."""

from collections.abc import Iterator

import numba
import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.speed.work import Contender, Work

TIMED_ROW_EPOCHS = 20_000


@numba.njit(fastmath=True)  # type: ignore[untyped-decorator]
def plain_loop(
    first: FloatArray,
    second: FloatArray,
    x: FloatArray,
    targets: FloatArray,
    orders: IntArray,
    rate: float,
    logistic: bool,
) -> float:
    """The loop that anyone would write first, in float32 with fastmath. Returns the lowest validation error."""
    one, step = np.float32(1), np.float32(rate)
    units, inputs, outputs, train = len(first), x.shape[1], len(second), orders.shape[1]
    hidden, deltas, lowest = np.ones(units + 1, np.float32), np.zeros(outputs, np.float32), np.finfo(np.float32).max
    for order in orders:
        error = np.float32(0)
        for position in range(len(x)):
            row = order[position] if position < train else position
            for h in range(units):
                z = np.float32(0)
                for j in range(inputs):
                    z += first[h, j] * x[row, j]
                hidden[h] = one / (one + np.exp(-z)) if logistic else np.tanh(z)
            for m in range(outputs):
                z = np.float32(0)
                for h in range(units + 1):
                    z += second[m, h] * hidden[h]
                y = one / (one + np.exp(-z)) if logistic else np.tanh(z)
                deltas[m] = step * (targets[row, m] - y) * (y * (one - y) if logistic else one - y * y)
                error += (targets[row, m] - y) * (targets[row, m] - y) * np.float32(position >= train)
            if position >= train:
                continue
            for h in range(units):
                blame, y = np.float32(0), hidden[h]
                for m in range(outputs):
                    blame += deltas[m] * second[m, h]
                blame *= y * (one - y) if logistic else one - y * y
                for j in range(inputs):
                    first[h, j] += blame * x[row, j]
            for m in range(outputs):
                for h in range(units + 1):
                    second[m, h] += deltas[m] * hidden[h]
        lowest = min(lowest, error)
    return float(lowest / (len(x) - train))


def numba_contenders(work: Work) -> Iterator[Contender]:
    (x, targets), start, orders = work.arrays(), work.start(), work.orders(TIMED_ROW_EPOCHS // work.train)

    def train() -> float:
        first, second = start.hidden_weights.copy(), start.output_weights.copy()
        return float(plain_loop(first, second, x, targets, orders, work.rate, work.unit == "logistic"))

    yield Contender(work, train, len(orders))


def sklearn_contenders(work: Work) -> Iterator[Contender]:
    """Its regressor has the squared error, and a linear output."""
    from sklearn.neural_network import MLPRegressor

    (x, targets), start, order = work.arrays(), work.start(), work.orders(1)[0]
    x, targets = x[:, :-1], targets.squeeze()
    settings = {"solver": "sgd", "batch_size": 1, "momentum": 0, "alpha": 0, "learning_rate_init": work.rate}
    net = MLPRegressor(hidden_layer_sizes=(work.hidden,), activation=work.unit, shuffle=False, **settings)
    net.partial_fit(x[:1], targets[:1])  # which makes its weights

    def epoch() -> float:
        for number, layer in enumerate((start.hidden_weights, start.output_weights)):
            net.coefs_[number][:], net.intercepts_[number][:] = layer[:, :-1].T, layer[:, -1]
        outputs = net.partial_fit(x[order], targets[order]).predict(x[work.train :])
        return float(((outputs - targets[work.train :]) ** 2).sum()) / work.validation

    yield Contender(work._replace(linear_output=True), epoch, 1)
