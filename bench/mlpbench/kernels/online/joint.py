"""The joint trainer: negative correlation learning, with one whole committee in each SIMD lane.

Member i propagates back (1 - λ)(f_i - y) + λ(mean f - y). Each member is a vector and λ varies across the lanes, so the
members' average is a sum of vectors, and no lane ever reads another.
"""

from typing import NamedTuple

import numpy as np

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.kernels.compiler.jit import inline, kernel
from mlpbench.kernels.online import blocks
from mlpbench.kernels.online.blocks import BLOCK
from mlpbench.kernels.online.lane_net import LaneNet, activate_block, fill_sums, finish_forward, learn_bias, learn_units
from mlpbench.kernels.online.stopping import RUNNING, end_epoch, keep_improved, note_errors, sum_of_squares
from mlpbench.kernels.simd.activations import activate, slope
from mlpbench.kernels.simd.vector import Vector, fma, load, scalar, splat, store, where_above, zeros

# The rows of `JointScratch.scores`.
TRAINING_ERROR, VALIDATION_ERROR, MEAN_SQUARE_WEIGHT, IMPROVED = range(4)


class Committees(NamedTuple):
    """Up to WIDTH committees in training. One that has stopped rides along, and its best weights stay."""

    weights: FloatArray  # [member, weight, WIDTH]
    best: FloatArray  # the same shape: each committee's weights at its best epoch
    couplings: FloatArray  # [1, WIDTH]: λ
    progress: Array  # [committee], of stopping.PROGRESS
    curves: FloatArray  # [committee, epoch, 2] for `stopping.note_errors`, or empty
    hidden: int
    hidden_unit: int
    output_unit: int


class JointProblem(NamedTuple):
    """What the committees learn from, and how their average is judged."""

    x: FloatArray
    labels: IntArray
    validation_x: FloatArray
    validation_labels: IntArray
    targets: FloatArray  # [class, output]
    rate: float
    patience: int
    stop_on_error_rate: bool


class JointScratch(NamedTuple):
    block: FloatArray
    dots: FloatArray  # [1, BLOCK, WIDTH]
    slots: FloatArray  # [member, hidden, BLOCK, WIDTH]
    outputs: FloatArray  # [member, output, WIDTH]: sums, then outputs, then deltas
    average: FloatArray  # [output, WIDTH]
    scores: FloatArray  # [4, WIDTH]


def scratch_for(members: int, inputs: int, hidden: int, outputs: int) -> JointScratch:
    return JointScratch(
        block=blocks.empty_block(inputs),
        dots=zeros(1, BLOCK),
        slots=zeros(members, hidden, BLOCK),
        outputs=zeros(members, outputs),
        average=zeros(outputs),
        scores=zeros(4),
    )


@inline
def _member(committees: Committees, scratch: JointScratch, i: int) -> LaneNet:
    hidden, outputs = committees.hidden, len(scratch.average)
    first_output, unit = hidden * scratch.block.shape[1], committees.hidden_unit
    return LaneNet(committees.weights, i, hidden, outputs, first_output, unit, scratch.slots[i], scratch.outputs[i])


@inline
def _activate_and_average(committees: Committees, scratch: JointScratch) -> None:
    """Turn the members' output sums into outputs, and fill `scratch.average`."""
    members = len(committees.weights)
    for m in range(len(scratch.average)):
        summed = splat(0.0)
        for i in range(members):
            output = activate(committees.output_unit, load(scratch.outputs, (i, m)))
            store(scratch.outputs, (i, m), output)
            summed = summed + output
        store(scratch.average, (m,), summed * splat(1 / members))


@inline
def _squared_error(average: FloatArray, targets: FloatArray, label: int) -> Vector:
    squares = splat(0.0)
    for m in range(len(average)):
        error = splat(scalar(targets, (label, m))) - load(average, (m,))
        squares = fma(error, error, squares)
    return squares


@inline
def _is_wrong(average: FloatArray, targets: FloatArray, label: int) -> Vector:
    """1 where the nearest class's targets are not the label's."""
    nearest, wrong = splat(np.inf), splat(1.0)
    for other in range(len(targets)):
        distance = _squared_error(average, targets, other)
        wrong = where_above(nearest, distance, splat(0.0 if other == label else 1.0), wrong)
        nearest = where_above(nearest, distance, distance, nearest)
    return wrong


