"""JAX and PyTorch, with many tanh nets batched into one tensor."""

import os
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import numpy as np

from mlpbench.arrays import FloatArray
from mlpbench.speed.work import Contender, Work

BATCHES = (16, 64, 256, 1024, 4096)


def _copies(work: Work, nets: int) -> list[FloatArray]:
    """The start's weights: [input + 1, hidden * net], [output, hidden, net] and [output, 1, net]."""
    start = work.start()
    layers = start.hidden_weights.T, start.output_weights[:, :-1, None], start.output_weights[:, -1:, None]
    return [np.repeat(layer, nets, axis=-1) for layer in layers]


def import_jax() -> ModuleType:
    os.environ.setdefault("XLA_FLAGS", "--xla_cpu_multi_thread_eigen=false")
    os.environ.setdefault("JAX_PLATFORMS", "cpu")
    import jax

    module: ModuleType = jax
    return module


def jax_contenders(work: Work) -> Iterator[Contender]:
    jax = import_jax()
    jnp = jax.numpy
    x, targets = map(jnp.asarray, work.arrays())
    targets = targets[:, :, None, None]

    def learn(weights: Any, row: Any) -> tuple[Any, None]:
        first, second, bias = weights
        hidden = jnp.tanh(x[row] @ first).reshape(second.shape[1:])
        output = jnp.tanh((hidden * second).sum(1, keepdims=True) + bias)
        delta = work.rate * (targets[row] - output) * (1 - output**2)
        steps = ((delta * second).sum(0) * (1 - hidden**2)).ravel()
        return (first + jnp.outer(x[row], steps), second + hidden * delta, bias + delta), None

    def epoch(weights: Any, order: Any) -> tuple[Any, Any]:
        first, second, bias = weights = jax.lax.scan(learn, weights, order)[0]
        hidden = jnp.tanh(x[work.train :] @ first).reshape(-1, 1, *second.shape[1:])
        output = jnp.tanh((hidden * second).sum(2, keepdims=True) + bias)
        return weights, ((output - targets[work.train :]) ** 2).sum((0, 1, 2)) / work.validation

    train = jax.jit(lambda weights, orders: jax.lax.scan(epoch, weights, orders)[1].min(0))

    def contender(nets: int) -> Contender:
        weights, orders = tuple(map(jnp.asarray, _copies(work, nets))), work.orders(max(1, 2048 // nets))
        return Contender(work, lambda: float(np.asarray(train(weights, orders))[0]), len(orders), nets, {"nets": nets})

    return map(contender, BATCHES)


def torch_contenders(work: Work) -> Iterator[Contender]:
    import torch

    torch.set_num_threads(1)
    x, targets = map(torch.from_numpy, work.arrays())
    targets, order = targets[:, :, None, None], work.orders(1)[0].tolist()

    def contender(nets: int) -> Contender:
        start = [torch.from_numpy(layer) for layer in _copies(work, nets)]

        def epoch() -> float:
            with torch.inference_mode():
                first, second, bias = (layer.clone() for layer in start)
                for row in order:
                    hidden = (x[row] @ first).tanh_().view(work.hidden, nets)
                    output = (hidden * second).sum(1, keepdim=True).add_(bias).tanh_()
                    delta = work.rate * (targets[row] - output) * (1 - output * output)
                    blame = delta * second if work.outputs == 1 else (delta * second).sum(0)
                    first.addr_(x[row], (blame * (1 - hidden * hidden)).view(-1))
                    second.addcmul_(hidden, delta)
                    bias.add_(delta)
                hidden = (x[work.train :] @ first).tanh_().view(-1, 1, work.hidden, nets)
                output = ((hidden * second).sum(2, keepdim=True) + bias).tanh_()
                return float((output - targets[work.train :]).square().sum((0, 1, 2))[0]) / work.validation

        return Contender(work, epoch, 1, nets, {"nets": nets})

    return map(contender, BATCHES)
