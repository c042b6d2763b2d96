"""Train one net of two hidden layers in batches, and stop it on its held-out rows.

It sees each number scaled, and beside that as ramps between its quantiles.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from mlpbench.auto_committee.arithmetic import as_weights
from mlpbench.auto_committee.fold_data import EarlyStopping, FoldData, MemberFit
from mlpbench.auto_committee.nets import ALWAYS_ZERO, Input, TwoLayerNets, View, view_of
from mlpbench.auto_committee.tree_training import bins_of
from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.seeds import Seed
from mlpbench.kernels.minibatch import two_layers
from mlpbench.kernels.minibatch.input_layer import SWAP_PATTERNS, Inputs, Minibatch
from mlpbench.kernels.minibatch.products import TILE_ROWS
from mlpbench.kernels.simd.vector import WIDTH, vectors_for, zeros
from mlpbench.nets.orders import WORK_PER_CALL, epoch_orders

WARM_UP = 0.05  # the share of the steps in which the rate rises; it then falls to zero
SMOOTHED_SHARE, STEPS_PER_SMOOTHING = 0.05, 4  # the running mean of the weights covers about that share of the steps
PATIENCE, TOLERATED_RISE = 3, 1.02  # training ends that many evaluations after the best, if the loss has risen by this

CENTRING_ROWS = 500
UNSCALED_RAMPS = 4  # more than these are scaled down, so that a column weighs the same however finely it is cut


@dataclass(frozen=True)
class NetParams:
    hidden: int  # a multiple of 32
    batch: int  # a multiple of 16
    steps: int
    rate: float
    decay: float
    gain_decay: float
    swaps: float = 0.0  # the share of a row's columns that are taken from another row, as noise
    evaluations: int = 12  # at the held-out rows


def padded(rows: int) -> int:
    return -(-rows // TILE_ROWS) * TILE_ROWS


class NetTrainer:
    """One net with all its working memory."""

    def __init__(self, inputs: Inputs, fold_data: FoldData, params: NetParams, seed: Seed) -> None:
        self.inputs, self.fold_data, self.params, self.seed = inputs, fold_data, params, seed
        targets, rows, bands = fold_data.targets, params.batch, params.hidden // WIDTH
        ramped, table_rows = inputs.places.shape[1], len(inputs.columns) + inputs.places.shape[1] + 1
        self.net, self.smoothed, self.gradient = (self._zero_weights() for _ in range(3))
        self._randomise()
        self.batch = Minibatch(
            np.zeros((rows, inputs.first_ramps[0]), np.float32),
            np.zeros((rows, ramped), np.int32),
            np.zeros((rows, ramped), np.float32),
        )
        self.state = two_layers.Pass(
            table=zeros(table_rows, bands),
            lower=zeros(rows, bands),
            upper=zeros(rows, bands),
            lower_slopes=zeros(rows, bands),
            upper_slopes=zeros(rows, bands),
            scores=zeros(targets.outputs, rows // WIDTH),
        )
        pattern_length = SWAP_PATTERNS + len(self.net.gains) if params.swaps else 0
        self.learning = two_layers.Learning(
            targets=targets.values,
            row_weights=(targets.weights / fold_data.repeats).astype(np.float32),
            has_classes=targets.has_classes,
            power=targets.power,
            is_swapped=seed.child("swaps").uniform(0, 1, pattern_length) < params.swaps,
            errors=np.zeros((padded(targets.outputs), rows), np.float32),
            spare=zeros(rows, bands),
            turned=zeros(bands, params.hidden),
            table=zeros(table_rows, bands),
            means=zeros(len(self.net.whole)),
            squares=zeros(len(self.net.whole)),
            smoothed=self.smoothed.whole,
        )
        self.schedule = schedule_of(params)

    def learn(self, first_step: int, batches: IntArray) -> None:
        two_layers.train_batches(
            self.net,
            self.inputs,
            self.batch,
            self.state,
            self.learning,
            self.gradient,
            self.schedule,
            first_step,
            batches,
        )

    def scores(self, weights: two_layers.Weights, rows: IntArray) -> FloatArray:
        """[row, output]."""
        size = self.params.batch
        batches = np.resize(rows.astype(np.int32), (-(-len(rows) // size), size))
        out = np.empty((len(batches), *self.state.scores.shape), np.float32)
        two_layers.score_batches(weights, self.inputs, self.batch, self.state, batches, out)
        return out.transpose(0, 2, 3, 1).reshape(batches.size, len(self.state.scores))[: len(rows)]

    def batches(self) -> Iterator[tuple[int, IntArray, bool]]:
        """A first step, the batches from there, and whether an evaluation is then due. Epochs run into each other."""
        size, steps, fold_data = self.params.batch, self.params.steps, self.fold_data
        visits = np.repeat(np.arange(len(fold_data.is_held), dtype=np.int32), fold_data.repeats * ~fold_data.is_held)
        orders = epoch_orders(self.seed.child("order"), len(visits), math.ceil(steps * size / len(visits)), 1)
        most_steps = max(1, WORK_PER_CALL // (size * self.net.whole.size))
        waiting, done = visits[:0], 0
        for evaluation in range(1, self.params.evaluations + 1):
            while done < (due := steps * evaluation // self.params.evaluations):
                count = min(due - done, most_steps)
                while len(waiting) < count * size:
                    waiting = np.concatenate([waiting, visits[next(orders).ravel()]])
                yield done, waiting[: count * size].reshape(count, size), done + count == due
                waiting, done = waiting[count * size :], done + count

    def as_net(self, weights: two_layers.Weights) -> TwoLayerNets:
        """With the gains and scales folded into the first layer, and no padding."""
        inputs, hidden, outputs = self.inputs, self.params.hidden, self.fold_data.targets.outputs
        first = weights.first.reshape(-1, hidden) * (weights.gains[inputs.columns] * inputs.scales)[:, None]
        biases = weights.biases.reshape(2, hidden)
        layers = (
            [first[: inputs.plain.shape[1]], first[inputs.first_ramps[0] :], biases[0]],
            [weights.square, biases[1]],
            [weights.last.reshape(-1, hidden)[:outputs].T, weights.output_biases],
        )
        return TwoLayerNets(*(as_weights(np.vstack(layer))[None] for layer in layers))

    def _zero_weights(self) -> two_layers.Weights:
        hidden, outputs, bands = self.params.hidden, self.fold_data.targets.outputs, self.params.hidden // WIDTH
        by_unit = [len(self.inputs.columns), hidden, padded(outputs), 2]
        sizes = [*(rows * bands for rows in by_unit), vectors_for(outputs), vectors_for(self.inputs.columns.max() + 1)]
        whole = zeros(sum(sizes))
        *layers, output_biases, gains = np.split(whole, np.cumsum(sizes)[:-1])
        first, second, last, biases = (layer.reshape(-1, bands, WIDTH) for layer in layers)
        square = second.reshape(hidden, hidden)
        return two_layers.Weights(
            whole, first, second, last, biases, output_biases.ravel()[:outputs], gains.ravel(), square
        )

    def _randomise(self) -> None:
        """So that each unit's sum has a variance of about 1."""
        net, hidden = self.net, self.params.hidden
        for name, part, deviation in (
            ("first", net.first, 1 / math.sqrt(self.inputs.squared_length)),
            ("second", net.second, 1 / math.sqrt(hidden)),
            ("last", net.last[: self.fold_data.targets.outputs], 0.1 / math.sqrt(hidden)),
            ("biases", net.biases[0], 0.5),
        ):
            part[:] = self.seed.child(name).uniform(-deviation, deviation, *part.shape) * math.sqrt(3)
        net.output_biases[:], net.gains[:] = self.fold_data.base_scores, 1