@inline
def _learn_sample(committees: Committees, problem: JointProblem, scratch: JointScratch, k: int, label: int) -> None:
    """Finish sample k's forward pass, update the output layers, and leave the hidden steps in the slots."""
    coupling, rate = load(committees.couplings, (0,)), splat(problem.rate)
    for i in range(len(committees.weights)):
        finish_forward(_member(committees, scratch, i), k, scratch.dots)
    _activate_and_average(committees, scratch)
    for i in range(len(committees.weights)):
        member = _member(committees, scratch, i)
        for m in range(member.outputs):
            output = load(scratch.outputs, (i, m))
            blend = fma(coupling, load(scratch.average, (m,)) - output, output)  # (1 - λ) f_i + λ mean f
            error = splat(scalar(problem.targets, (label, m))) - blend
            learn_bias(member, m, error * rate * slope(committees.output_unit, output))
        learn_units(member, k)


@inline
def _train_epoch(committees: Committees, problem: JointProblem, scratch: JointScratch, order: IntArray) -> Vector:
    """Returns the mean squared error that the average met."""
    weights, hidden, squares = committees.weights, committees.hidden, splat(0.0)
    for start in range(0, len(order), BLOCK):
        count = min(BLOCK, len(order) - start)
        blocks.gather_in_order(problem.x, order, start, scratch.block)
        blocks.fill_dots(scratch.block, scratch.dots)
        for i in range(len(weights)):
            blocks.forward(weights, i, 0, hidden, scratch.block, scratch.slots[i], 0)
        for k in range(count):
            label = problem.labels[order[start + k]]
            _learn_sample(committees, problem, scratch, k, label)
            squares = squares + _squared_error(scratch.average, problem.targets, label)
        for i in range(len(weights)):
            blocks.skip_from(scratch.slots[i], count)
            blocks.update(weights, i, 0, hidden, scratch.block, scratch.slots[i], 0)
    return squares / splat(len(order))


@inline
def _validation_error(committees: Committees, problem: JointProblem, scratch: JointScratch) -> Vector:
    """The average's mean squared error, or its error rate."""
    x, errors = problem.validation_x, splat(0.0)
    for start in range(0, len(x), BLOCK):
        count = blocks.gather_rows(x, start, scratch.block)
        for i in range(len(committees.weights)):
            activate_block(_member(committees, scratch, i), scratch.block, count)
        for k in range(count):
            for i in range(len(committees.weights)):
                fill_sums(_member(committees, scratch, i), k)
            _activate_and_average(committees, scratch)
            label = problem.validation_labels[start + k]
            if problem.stop_on_error_rate:
                errors = errors + _is_wrong(scratch.average, problem.targets, label)
            else:
                errors = errors + _squared_error(scratch.average, problem.targets, label)
    return errors / splat(len(x))


@inline
def _cross_stop(committees: Committees, scores: FloatArray, patience: int) -> int:
    """End the epoch, and keep the weights of the committees that improved. Returns how many still run."""
    weights, progress, squares, running = committees.weights, committees.progress, splat(0.0), 0
    for i in range(len(weights)):
        squares = squares + sum_of_squares(weights, i)
    store(scores, (MEAN_SQUARE_WEIGHT,), squares / splat(len(weights) * weights.shape[1]))
    store(scores, (IMPROVED,), splat(0.0))
    for lane in range(len(progress)):
        if progress[lane]["state"] != RUNNING:
            continue
        error = scores[VALIDATION_ERROR, lane]
        if len(committees.curves):
            note_errors(committees.curves[lane], progress[lane]["epochs"], scores[TRAINING_ERROR, lane], error)
        scores[IMPROVED, lane] = end_epoch(progress, lane, error, scores[MEAN_SQUARE_WEIGHT, lane], patience)
        running += progress[lane]["state"] == RUNNING
    for i in range(len(weights)):
        keep_improved(weights, committees.best, i, load(scores, (IMPROVED,)))
    return running


@kernel
def train_epochs(committees: Committees, problem: JointProblem, scratch: JointScratch, orders: IntArray) -> bool:
    """Train on `orders` [epoch, row], in place. Returns whether any committee still runs."""
    for epoch in range(len(orders)):
        store(scratch.scores, (TRAINING_ERROR,), _train_epoch(committees, problem, scratch, orders[epoch]))
        store(scratch.scores, (VALIDATION_ERROR,), _validation_error(committees, problem, scratch))
        if not _cross_stop(committees, scratch.scores, problem.patience):
            return False
    return True
