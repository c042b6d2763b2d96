"""Train and run one net on the single-net trainer."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from mlpbench.core.arrays import FloatArray, as_inputs
from mlpbench.core.errors import InputError
from mlpbench.core.seeds import Seed
from mlpbench.kernels.online import error_rates, single_net, small_nets, tiles
from mlpbench.kernels.online.blocks import BLOCK, empty_block
from mlpbench.kernels.online.single_net_layers import PackedNet
from mlpbench.kernels.online.stopping import RUNNING, fresh_progress
from mlpbench.kernels.simd.across import QUAD
from mlpbench.kernels.simd.activations import UNITS
from mlpbench.kernels.simd.vector import WIDTH, vectors_for, zeros
from mlpbench.nets.net import Fit, Net, Rows, Trial, activate, targets_for
from mlpbench.nets.orders import epoch_orders


class NetJob(NamedTuple):
    start: Net  # which is left as it is
    code: FloatArray  # [class, output]: each class's targets
    order_seed: Seed
    scans: int = 1


def train(start: Net, trial: Trial, code: FloatArray, order_seed: Seed, scans: int = 1) -> Fit:
    """Backpropagate from `start`."""
    return train_each(trial, [NetJob(start, code, order_seed, scans)])[0]


def train_each(trial: Trial, jobs: Sequence[NetJob]) -> list[Fit]:
    """Of nets with the same kinds of unit. Small ones train several at once, which is quicker and changes no bit."""
    if any(code.shape != (trial.classes, start.outputs) or start.inputs != trial.inputs for start, code, *_ in jobs):
        raise InputError("the net does not fit the data's inputs and classes")
    can_share = trial.schedule.stop_on == "squared_error" and trial.inputs <= small_nets.MOST_INPUTS
    fits = []
    for (outputs, bands), group in groupby(jobs, lambda job: (job.start.outputs, vectors_for(job.start.hidden))):
        its = list(group)
        size = WIDTH if can_share and (outputs, bands, its[0].start.hidden_unit) == (1, 1, "tanh") else 1
        fits += [fit for first in range(0, len(its), size) for fit in _train_together(trial, its[first : first + size])]
    return fits


def _train_together(trial: Trial, jobs: Sequence[NetJob]) -> list[Fit]:
    starts, codes, seeds, scans = zip(*jobs, strict=True)
    schedule, rows, count, packed = trial.schedule, len(trial.train), len(jobs), pack(*starts)
    stop_on_error_rate = schedule.stop_on == "error_rate"
    curves = np.zeros((count, schedule.max_epochs if trial.keeps_curves else 0, 2), np.float32)
    problem = single_net.Problem(
        x=trial.train.x,
        labels=trial.train.labels,
        validation_x=trial.validation.x,
        validation_labels=trial.validation.labels,
        targets=np.stack([in_vectors(targets_for(starts[0].output_unit, code)) for code in codes]),
        rate=float(schedule.learning_rate),
        patience=schedule.epochs_without_gain,
        stop_on_error_rate=stop_on_error_rate,
        tally=_tally(packed, trial.validation, codes[0], stop_on_error_rate),
        scans=np.array(scans, np.int64),
        curves=curves[: count * trial.keeps_curves],
    )
    scan = single_net.ScanScratch(
        row_errors=np.zeros((count, max(rows, len(trial.validation)))),
        worst=np.zeros(count),
        rows=np.zeros((count, rows), np.int32),
        counts=np.zeros(count, np.int64),
        learners=np.zeros(count, np.uint32),
        small=zeros(small_nets.VECTORS),
    )
    scratch, progress, best = tiles.scratch_for(packed), fresh_progress(count), np.zeros_like(packed.weights)

    def sure_to_run() -> int:
        return min(int(progress["best_epoch"][0] - progress["epochs"][0]) + problem.patience, error_rates.MOST_HELD)

    wanted = sure_to_run if stop_on_error_rate else None
    by_seed = {seed: epoch_orders(seed, rows, schedule.max_epochs, best[0].size * sum(scans), wanted) for seed in seeds}
    for tables in zip(*by_seed.values(), strict=True):
        orders = np.stack([tables[list(by_seed).index(seed)] for seed in seeds], axis=1)
        single_net.train_epochs(packed, problem, scan, scratch, orders, progress["epochs"].max(), best, progress)
        if RUNNING not in progress["state"]:
            break
    return [Fit.from_progress(unpack(best[g], starts[g]), progress[g], problem.rate, curves[g]) for g in range(count)]


def _tally(net: PackedNet, validation: Rows, code: FloatArray, is_used: bool) -> error_rates.Tally:
    rows, epochs = (len(validation), error_rates.MOST_HELD) if is_used else (0, 0)
    return error_rates.Tally(
        x=validation.x[:rows].copy(),
        labels=validation.labels[:rows].copy(),
        suspects=np.zeros(1, np.int64),
        signs=in_vectors(code),
        held=zeros(epochs, net.weights.shape[1]),
        rates=np.zeros(epochs),
    )


def logits(net: Net, x: FloatArray) -> FloatArray:
    """Output sums [row, output], before the output unit."""
    packed, by_tile = pack(net), zeros(vectors_for(len(x)), net.outputs)
    tiles.predict(packed, as_inputs(x, net.inputs), tiles.scratch_for(packed), by_tile)
    return np.ascontiguousarray(by_tile.transpose(0, 2, 1).reshape(-1, net.outputs)[: len(x)])


def outputs(net: Net, x: FloatArray) -> FloatArray:
    return activate(net.output_unit, logits(net, x))


def in_vectors(values: FloatArray) -> FloatArray:
    """[row, n] as [row, vector, WIDTH], padded with zeros."""
    padded = zeros(len(values), vectors_for(values.shape[1]))
    padded.reshape(len(values), -1)[:, : values.shape[1]] = values
    return padded


def pack(*nets: Net) -> PackedNet:
    net, each = nets[0], np.stack(list(map(_packed_weights, nets)))
    weights = zeros(*each.shape[:2])
    weights[:] = each
    return PackedNet(
        weights=weights,
        is_unit=in_vectors(np.ones((1, net.hidden)))[0],
        is_output=in_vectors(np.ones((1, net.outputs)))[0],
        hidden=net.hidden,
        sizes=np.array([one.hidden for one in nets], np.int64),
        outputs=net.outputs,
        hidden_unit=UNITS[net.hidden_unit],
        output_unit=UNITS[net.output_unit],
        slots=zeros(len(nets) * vectors_for(net.hidden), BLOCK),
        logits=zeros(vectors_for(net.outputs)),
        block=empty_block(net.inputs, len(nets)),
        dots=zeros(len(nets), BLOCK),
    )


def _packed_weights(net: Net) -> FloatArray:
    hidden_layer = in_vectors(net.hidden_weights.T).transpose(1, 0, 2)  # [band, input + 1, WIDTH]
    output_layer = in_vectors(net.output_weights[:, :-1]).transpose(1, 0, 2)  # [band, output, WIDTH]
    output_biases = in_vectors(net.output_weights[:, -1:].T)  # [1, chunk, WIDTH]
    return np.concatenate([one.reshape(-1, WIDTH) for one in (hidden_layer, output_layer, output_biases, zeros(QUAD))])


def unpack(weights: FloatArray, like: Net) -> Net:
    bands, stride = vectors_for(like.hidden), like.inputs + 1
    hidden_layer, output_layer, biases = np.split(weights, [bands * stride, bands * (stride + like.outputs)])
    by_unit = hidden_layer.reshape(bands, stride, WIDTH).transpose(0, 2, 1).reshape(-1, stride)
    by_output = output_layer.reshape(bands, like.outputs, WIDTH).transpose(1, 0, 2).reshape(like.outputs, -1)
    output_weights = np.column_stack([by_output[:, : like.hidden], biases.ravel()[: like.outputs]])
    return replace(like, hidden_weights=by_unit[: like.hidden], output_weights=output_weights)
