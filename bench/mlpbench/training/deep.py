"""Train one net of two hidden layers in batches, and stop it on its held-out rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mlpbench.arrays import FloatArray, IntArray
from mlpbench.kernels import deep
from mlpbench.kernels.deep_inputs import SWAP_PATTERNS, Batch, Inputs
from mlpbench.kernels.products import TILE_ROWS
from mlpbench.kernels.vector import WIDTH, vectors_for, zeros
from mlpbench.seeds import Seed
from mlpbench.training.deep_nets import DeepNets
from mlpbench.training.lesson import Judge, Learnt, Lesson
from mlpbench.training.orders import WORK_PER_CALL, epoch_orders
from mlpbench.training.scoring import as_weights

WARM_UP = 0.05  # the share of the steps in which the rate rises; it then falls to zero
SMOOTHED_SHARE, STEPS_PER_SMOOTHING = 0.05, 4  # the running mean of the weights covers about that share of the steps
LOOKS = 12  # at the held-out rows
PATIENCE, TOLERATED_RISE = 3, 1.02  # training ends that many looks after the best, if the loss has risen by this


@dataclass(frozen=True)
class Descent:
    hidden: int  # a multiple of 32
    batch: int  # a multiple of 16
    steps: int
    rate: float
    decay: float
    gain_decay: float
    swaps: float = 0.0  # the share of a row's columns that are taken from another row, as noise


def padded(rows: int) -> int:
    return -(-rows // TILE_ROWS) * TILE_ROWS


class Trainer:
    """One net with all its working memory."""

    def __init__(self, inputs: Inputs, lesson: Lesson, descent: Descent, seed: Seed) -> None:
        self.inputs, self.lesson, self.descent, self.seed = inputs, lesson, descent, seed
        goal, rows, bands = lesson.goal, descent.batch, descent.hidden // WIDTH
        ramped, table_rows = inputs.places.shape[1], len(inputs.columns) + inputs.places.shape[1] + 1
        self.net, self.smoothed, self.gradient = (self._zero_weights() for _ in range(3))
        self._randomise()
        self.batch = Batch(
            np.zeros((rows, inputs.first_ramps[0]), np.float32),
            np.zeros((rows, ramped), np.int32),
            np.zeros((rows, ramped), np.float32),
        )
        self.state = deep.Pass(
            table=zeros(table_rows, bands),
            lower=zeros(rows, bands),
            upper=zeros(rows, bands),
            lower_slopes=zeros(rows, bands),
            upper_slopes=zeros(rows, bands),
            scores=zeros(goal.outputs, rows // WIDTH),
        )
        pattern_length = SWAP_PATTERNS + len(self.net.gains) if descent.swaps else 0
        self.learning = deep.Learning(
            targets=goal.targets,
            row_weights=(goal.weights / lesson.repeats).astype(np.float32),
            has_classes=goal.has_classes,
            is_swapped=seed.child("swaps").uniform(0, 1, pattern_length) < descent.swaps,
            errors=np.zeros((padded(goal.outputs), rows), np.float32),
            spare=zeros(rows, bands),
            turned=zeros(bands, descent.hidden),
            table=zeros(table_rows, bands),
            means=zeros(len(self.net.whole)),
            squares=zeros(len(self.net.whole)),
            smoothed=self.smoothed.whole,
        )
        self.schedule = schedule_of(descent)

    def learn(self, first_step: int, batches: IntArray) -> None:
        deep.train_batches(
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

    def scores(self, weights: deep.Weights, rows: IntArray) -> FloatArray:
        """[row, output]."""
        size = self.descent.batch
        batches = np.resize(rows.astype(np.int32), (-(-len(rows) // size), size))
        out = np.empty((len(batches), *self.state.scores.shape), np.float32)
        deep.score_batches(weights, self.inputs, self.batch, self.state, batches, out)
        return out.transpose(0, 2, 3, 1).reshape(batches.size, len(self.state.scores))[: len(rows)]

    def batches(self) -> Iterator[tuple[int, IntArray, bool]]:
        """A first step, the batches from there, and whether a look is due after them. Epochs run on into each other."""
        size, steps, lesson = self.descent.batch, self.descent.steps, self.lesson
        visits = np.repeat(np.arange(len(lesson.is_held), dtype=np.int32), lesson.repeats * ~lesson.is_held)
        orders = epoch_orders(self.seed.child("order"), len(visits), math.ceil(steps * size / len(visits)), 1)
        most_steps = max(1, WORK_PER_CALL // (size * self.net.whole.size))
        waiting, done = visits[:0], 0
        for look in range(1, LOOKS + 1):
            while done < (due := steps * look // LOOKS):
                count = min(due - done, most_steps)
                while len(waiting) < count * size:
                    waiting = np.concatenate([waiting, visits[next(orders).ravel()]])
                yield done, waiting[: count * size].reshape(count, size), done + count == due
                waiting, done = waiting[count * size :], done + count

    def as_net(self, weights: deep.Weights) -> DeepNets:
        """With the gains and scales folded into the first layer, and no padding."""
        inputs, hidden, outputs = self.inputs, self.descent.hidden, self.lesson.goal.outputs
        first = weights.first.reshape(-1, hidden) * (weights.gains[inputs.columns] * inputs.scales)[:, None]
        biases = weights.biases.reshape(2, hidden)
        layers = (
            [first[: inputs.plain.shape[1]], first[inputs.first_ramps[0] :], biases[0]],
            [weights.square, biases[1]],
            [weights.last.reshape(-1, hidden)[:outputs].T, weights.output_biases],
        )
        return DeepNets(*(as_weights(np.vstack(layer))[None] for layer in layers))

    def _zero_weights(self) -> deep.Weights:
        hidden, outputs, bands = self.descent.hidden, self.lesson.goal.outputs, self.descent.hidden // WIDTH
        by_unit = [len(self.inputs.columns), hidden, padded(outputs), 2]
        sizes = [*(rows * bands for rows in by_unit), vectors_for(outputs), vectors_for(self.inputs.columns.max() + 1)]
        whole = zeros(sum(sizes))
        *layers, output_biases, gains = np.split(whole, np.cumsum(sizes)[:-1])
        first, second, last, biases = (layer.reshape(-1, bands, WIDTH) for layer in layers)
        square = second.reshape(hidden, hidden)
        return deep.Weights(whole, first, second, last, biases, output_biases.ravel()[:outputs], gains.ravel(), square)

    def _randomise(self) -> None:
        """So that each unit's sum has a variance of about 1."""
        net, hidden = self.net, self.descent.hidden
        for name, part, deviation in (
            ("first", net.first, 1 / math.sqrt(self.inputs.squared_length)),
            ("second", net.second, 1 / math.sqrt(hidden)),
            ("last", net.last[: self.lesson.goal.outputs], 0.1 / math.sqrt(hidden)),
            ("biases", net.biases[0], 0.5),
        ):
            part[:] = self.seed.child(name).uniform(-deviation, deviation, *part.shape) * math.sqrt(3)
        net.output_biases[:], net.gains[:] = self.lesson.blind_scores, 1


