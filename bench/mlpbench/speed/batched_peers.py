"""JAX and PyTorch, with many one-output nets batched into one tensor."""

import os
from collections.abc import Iterator
from typing import Any

from mlpbench.speed.work import Contender, Work

BATCHES = (16, 64, 256, 1024, 4096)


def jax_contenders(work: Work) -> Iterator[Contender]:
    os.environ.setdefault("XLA_FLAGS", "--xla_cpu_multi_thread_eigen=false")
    os.environ.setdefault("JAX_PLATFORMS", "cpu")
    import jax
    import jax.numpy as jnp

    x, targets = map(jnp.asarray, work.arrays())

    def learn(weights: Any, row: Any) -> tuple[Any, None]:
        first, second, bias = weights
        hidden = jnp.tanh(x[row] @ first).reshape(second.shape)
        output = jnp.tanh((hidden * second).sum(0) + bias)
        delta = work.rate * (targets[row] - output) * (1 - output**2)
        steps = (delta * second * (1 - hidden**2)).ravel()
        return (first + jnp.outer(x[row], steps), second + hidden * delta, bias + delta), None

    def epoch(weights: Any, order: Any) -> tuple[Any, Any]:
        first, second, bias = weights = jax.lax.scan(learn, weights, order)[0]
        hidden = jnp.tanh(x[work.train :] @ first).reshape(-1, *second.shape)
        return weights, ((jnp.tanh((hidden * second).sum(1) + bias) - targets[work.train :]) ** 2).sum(0)

    train = jax.jit(lambda weights, orders: jax.lax.scan(epoch, weights, orders))

    def contender(nets: int) -> Contender:
        shapes = (work.inputs + 1, work.hidden * nets), (work.hidden, nets), (nets,)
        weights, orders = (
            tuple(jnp.asarray(work.weights(*shape)) for shape in shapes),
            work.orders(max(1, 2048 // nets)),
        )
        return Contender(lambda: jax.block_until_ready(train(weights, orders)), nets * len(orders), {"nets": nets})

    return map(contender, BATCHES)


def torch_contenders(work: Work) -> Iterator[Contender]:
    import torch

    torch.set_num_threads(1)
    x, targets = map(torch.from_numpy, work.arrays())
    order = work.orders(1)[0].tolist()

    def contender(nets: int) -> Contender:
        shapes = (work.inputs + 1, work.hidden * nets), (work.hidden, nets), (nets,)
        first, second, bias = (torch.from_numpy(work.weights(*shape)) for shape in shapes)

        def epoch() -> Any:
            with torch.inference_mode():
                for row in order:
                    hidden = (x[row] @ first).tanh_().view(second.shape)
                    output = (hidden * second).sum(0).add_(bias).tanh_()
                    delta = work.rate * (targets[row] - output) * (1 - output * output)
                    first.addr_(x[row], (delta * second * (1 - hidden * hidden)).view(-1))
                    second.addcmul_(hidden, delta)
                    bias.add_(delta)
                hidden = (x[work.train :] @ first).tanh_().view(-1, *second.shape)
                return (((hidden * second).sum(1) + bias).tanh_() - targets[work.train :]).square().sum(0)

        return Contender(epoch, nets, {"nets": nets})

    return map(contender, BATCHES)
