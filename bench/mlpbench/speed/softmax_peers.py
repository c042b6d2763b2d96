"""Peers for the strong committee's first trainer: ReLU units, a softmax, and a rate that falls with each epoch."""

from collections.abc import Iterator
from typing import Any

import numba
import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.speed.jax_peer import import_jax, jitted, vector_widths
from mlpbench.speed.ours import log_loss
from mlpbench.speed.race import up_to_the_best_batch
from mlpbench.speed.single_peers import TIMED_ROW_EPOCHS
from mlpbench.speed.work import Contender, Work

BATCHES = (1, 8, 24, 64)


def _rates(work: Work, epochs: int) -> FloatArray:
    return (work.rate * (1 - np.arange(epochs) / epochs)).astype(np.float32)


def _validation_loss(work: Work, first: FloatArray, second: FloatArray, x: FloatArray, targets: FloatArray) -> float:
    odds = np.exp(np.maximum(x[work.train :] @ first.T, 0) @ second[:, :-1].T + second[:, -1])
    return log_loss(odds / odds.sum(axis=1, keepdims=True), targets[work.train :].argmax(axis=1))


@numba.njit(fastmath=True)  # type: ignore[untyped-decorator]
def _plain_loop(
    first: FloatArray, second: FloatArray, x: FloatArray, targets: FloatArray, orders: IntArray, rates: FloatArray
) -> None:
    """It skips the units that are off."""
    units, inputs, outputs, zero = len(first), x.shape[1], len(second), np.float32(0)
    hidden, deltas = np.ones(units + 1, np.float32), np.zeros(outputs, np.float32)
    for epoch in range(len(orders)):
        for row in orders[epoch]:
            for h in range(units):
                z = zero
                for j in range(inputs):
                    z += first[h, j] * x[row, j]
                hidden[h] = max(z, zero)
            for m in range(outputs):
                z = zero
                for h in range(units + 1):
                    z += second[m, h] * hidden[h]
                deltas[m] = np.exp(z)
            total = deltas.sum()
            for m in range(outputs):
                deltas[m] = rates[epoch] * (targets[row, m] - deltas[m] / total)
            for h in range(units):
                if hidden[h] > 0:
                    blame = zero
                    for m in range(outputs):
                        blame += deltas[m] * second[m, h]
                    for j in range(inputs):
                        first[h, j] += blame * x[row, j]
            for m in range(outputs):
                for h in range(units + 1):
                    second[m, h] += deltas[m] * hidden[h]


def numba_contenders(work: Work) -> Iterator[Contender]:
    (x, targets), start, orders = work.arrays(), work.start(), work.orders(TIMED_ROW_EPOCHS // work.train)

    def train() -> float:
        first, second = start.hidden_weights.copy(), start.output_weights.copy()
        _plain_loop(first, second, x, targets, orders, _rates(work, len(orders)))
        return _validation_loss(work, first, second, x, targets)

    yield Contender(work, train, len(orders))


def jax_contenders(work: Work) -> Iterator[Contender]:
    """Its nets share their rows and order, which a committee's do not. That is in its favour."""
    jax = import_jax()
    jnp, start, arrays = jax.numpy, work.start(), work.arrays()
    x, targets = map(jnp.asarray, arrays)

    def learn(weights: Any, step: Any) -> tuple[Any, None]:
        (first, second), (row, rate) = weights, step
        hidden = jnp.append(jax.nn.relu(first @ x[row]), 1)
        delta = rate * (targets[row] - jax.nn.softmax(second @ hidden))
        blame = (delta @ second * (hidden > 0))[:-1]
        return (first + jnp.outer(blame, x[row]), second + jnp.outer(delta, hidden)), None

    together = jax.vmap(lambda weights, steps: jax.lax.scan(learn, weights, steps)[0], (0, None))

    def contender(nets: int, width: int) -> Contender:
        train_all = jitted(together, width)
        orders = work.orders(max(1, TIMED_ROW_EPOCHS // work.train // nets))
        steps = orders.ravel(), _rates(work, len(orders)).repeat(work.train)
        weights = tuple(jnp.stack([layer] * nets) for layer in (start.hidden_weights, start.output_weights))

        def train() -> float:
            first, second = (np.asarray(layer)[0] for layer in train_all(weights, steps))
            return _validation_loss(work, first, second, *arrays)

        return Contender(work, train, len(orders), nets, {"nets": nets, "width": width})

    return (up_to_the_best_batch(contender, BATCHES, width) for width in vector_widths())
