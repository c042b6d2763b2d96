"""A column of too many categories for a flag each is shown as the mean target of each category.

A row's own target must not be in its mean, or a learner would trust it blindly. `cross_fitted` sees to that.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlpbench.core.arrays import Array, BoolArray, FloatArray, IntArray

PRIOR_ROWS = 2  # each category is taken to have this many more rows, at the mean of all
UNSEEN = -1  # the number of a category that is given no mean of its own
SLICES = 12  # a training row's means come from all the other slices


@dataclass(frozen=True, eq=False)
class CategoryMeans:
    inputs: tuple[int, ...]  # those that hold a category's number
    tables: tuple[FloatArray, ...]  # for each, [category + 1, output]; the last row is for UNSEEN or a higher number

    @classmethod
    def fit(cls, x: FloatArray, inputs: Sequence[int], targets: FloatArray, copies: Array) -> "CategoryMeans":
        """`targets` [row, output] are standardised. A row counts `copies` times, which may be 0."""
        tables = []
        for numbers in x[:, list(inputs)].T.astype(np.int64):
            size, counted = int(numbers.max()) + 2, copies * (numbers != UNSEEN)
            sums = np.column_stack([np.bincount(numbers % size, counted * output, size) for output in targets.T])
            rows = np.bincount(numbers % size, counted, size)
            tables.append((sums / (rows[:, None] + PRIOR_ROWS)).astype(np.float32))
        return cls(tuple(inputs), tuple(tables))

    def __call__(self, x: FloatArray) -> FloatArray:
        """The other inputs, and then the means."""
        pairs = zip(self.inputs, self.tables, strict=True)
        means = [table[x[:, at].astype(np.int64).clip(max=len(table) - 1)] for at, table in pairs]
        return np.hstack([np.delete(x, self.inputs, axis=1), *means])

    def rearranged(self, by_input: IntArray) -> IntArray:
        """What is known of each input, for the inputs that a call gives."""
        repeated = np.repeat(by_input[list(self.inputs)], [table.shape[1] for table in self.tables])
        return np.concatenate([np.delete(by_input, self.inputs), repeated])


def class_targets(labels: IntArray, classes: int) -> FloatArray:
    """A standardised flag for each class; for two classes, one."""
    flags = np.asarray(labels[:, None] == np.arange(classes == 2, classes), np.float64)
    return np.asarray((flags - flags.mean(axis=0)) / flags.std(axis=0).clip(0.1))


def cross_fitted(
    x: FloatArray, inputs: Sequence[int], targets: FloatArray, copies: Array, slice_of: IntArray, is_held: BoolArray
) -> FloatArray:
    """`x` with each slice's means taken from the other slices. The targets of held rows are in no mean."""
    parts, order, numbers = [], np.argsort(slice_of, kind="stable"), x[:, list(inputs)]
    for number in np.unique(slice_of):
        counted = copies * ((slice_of != number) & ~is_held)
        parts.append(CategoryMeans.fit(numbers, range(len(inputs)), targets, counted)(numbers[slice_of == number]))
    return np.hstack([np.delete(x, inputs, axis=1), np.concatenate(parts)[np.argsort(order)]])
