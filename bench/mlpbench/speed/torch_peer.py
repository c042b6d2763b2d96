"""PyTorch, with many tanh nets in one tensor, as it comes and through torch.compile."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mlpbench.speed.race import up_to_the_best_batch
from mlpbench.speed.work import BatchWork, Contender, Work, forward, step

BATCHES = (64, 256, 1024)
ROWS_A_CALL = 4


def import_torch() -> Any:
    import torch

    torch.set_num_threads(1)
    return torch


def torch_contenders(work: Work) -> Iterator[Contender]:
    torch = import_torch()
    x, targets = map(torch.from_numpy, work.arrays())
    targets, order = targets[:, :, None, None], work.orders(1)[0].tolist()

    def contender(nets: int) -> Contender:
        start = [torch.from_numpy(layer) for layer in work.copies(nets)]

        def epoch() -> float:
            with torch.inference_mode():
                first, second, bias = (layer.clone() for layer in start)
                first = first.flatten(1)
                for row in order:
                    hidden = (x[row] @ first).tanh_().view(work.hidden, nets)
                    output = (hidden * second).sum(1, keepdim=True).add_(bias).tanh_()
                    delta = work.rate * (targets[row] - output) * (1 - output * output)
                    blame = delta * second if work.outputs == 1 else (delta * second).sum(0)
                    first.addr_(x[row], (blame * (1 - hidden * hidden)).view(-1))
                    second.addcmul_(hidden, delta)
                    bias.add_(delta)
                return _validation_error(work, x, targets, first, second, bias)

        return Contender(work, epoch, 1, nets, {"nets": nets})

    yield up_to_the_best_batch(contender, BATCHES)


def compiled_contenders(work: Work) -> Iterator[Contender]:
    """A call costs more than a small step, so each takes several rows. The last is filled up with rows of rate 0."""
    torch = import_torch()
    x, targets = map(torch.from_numpy, work.arrays())
    order = np.resize(work.orders(1)[0].astype(int), (-(-work.train // ROWS_A_CALL), ROWS_A_CALL))
    rates = np.float32(work.rate) * (np.arange(order.size) < work.train).reshape(order.shape)
    calls = list(zip(x[order], targets[order], torch.from_numpy(rates), strict=True))

    def learn(first: Any, second: Any, bias: Any, rows: Any, wanted: Any, its_rates: Any) -> tuple[Any, Any, Any]:
        for k in range(ROWS_A_CALL):
            hidden = (rows[k, :, None, None] * first).sum(0).tanh()
            output = ((hidden * second).sum(1, keepdim=True) + bias).tanh()
            delta = its_rates[k] * (wanted[k, :, None, None] - output) * (1 - output * output)
            blame = (delta * second).sum(0) * (1 - hidden * hidden)
            first, second, bias = first + rows[k, :, None, None] * blame, second + hidden * delta, bias + delta
        return first, second, bias

    torch.compiler.reset()  # it compiles only so many shapes of one function
    compiled = torch.compile(learn)

    def contender(nets: int) -> Contender:
        start = [torch.from_numpy(layer) for layer in work.copies(nets)]
        for layer in start:
            torch._dynamo.mark_dynamic(layer, 2)

        def epoch() -> float:
            with torch.no_grad():
                weights = start
                for call in calls:
                    weights = compiled(*weights, *call)
                return _validation_error(work, x, targets[:, :, None, None], *weights)

        return Contender(work, epoch, 1, nets, {"nets": nets})

    yield up_to_the_best_batch(contender, BATCHES)


def _validation_error(work: Work, x: Any, targets: Any, first: Any, second: Any, bias: Any) -> float:
    """Of the first net, though all are judged."""
    hidden = (x[work.train :] @ first.flatten(1)).tanh_().view(work.validation, 1, work.hidden, -1)
    output = ((hidden * second).sum(2, keepdim=True) + bias).tanh_()
    return float((output - targets[work.train :]).square().sum((0, 1, 2))[0]) / work.validation


def torch_batch_contenders(work: Work) -> Iterator[Contender]:
    """For the minibatch race. In its favour, batches are drawn already."""
    torch, race = import_torch(), BatchWork(work)
    x, targets, batches, rates = map(torch.from_numpy, (*race.rows, race.batches.astype(int), race.rates))
    start, steps = list(map(torch.from_numpy, race.weights)), list(zip(batches, rates, strict=True))

    @torch.compile(dynamic=False, options={"cpp_wrapper": True})  # type: ignore[untyped-decorator]
    def learn(state: Any, rows: Any, its_rates: Any) -> Any:
        return step(state, x[rows], targets[rows], its_rates, torch.softmax, torch.rsqrt)

    def run() -> float:
        with torch.no_grad():
            state = [start, *([0 * part for part in start] for _ in range(3))]
            for rows, its_rates in steps:
                state = learn(state, rows, its_rates)
            return race.loss(forward(state[-1], x[work.train :])[-1])

    yield Contender(work, run, race.epochs)
