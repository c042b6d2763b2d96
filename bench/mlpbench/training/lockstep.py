"""Train many copies of one net, each on its own targets, on the lane trainer."""

from dataclasses import dataclass, replace

import numpy as np

from mlpbench.arrays import Array, FloatArray, IntArray
from mlpbench.errors import InputError
from mlpbench.kernels import lanes
from mlpbench.kernels.activations import UNITS
from mlpbench.kernels.stopping import DIVERGED, fresh_progress
from mlpbench.kernels.vector import WIDTH, vectors_for, zeros
from mlpbench.seeds import Seed
from mlpbench.training.net import Fit, Net, Rows, Trial, as_inputs
from mlpbench.training.orders import epoch_orders


@dataclass(frozen=True, eq=False)
class Batch:
    """The trained nets, in the order of their targets."""

    start: Net
    best: FloatArray  # [group, weight, WIDTH]
    lane_of: IntArray  # [net]
    progress: Array  # [net]
    learning_rate: float

    def __len__(self) -> int:
        return len(self.lane_of)

    @property
    def diverged(self) -> Array:
        return np.asarray(self.progress["state"] == DIVERGED)

    def accuracies(self, rows: Rows) -> FloatArray:
        """Per cent of the rows that each net classifies rightly."""
        logits, scratch = (
            zeros(len(self.best), len(rows)),
            lanes.scratch_for(self.start.inputs, self.start.hidden),
        )
        lanes.predict(self.best, self.start.hidden, as_inputs(rows.x, self.start.inputs), scratch, logits)
        right = ((logits > 0) == (rows.labels == 1)[:, None]).sum(axis=1)
        return np.asarray(100 * right.ravel()[self.lane_of] / len(rows))

    def fit(self, index: int) -> Fit:
        group, lane = divmod(int(self.lane_of[index]), WIDTH)
        hidden, output = np.split(self.best[group, :, lane].copy(), [self.start.hidden_weights.size])
        net = replace(self.start, hidden_weights=hidden.reshape(self.start.hidden, -1), output_weights=output[None])
        error, best_epoch, epochs, state = self.progress[index].item()
        diverged = state == DIVERGED
        return Fit(net, best_epoch, epochs, np.nan if diverged else error, diverged, self.learning_rate)


def train(start: Net, trial: Trial, targets: FloatArray, validation_targets: FloatArray, order_seed: Seed) -> Batch:
    """One net for each row of `targets` [net, training row]. Nets with equal targets are trained once.

    `validation_targets` is [validation row], or [net, validation row] where each net stops on its own.
    """
    if (start.outputs, start.hidden_unit, start.inputs) != (1, "tanh", trial.train.x.shape[1]):
        raise InputError("the lane trainer takes nets with the data's inputs, tanh hidden units and one output")
    rows, schedule = len(trial.train), trial.schedule
    stop_targets = np.broadcast_to(validation_targets, (len(targets), len(trial.validation)))
    lessons = np.hstack([targets, stop_targets], dtype=np.float32)
    if targets.shape[1] != rows or not np.isfinite(lessons).all():
        raise InputError("each net needs one finite target for each training row")
    numbers: dict[bytes, int] = {}
    twin_of = np.array([numbers.setdefault(lesson.tobytes(), len(numbers)) for lesson in lessons])
    lessons = lessons[np.unique(twin_of, return_index=True)[1]]

    running = len(lessons)
    flat = np.concatenate([start.hidden_weights.ravel(), start.output_weights.ravel()])
    state = lanes.Lanes(
        weights=_in_lanes(np.broadcast_to(flat, (running, len(flat)))),
        best=zeros(vectors_for(running), len(flat)),
        targets=_in_lanes(lessons[:, :rows]),
        validation_targets=_in_lanes(lessons[:, rows:]),
        net_in_lane=np.arange(running),
        progress=fresh_progress(running),
        hidden=start.hidden,
        output_unit=UNITS[start.output_unit],
    )
    scratch = lanes.scratch_for(start.inputs, start.hidden)
    rate, patience = float(schedule.learning_rate), int(schedule.patience or schedule.max_epochs)
    for orders in epoch_orders(order_seed, rows, schedule.max_epochs, state.weights.size):
        running = lanes.train_epochs(state, scratch, running, trial.train.x, trial.validation.x, orders, rate, patience)
        if not running:
            break
    return Batch(start, state.best, np.argsort(state.net_in_lane)[twin_of], state.progress[twin_of], rate)


def _in_lanes(values: FloatArray) -> FloatArray:
    """[net, n] as [group, n, WIDTH]."""
    packed, nets = zeros(vectors_for(len(values)), values.shape[1]), np.arange(len(values))
    packed[nets // WIDTH, :, nets % WIDTH] = values
    return packed
