"""Train and run one net on the single-net trainer."""

from collections.abc import Sequence
from dataclasses import replace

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


def train(start: Net, trial: Trial, code: FloatArray, order_seed: Seed, scans: int = 1) -> Fit:
    """Backpropagate from `start`, which is left as it is. `code` [class, output] holds each class's targets."""
    return train_copies(start, trial, [(code, scans)], order_seed)[0]


def train_copies(start: Net, trial: Trial, copies: Sequence[tuple[FloatArray, int]], order_seed: Seed) -> list[Fit]:
    """The same for each code and number of scans. Small nets train several at once, which is quicker."""
    if any(code.shape != (trial.classes, start.outputs) for code, _ in copies) or start.inputs != trial.inputs:
        raise InputError("the net does not fit the data's inputs and classes")
    is_small = start.outputs == 1 and start.hidden <= WIDTH and start.hidden_unit == "tanh"
    size = small_nets.MOST_COPIES if is_small and trial.schedule.stop_on == "squared_error" else 1
    packs = (copies[first : first + size] for first in range(0, len(copies), size))
    return [fit for its in packs for fit in _train_together(start, trial, its, order_seed)]


def _train_together(start: Net, trial: Trial, copies: Sequence[tuple[FloatArray, int]], order_seed: Seed) -> list[Fit]:
    schedule, rows, count, packed = trial.schedule, len(trial.train), len(copies), pack(start, len(copies))
    stop_on_error_rate, (codes, scans) = schedule.stop_on == "error_rate", zip(*copies, strict=True)
    curves = np.zeros((count, schedule.max_epochs if trial.keeps_curves else 0, 2), np.float32)
    problem = single_net.Problem(
        x=trial.train.x,
        labels=trial.train.labels,
        validation_x=trial.validation.x,
        validation_labels=trial.validation.labels,
        targets=np.stack([in_vectors(targets_for(start.output_unit, code)) for code in codes]),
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
        small=zeros(small_nets.VECTORS),
    )
    scratch, progress, best = tiles.scratch_for(packed), fresh_progress(count), np.zeros_like(packed.weights)

    def sure_to_run() -> int:
        return min(int(progress["best_epoch"][0] - progress["epochs"][0]) + problem.patience, error_rates.MOST_HELD)

    wanted = sure_to_run if stop_on_error_rate else None
    for orders in epoch_orders(order_seed, rows, schedule.max_epochs, best[0].size * sum(scans), wanted):
        single_net.train_epochs(packed, problem, scan, scratch, orders, progress["epochs"].max(), best, progress)
        if RUNNING not in progress["state"]:
            break
    return [Fit.from_progress(unpack(best[g], start), progress[g], problem.rate, curves[g]) for g in range(count)]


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


def pack(net: Net, copies: int = 1) -> PackedNet:
    hidden_layer = in_vectors(net.hidden_weights.T).transpose(1, 0, 2)  # [band, input + 1, WIDTH]
    output_layer = in_vectors(net.output_weights[:, :-1]).transpose(1, 0, 2)  # [band, output, WIDTH]
    output_biases = in_vectors(net.output_weights[:, -1:].T)  # [1, chunk, WIDTH]
    parts = [hidden_layer, output_layer, output_biases, zeros(QUAD)]
    weights = zeros(copies, sum(part.size for part in parts) // WIDTH)
    weights[:] = np.concatenate([part.reshape(-1, WIDTH) for part in parts])
    return PackedNet(
        weights=weights,
        is_unit=in_vectors(np.ones((1, net.hidden)))[0],
        is_output=in_vectors(np.ones((1, net.outputs)))[0],
        hidden=net.hidden,
        outputs=net.outputs,
        hidden_unit=UNITS[net.hidden_unit],
        output_unit=UNITS[net.output_unit],
        slots=zeros(copies * vectors_for(net.hidden), BLOCK),
        logits=zeros(vectors_for(net.outputs)),
        block=empty_block(net.inputs, copies),
        dots=zeros(copies, BLOCK),
    )


def unpack(weights: FloatArray, like: Net) -> Net:
    bands, stride = vectors_for(like.hidden), like.inputs + 1
    hidden_layer, output_layer, biases = np.split(weights, [bands * stride, bands * (stride + like.outputs)])
    by_unit = hidden_layer.reshape(bands, stride, WIDTH).transpose(0, 2, 1).reshape(-1, stride)
    by_output = output_layer.reshape(bands, like.outputs, WIDTH).transpose(1, 0, 2).reshape(like.outputs, -1)
    output_weights = np.column_stack([by_output[:, : like.hidden], biases.ravel()[: like.outputs]])
    return replace(like, hidden_weights=by_unit[: like.hidden], output_weights=output_weights)