def schedule_of(descent: Descent) -> deep.Schedule:
    counts = np.arange(1, descent.steps + 1)
    shares = counts / descent.steps
    rates = descent.rate * np.minimum(shares / WARM_UP, (1 - shares) / (1 - WARM_UP))
    unbiased = np.sqrt(1 - np.cumprod(np.full(descent.steps, deep.MEMORY)))
    follows = np.maximum(1 / (SMOOTHED_SHARE * descent.steps), 4 / (counts + 4)) * STEPS_PER_SMOOTHING
    follows = np.minimum(follows, 1) * (counts % STEPS_PER_SMOOTHING == 1)
    parts = (rates * unbiased, 1 - rates * descent.decay, 1 - rates * descent.gain_decay, follows)
    return deep.Schedule(*(part.astype(np.float32) for part in parts))


def train_deep(inputs: Inputs, lesson: Lesson, descent: Descent, seed: Seed) -> Learnt[DeepNets]:
    """The running mean of the weights, at the look with the least loss or else after the lesson's length."""
    trainer, judge = Trainer(inputs, lesson, descent, seed), Judge(lesson, PATIENCE, tolerated_rise=TOLERATED_RISE)
    for first_step, batches, looks in trainer.batches():
        trainer.learn(first_step, batches)
        if looks and judge.is_best(trainer.scores(trainer.smoothed, lesson.held_rows)):
            best = trainer.as_net(trainer.smoothed)
        if judge.has_seen_enough:
            break
    return Learnt(best, judge.best_scores, judge.best_look)
