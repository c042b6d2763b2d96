"""Whether a target of a few dozen whole numbers holds amounts, such as counts, or the codes of classes."""

import re
from collections.abc import Iterable
from itertools import islice

import numpy as np

from mlpbench.core.arrays import FloatArray, IntArray
from mlpbench.core.errors import InputError
from mlpbench.core.stats.ranks import rank_correlation, ranks_of

FEWEST_COUNTS, MOST_SURE_CLASSES = 4, 10
ROWS_OF_A_CLASS = 5  # with fewer for most values, there are no classes to learn
PROBED_COLUMNS = 30
THINNING, UNEVEN = 0.6, 4  # how steadily values get rarer away from the commonest; and how much rarer the rarest is
TELLING_SHARE, TELLING_RATIO = 0.1, 3  # of a column's variance between the values; and Fisher's F
_NAMES_A_COUNT = re.compile(r"(?i)^(n|num|number[ _]of)[ _][^\W\d]|(^|[\W_])(counts?|cnt)$")
_NAMES_A_CLASS = re.compile(r"(?i)(^|[\W_])(class|label|code|id|type|category|digit|species|cluster)$")


def are_amounts(name: str, y: FloatArray, columns: Iterable[FloatArray]) -> bool:
    """More than ten whole numbers are, unless the name or the columns show that their order means nothing."""
    values, labels, counts = np.unique(y, return_inverse=True, return_counts=True)
    if len(values) >= FEWEST_COUNTS and _NAMES_A_COUNT.search(name):
        return True
    if len(values) <= MOST_SURE_CLASSES or _NAMES_A_CLASS.search(name):
        return False
    if np.median(counts) < ROWS_OF_A_CLASS:
        return True
    distances = np.abs(values - values[counts.argmax()])
    thin_out = counts.max() >= UNEVEN * counts.min() and rank_correlation(counts, -distances) >= THINNING
    are_ordered = _are_ordered(labels, islice(columns, PROBED_COLUMNS))
    if are_ordered is None:  # classes are numbered from 0 or 1 without a gap, and do not thin out towards an end
        return bool(thin_out or values[0] not in (0, 1) or np.ptp(values) >= len(values))
    if thin_out and not are_ordered:
        raise InputError(
            f"the target {name!r} has {len(values)} whole numbers, which could be amounts or the codes of classes; "
            "pass --task regression or --task classification"
        )
    return are_ordered


def _are_ordered(labels: IntArray, columns: Iterable[FloatArray]) -> bool | None:
    """Whether most of what the columns tell of the values lies in their order. None if they tell nothing."""
    told = in_order = 0.0
    for column in columns:
        known, its_labels = column[~np.isnan(column)], labels[~np.isnan(column)]
        counts = np.bincount(its_labels)
        values = np.count_nonzero(counts)
        is_row_number = (np.diff(known) > 0).all()  # which follows the classes of a sorted file
        if values < 2 or len(known) <= values or not np.ptp(known) or is_row_number:
            continue
        ranks = ranks_of(known) - (len(known) + 1) / 2
        between = (np.bincount(its_labels, ranks) ** 2 / counts.clip(1)).sum() / (ranks @ ranks)
        by_chance = (1 - between) * (values - 1) / (len(known) - values)
        if between - by_chance >= TELLING_SHARE and between >= TELLING_RATIO * by_chance:
            told, in_order = told + between - by_chance, in_order + rank_correlation(known, its_labels) ** 2
    return bool(2 * in_order >= told) if told else None
