"""Train committees whose members learn together, on the joint trainer."""

from collections.abc import Sequence

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.core.errors import InputError
from mlpbench.core.seeds import Seed
from mlpbench.kernels.online import joint
from mlpbench.kernels.online.stopping import fresh_progress
from mlpbench.kernels.simd.activations import UNITS
from mlpbench.kernels.simd.vector import WIDTH, in_lanes, zeros
from mlpbench.nets.net import Fit, Net, Trial, targets_for
from mlpbench.nets.orders import epoch_orders


def train(
    starts: Sequence[Sequence[Net]], couplings: Sequence[float], trial: Trial, code: FloatArray, order_seed: Seed
) -> list[list[Fit]]:
    """Fits [committee][member], from `starts` of that shape and each committee's λ. `code` is [class, output].

    A committee stops as a whole, on its average output, so its members' fits share their epochs, errors and curves.
    """
    kinds = {(len(nets), net.inputs, net.hidden, net.hidden_unit, net.output_unit) for nets in starts for net in nets}
    if len(kinds) != 1 or len(couplings) != len(starts):
        raise InputError("committees that train together need one λ each, and equally many nets of one kind")
    if any(code.shape != (trial.classes, net.outputs) or net.inputs != trial.inputs for nets in starts for net in nets):
        raise InputError("the nets do not fit the data's inputs and classes")
    schedule = trial.schedule
    problem = joint.JointProblem(
        x=trial.train.x,
        labels=trial.train.labels,
        validation_x=trial.validation.x,
        validation_labels=trial.validation.labels,
        targets=np.array(targets_for(starts[0][0].output_unit, code), np.float32, order="C"),
        rate=float(schedule.learning_rate),
        patience=schedule.epochs_without_gain,
        stop_on_error_rate=schedule.stop_on == "error_rate",
    )
    vectors = [slice(first, first + WIDTH) for first in range(0, len(starts), WIDTH)]
    return [fits for one in vectors for fits in _train_vector(starts[one], couplings[one], trial, problem, order_seed)]


def _train_vector(
    starts: Sequence[Sequence[Net]],
    couplings: Sequence[float],
    trial: Trial,
    problem: joint.JointProblem,
    order_seed: Seed,
) -> list[list[Fit]]:
    """Up to WIDTH committees."""
    like, members, lanes, epochs = starts[0][0], len(starts[0]), len(starts), trial.schedule.max_epochs
    weights = zeros(members, like.weight_count)
    for lane, nets in enumerate(starts):
        weights[:, :, lane] = [net.all_weights() for net in nets]
    committees = joint.Committees(
        weights=weights,
        best=zeros(members, like.weight_count),
        couplings=in_lanes(np.array(couplings)[:, None])[0],
        progress=fresh_progress(lanes),
        curves=np.zeros((lanes if trial.keeps_curves else 0, epochs, 2), np.float32),
        hidden=like.hidden,
        hidden_unit=UNITS[like.hidden_unit],
        output_unit=UNITS[like.output_unit],
    )
    scratch = joint.scratch_for(members, like.inputs, like.hidden, like.outputs)
    for orders in epoch_orders(order_seed, len(trial.train), epochs, weights.size):
        if not joint.train_epochs(committees, problem, scratch, orders):
            break

    def fit_of(lane: int, member: int) -> Fit:
        net = like.with_weights(committees.best[member, :, lane])
        curves = committees.curves[lane] if trial.keeps_curves else np.zeros((0, 2))
        return Fit.from_progress(net, committees.progress[lane], problem.rate, curves)

    return [[fit_of(lane, member) for member in range(members)] for lane in range(lanes)]
