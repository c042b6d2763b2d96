"""JAX and compiled PyTorch, as peers of the minibatch trainer. They are handed their batches already drawn."""

from collections.abc import Iterator
from typing import Any

from mlpbench.speed.batch_work import BatchWork, forward, step
from mlpbench.speed.jax_peer import import_jax, jitted, vector_widths
from mlpbench.speed.race import up_to_the_best_batch
from mlpbench.speed.torch_peer import import_torch
from mlpbench.speed.work import Contender, Work


def jax_contenders(work: Work) -> Iterator[Contender]:
    """Several nets at once share their batches, which a committee's do not. That is in its favour."""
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


def torch_contenders(work: Work) -> Iterator[Contender]:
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