def schedule_of(params: NetParams) -> two_layers.StepSchedule:
    counts = np.arange(1, params.steps + 1)
    shares = counts / params.steps
    rates = params.rate * np.minimum(shares / WARM_UP, (1 - shares) / (1 - WARM_UP))
    unbiased = np.sqrt(1 - np.cumprod(np.full(params.steps, two_layers.MEMORY)))
    follows = np.maximum(1 / (SMOOTHED_SHARE * params.steps), 4 / (counts + 4)) * STEPS_PER_SMOOTHING
    follows = np.minimum(follows, 1) * (counts % STEPS_PER_SMOOTHING == 1)
    parts = (rates * unbiased, 1 - rates * params.decay, 1 - rates * params.gain_decay, follows)
    return two_layers.StepSchedule(*(part.astype(np.float32) for part in parts))


def train_net(inputs: Inputs, fold_data: FoldData, params: NetParams, seed: Seed) -> MemberFit[TwoLayerNets]:
    """The running mean of the weights, at the evaluation with the least loss or else after the given length."""
    trainer = NetTrainer(inputs, fold_data, params, seed)
    stopping = EarlyStopping(fold_data, PATIENCE, tolerated_rise=TOLERATED_RISE)
    for first_step, batches, is_evaluated in trainer.batches():
        trainer.learn(first_step, batches)
        if is_evaluated and stopping.is_best(trainer.scores(trainer.smoothed, fold_data.held_rows)):
            best = trainer.smoothed.whole.copy()
        if stopping.should_stop:
            break
    trainer.smoothed.whole[:] = best
    return MemberFit(partial(trainer.as_net, trainer.smoothed), stopping.best_scores, stopping.best_evaluation)


