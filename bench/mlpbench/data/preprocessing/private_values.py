"""A model must be no list of people. Of a column that could name some, it keeps only digests of the common values."""

import re
from dataclasses import replace

import numpy as np

from mlpbench.core.arrays import IntArray
from mlpbench.data.columns.schema import Column
from mlpbench.data.columns.values import digest_of
from mlpbench.data.dependence.names import names_people
from mlpbench.data.table import Table

MOST_PUBLIC_VALUES = 100
FEWEST_ROWS = 3  # of a value that a model may know

_ADDRESS = re.compile(r"\S+@\S+\.\w+")


def is_private(column: Column) -> bool:
    """Whether it has categories that are many, that its name says are people, or that are e-mail addresses."""
    if column.levels is None or column.has_digests:
        return column.has_digests
    is_many = len(column.levels) > MOST_PUBLIC_VALUES
    return is_many or names_people(column.name) or any(map(_ADDRESS.search, column.levels))


def without_private_values(table: Table, known_rows: IntArray) -> Table:
    """A value that too few of the known rows have becomes an unseen one, and any other its digest."""
    private = [at for at, column in enumerate(table.columns) if is_private(column)]
    if not private:
        return table
    columns, values = list(table.columns), table.values.copy(order="K")
    for at in private:
        levels, is_given = columns[at].levels or (), ~np.isnan(values[:, at])
        counts = np.bincount(values[known_rows[is_given[known_rows]], at].astype(np.int64), minlength=len(levels))
        # In the digests' order, which tells nothing of the values' or the rows'.
        kept = sorted((digest_of(levels[place]), place) for place in np.flatnonzero(counts >= FEWEST_ROWS).tolist())
        places = np.full(len(levels), len(kept))
        places[[place for _, place in kept]] = np.arange(len(kept))
        values[is_given, at] = places[values[is_given, at].astype(np.int64)]
        columns[at] = replace(columns[at], levels=tuple(digest for digest, _ in kept), has_digests=True)
    return replace(table, columns=tuple(columns), values=values)
