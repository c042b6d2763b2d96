"""Train many copies of one net, each on its own targets, on the lane trainer."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from mlpbench.core.arrays import Array, BoolArray, FloatArray, IntArray, as_inputs
from mlpbench.core.errors import InputError
from mlpbench.core.fingerprint import distinct_rows
from mlpbench.core.runner.task import borrowed
from mlpbench.core.seeds import Seed
from mlpbench.kernels.compiler.jit import is_compiled
from mlpbench.kernels.compiler.watching import watched
from mlpbench.kernels.online import class_lanes, few_inputs, lanes
from mlpbench.kernels.online.stopping import DIVERGED, Epochs, fresh_progress
from mlpbench.kernels.simd.activations import UNITS
from mlpbench.kernels.simd.vector import WIDTH, in_lanes, vectors_for, zeros
from mlpbench.nets.net import Fit, Net, Rows, Trial
from mlpbench.nets.orders import epoch_orders

FEWEST_LANES_FOR_A_THREAD = lanes.PACK * WIDTH


@dataclass(frozen=True, eq=False)
class LaneFits:
    """The trained nets, in the order of their targets."""

    start: Net
    best: FloatArray  # [group, weight, WIDTH]
    lane_of: IntArray  # [net]
    progress: Array  # [net]
    learning_rate: float
    curves: Sequence[FloatArray]  # by net; each is empty unless the trial keeps them
    is_linear: BoolArray  # [net]

    @property
    def validation_errors(self) -> FloatArray:
        """NaN where a net diverged."""
        return np.where(self.progress["state"] == DIVERGED, np.nan, self.progress["best_error"])

    def accuracies(self, rows: Rows) -> FloatArray:
        """Per cent of the rows that each net classifies rightly."""
        net, x = self.start, as_inputs(rows.x, self.start.inputs)
        scratch = lanes.scratch_for(net.inputs, net.hidden, net.outputs)
        if net.outputs == 1:
            logits = zeros(len(self.best), len(rows))
            lanes.predict(self.best, net.hidden, x, scratch, logits)
            is_right = (logits > 0) == (rows.labels == 1)[:, None]
        else:
            logits = zeros(len(self.best), len(rows), net.outputs)
            class_lanes.predict(self.best, net.hidden, x, scratch, logits)
            is_right = logits.argmax(axis=2) == rows.labels[:, None]
        right_by_lane = is_right.sum(axis=1).ravel()
        return np.asarray(100 * right_by_lane[self.lane_of] / len(rows))

    def fit(self, index: int) -> Fit:
        group, lane = divmod(int(self.lane_of[index]), WIDTH)
        net = self.start.with_weights(self.best[group, :, lane])
        net = replace(net, output_unit="linear") if self.is_linear[index] else net
        return Fit.from_progress(net, self.progress[index], self.learning_rate, self.curves[index])


def train(
    start: Net,
    trial: Trial,
    targets: FloatArray,
    validation_targets: FloatArray,
    order_seed: Seed,
    is_linear: BoolArray | bool = False,
) -> LaneFits:
    """One net for each of `targets` [net, training row, output]. Nets with equal targets are trained once.

    `validation_targets` is [validation row, output], or [net, validation row, output] where each net stops on its own.
    A net that `is_linear` has that output in place of the start's.
    """
    if (start.hidden_unit, start.inputs) != ("tanh", trial.inputs):
        raise InputError("the lane trainer takes nets with the data's inputs and tanh hidden units")
    nets, rows, schedule = len(targets), len(trial.train), trial.schedule
    validation_targets = np.broadcast_to(validation_targets, (nets, len(trial.validation), start.outputs))
    is_linear = np.broadcast_to(is_linear, nets)
    parts = (targets, validation_targets, is_linear)
    all_targets = np.hstack([part.reshape(nets, -1) for part in parts], dtype=np.float32)
    if targets.shape[1:] != (rows, start.outputs) or not np.isfinite(all_targets).all():
        raise InputError("each net needs one finite target for each training row and output")
    first_rows, place_of = distinct_rows(all_targets)
    in_order = np.sort(first_rows)  # neighbours are alike, and tend to stop together
    distinct, original_of = all_targets[in_order], np.searchsorted(in_order, first_rows[place_of])

    running = len(distinct)
    weights = start.all_weights()
    state = lanes.Lanes(
        weights=in_lanes(np.broadcast_to(weights, (running, len(weights)))),
        best=zeros(vectors_for(running), len(weights)),
        targets=in_lanes(distinct[:, : rows * start.outputs]),
        validation_targets=in_lanes(distinct[:, rows * start.outputs : -1]),
        net_in_lane=np.arange(running),
        progress=fresh_progress(running),
        hidden=start.hidden,
        output_unit=UNITS["linear" if is_linear.all() else start.output_unit],
        is_linear=in_lanes(distinct[:, -1:] if is_linear.any() != is_linear.all() else distinct[:, :0]),
        curves=np.zeros((running if trial.keeps_curves else 0, schedule.max_epochs, 2), np.float32),
        squares=zeros(vectors_for(running)),
    )
    for orders in epoch_orders(order_seed, rows, schedule.max_epochs, state.weights.size):
        running = _train_on_free_cores(state, running, start, trial, orders)
        if not running:
            break
    lane_of = np.argsort(state.net_in_lane)
    curves = [state.curves[net] for net in original_of] if trial.keeps_curves else [np.zeros((0, 2))] * nets
    progress, rate = state.progress[original_of], float(schedule.learning_rate)
    return LaneFits(start, state.best, lane_of[original_of], progress, rate, curves, is_linear)


def _train_on_free_cores(state: lanes.Lanes, running: int, start: Net, trial: Trial, orders: IntArray) -> int:
    """Some epochs. No lane reads another, so threads can share them out. Returns how many still run."""

    def train_share(first: int, stop: int) -> int:
        return train_epochs(state.from_lane(first), stop - first, start, trial, orders)

    with borrowed(running // FEWEST_LANES_FOR_A_THREAD - 1) as helpers:
        if not helpers:
            return train_share(0, running)
        firsts = [vectors_for(running * share // (helpers + 1)) * WIDTH for share in range(helpers + 1)]
        with ThreadPoolExecutor(helpers) as pool:
            others = pool.map(train_share, firsts[1:], [*firsts[2:], running])
            train_share(0, firsts[1])
            list(others)  # raises what they raised
    return lanes.repack(state, running)


def train_epochs(state: lanes.Lanes, running: int, net: Net, trial: Trial, orders: IntArray) -> int:
    """Train the first `running` lanes on `orders` [epoch, row]. Returns how many still run."""
    rate, patience = float(trial.schedule.learning_rate), trial.schedule.epochs_without_gain
    work = (running, Epochs(trial.train.x, trial.validation.x, orders, rate, patience))
    if net.outputs > 1:
        return class_lanes.train_epochs(state, lanes.scratch_for(net.inputs, net.hidden, net.outputs), *work)
    # A kernel for few inputs takes about three seconds to compile, so only a long job waits for one.
    if net.inputs <= few_inputs.MOST_INPUTS and (trial.is_long_job or is_compiled(few_inputs.TRAINERS[net.inputs])):
        with watched("the trainer for few inputs", say=lambda _: None):
            return few_inputs.TRAINERS[net.inputs](state, few_inputs.scratch_for(net.inputs, net.hidden), *work)
    return lanes.train_epochs(state, lanes.scratch_for(net.inputs, net.hidden, 1), *work)