def fit_view(x: FloatArray, ramps: int) -> View:
    """Every input is centred. One with two values is a flag, and a constant one is left out."""
    plain: list[Input] = []
    ramped: list[Input] = []
    for source, (cells, low, high) in enumerate(zip(x.T, x.min(axis=0).tolist(), x.max(axis=0).tolist(), strict=True)):
        if low == high:
            continue
        if ((cells == low) | (cells == high)).all():
            plain.append(Input(source, low, high - low, is_ramp=1))
            continue
        column = np.sort(cells)
        lower, median, upper = _quantiles(column, 4)[1:4]
        plain.append(Input(source, median, (upper - lower) or (high - low) / 2, is_ramp=0))
        edges = np.unique(_quantiles(column, ramps)) if ramps else np.empty(0)
        if len(edges) > 2:
            ramped += [Input(source, low, high - low, is_ramp=1) for low, high in pairwise(edges.tolist())]
    view = view_of([*(plain or [ALWAYS_ZERO]), *ramped])
    sample = x[:: 1 + len(x) // CENTRING_ROWS]
    return View(view.sources, view.origins, view.spans, view.is_ramp, view(sample).mean(axis=0, dtype=np.float64))


def _quantiles(ordered: FloatArray, parts: int) -> FloatArray:
    return np.asarray(ordered[(2 * np.arange(parts + 1) * (len(ordered) - 1) + parts) // (2 * parts)], np.float64)


def kernel_inputs(view: View, x: FloatArray, column_of_input: IntArray) -> Inputs:
    """What the view makes of the rows, with each column's ramps as one number."""
    plain = view.plain_count
    sources, firsts, counts = np.unique(view.sources[plain:], return_index=True, return_counts=True)
    places = np.empty((len(x), len(sources)), np.float32)
    for number, (source, first, count) in enumerate(zip(sources, firsts + plain, counts, strict=True)):
        origins, spans = view.origins[first : first + count], view.spans[first : first + count]
        ramp = bins_of(origins[1:], x[:, source])
        places[:, number] = (ramp + (x[:, source] - origins.take(ramp)) / spans.take(ramp)).clip(0, count - 1e-4)

    def with_padding(by_input: Array) -> Array:
        return np.insert(by_input, [plain] * (padded(plain) - plain), 0)

    scales = np.r_[np.ones(plain), np.repeat(np.sqrt(UNSCALED_RAMPS / counts.clip(UNSCALED_RAMPS)), counts)]
    squares = np.square(view(x[:: 1 + len(x) // 200]) * scales)
    return Inputs(
        plain=view.part(slice(plain))(x),
        places=places,
        first_ramps=(padded(plain) + np.r_[0, np.cumsum(counts)]).astype(np.int32),
        columns=with_padding(column_of_input[view.sources]).astype(np.int32),
        scales=with_padding(scales).astype(np.float32),
        centres=with_padding(view.centres).astype(np.float32),
        squared_length=max(float(squares.mean(axis=0).sum()), 1e-2),
    )
