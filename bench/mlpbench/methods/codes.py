"""Target codes, and how similar a net's output is to each class's codeword."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from mlpbench.core.arrays import BoolArray, FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.seeds import Seed
from mlpbench.nets.net import Unit

MIN_PROBABILITY = 1e-12
CLEAR_LOGIT = 1e-3  # far more than a rule's clipping and rounding can undo


@dataclass(frozen=True, eq=False)
class Code:
    words: FloatArray  # [class, bit], ±1
    is_one_hot: bool = False

    @property
    def bits(self) -> int:
        return int(self.words.shape[1])

    @property
    def ideal(self) -> FloatArray:
        """[true class, class]: the similarities of a faultless net."""
        return self.similarity(self.words, "tanh")

    def similarity(self, outputs: FloatArray, unit: Unit) -> FloatArray:
        """s [row, class], in [0, 1] unless the outputs are linear."""
        if self.is_one_hot:
            return outputs if unit == "logistic" else (1 + outputs) / 2
        signed = 2 * outputs - 1 if unit == "logistic" else outputs
        # einsum, not BLAS, whose summation order depends on the CPU.
        return np.asarray((1 + np.einsum("br,cb->rc", signed.T.copy(), self.words) / self.bits) / 2)

    def is_spelt_by(self, logits: FloatArray) -> BoolArray:
        """[class, row]: whether all outputs are clearly on the codeword's side, which makes it the most similar."""
        signs = ((logits > CLEAR_LOGIT).astype(np.int8) - (logits < -CLEAR_LOGIT)).T.copy()
        return np.array([(signs == word[:, None]).all(axis=0) for word in self.words.astype(np.int8)])


def one_hot(classes: int) -> Code:
    return Code(2 * np.eye(classes) - 1, is_one_hot=True)


def standard_code(classes: int) -> Code:
    """One ±1 output for two classes, otherwise one a class."""
    return Code(np.array([[-1.0], [1.0]])) if classes == 2 else one_hot(classes)


def targets_of(labels: IntArray, classes: int) -> FloatArray:
    """±1 [row, output], in the standard code."""
    return standard_code(classes).words[labels]


def classes_from(outputs: FloatArray) -> IntArray:
    """The answers that outputs [row, output] in the standard code give."""
    return (outputs[:, 0] > 0).astype(int) if outputs.shape[1] == 1 else np.asarray(outputs.argmax(axis=1))


def probabilities_from(outputs: FloatArray) -> FloatArray:
    """One output is mapped to [0, 1]; several go through equation 4 of the committee paper. None gives exactly 0."""
    similarities = ((1 + outputs) / 2).clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY)
    if outputs.shape[1] == 1:
        return np.hstack([1 - similarities, similarities])
    # Linear outputs can pass ±1, where the second factor keeps them in order.
    odds = similarities / (1 - similarities) * np.exp((outputs - outputs.clip(-1, 1)).clip(-9, 9))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def random_code(classes: int, bits: int, seed: Seed) -> Code:
    """Distinct random codewords, with no bit that is the same in all of them."""
    if classes < 2 or 2**bits < classes:
        raise InputError(f"{bits} bits cannot tell {classes} classes apart; use a longer code")
    columns: list[FloatArray] = []
    for attempt in count():
        column = 2.0 * seed.child(attempt).integers(2, classes) - 1
        candidate = np.column_stack([*columns, column])
        most_alike = np.unique(candidate, axis=0, return_counts=True)[1].max()
        # The bits still to come must be able to separate the classes that look alike so far.
        if np.ptp(column) and int(most_alike) <= 2 ** (bits - len(columns) - 1):
            columns.append(column)
        if len(columns) == bits:
            break
    return Code(np.column_stack(columns))
