"""JAX, with many nets in one tensor.

Its speed depends on how the step is written. With units and nets on one axis, or with an axis for a single output, XLA
is several times slower. Which of `FORMS` is fastest depends on the shape, so each is offered.
"""

import os
from collections.abc import Iterator, Sequence
from itertools import product
from types import ModuleType
from typing import Any

import numpy as np

from mlpbench.core.records.record import Params
from mlpbench.kernels.simd.cpu import HAS_AVX512
from mlpbench.speed.race import up_to_the_best_batch
from mlpbench.speed.work import BatchWork, Contender, Work, forward, step

BATCHES = (32, 64, 128)
FORMS = ("product", "unrolled", "sums")


def import_jax() -> ModuleType:
    os.environ.setdefault("XLA_FLAGS", "--xla_cpu_multi_thread_eigen=false")
    os.environ.setdefault("JAX_PLATFORMS", "cpu")
    import jax

    module: ModuleType = jax
    return module


def vector_widths() -> tuple[int, ...]:
    """In bits. XLA prefers 256 even where the CPU has more."""
    return (256, 512) if HAS_AVX512 else (256,)


def jitted(function: Any, width: int) -> Any:
    return import_jax().jit(function, compiler_options={"xla_cpu_prefer_vector_width": width})


def _trainer(work: Work, form: str, width: int) -> Any:
    """From weights and orders to each net's lowest validation error."""
    jax = import_jax()
    jnp, (x, targets) = jax.numpy, map(jax.numpy.asarray, work.arrays())
    several = work.outputs > 1
    squash = jnp.tanh if work.unit == "tanh" else jax.nn.sigmoid
    targets = targets[:, :, None, None] if several else targets

    def slope(y: Any) -> Any:
        return 1 - y**2 if work.unit == "tanh" else y * (1 - y)

    def output_of(hidden: Any, second: Any, bias: Any) -> Any:
        return squash((hidden * second).sum(-2, keepdims=several) + bias)

    def learn(weights: Any, row: Any) -> tuple[Any, None]:
        (first, second, bias), inputs = weights, x[row]
        sums = sum(map(jnp.multiply, inputs, first)) if form == "sums" else jnp.tensordot(inputs, first, 1)
        hidden = squash(sums)
        output = output_of(hidden, second, bias)
        delta = work.rate * (targets[row] - output) * slope(output)
        blame = (delta * second).sum(0) if several else delta * second
        return (first + inputs[:, None, None] * (blame * slope(hidden)), second + hidden * delta, bias + delta), None

    def epoch(weights: Any, order: Any) -> tuple[Any, Any]:
        first, second, bias = weights = jax.lax.scan(learn, weights, order, unroll=4 if form == "unrolled" else 1)[0]
        hidden = squash(jnp.tensordot(x[work.train :], first, 1))
        misses = output_of(hidden[:, None] if several else hidden, second, bias) - targets[work.train :]
        return weights, (misses**2).reshape(-1, first.shape[-1]).sum(0) / work.validation

    return jitted(lambda weights, orders: jax.lax.scan(epoch, weights, orders)[1].min(0), width)


def jax_contenders(work: Work, batches: Sequence[int] = BATCHES) -> Iterator[Contender]:
    def contender(nets: int, form: str, width: int) -> Contender:
        first, second, bias = map(import_jax().numpy.asarray, work.copies(nets))
        weights = (first, second, bias) if work.outputs > 1 else (first, second[0], bias[0, 0])
        train, orders = _trainer(work, form, width), work.orders(max(1, 400_000 // work.train // nets // work.outputs))
        params: Params = {"nets": nets, "form": form, "width": width}
        return Contender(work, lambda: float(np.asarray(train(weights, orders))[0]), len(orders), nets, params)

    return (up_to_the_best_batch(contender, batches, *form) for form in product(FORMS, vector_widths()))


def jax_batch_contenders(work: Work) -> Iterator[Contender]:
    """For the minibatch race. In its favour, batches are drawn already, and several nets at once share them."""
    jax, race = import_jax(), BatchWork(work)
    x, targets, batches, rates = map(jax.numpy.asarray, (*race.rows, race.batches, race.rates))

    def learn(state: Any, its: Any) -> tuple[Any, None]:
        return step(state, x[its[0]], targets[its[0]], its[1], jax.nn.softmax, jax.lax.rsqrt), None

    def train_one(weights: Any) -> Any:
        state = [weights, *([0 * part for part in weights] for _ in range(3))]
        return forward(jax.lax.scan(learn, state, (batches, rates))[0][-1], x[work.train :])[-1]

    def contender(nets: int, width: int) -> Contender:
        train = jitted(jax.vmap(train_one) if nets > 1 else train_one, width)
        weights = [jax.numpy.asarray([part] * nets if nets > 1 else part) for part in race.weights]

        def run() -> float:
            return race.loss(train(weights).reshape(nets, work.validation, -1)[0])

        return Contender(work, run, race.epochs, nets, {"nets": nets, "width": width})

    return (up_to_the_best_batch(contender, (1, 4), width) for width in vector_widths())
