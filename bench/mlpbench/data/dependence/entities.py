"""A column that names things which recur: people, shops or machines. New rows may be of the same ones, or of others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlpbench.core.arrays import BoolArray, FloatArray, IntArray
from mlpbench.data.columns.schema import ColumnValues
from mlpbench.data.dependence.names import names_an_entity, names_something_ordinary

FEWEST_ROWS = 20
FEWEST_ENTITIES = 5  # so that a fifth can be held out
MORE_THAN_A_CATEGORY = 13  # months, colours and grades rarely have as many
MORE_THAN_A_TAXONOMY = 50
RECURRING_SHARE = 0.2  # of the rows, which belong to an entity that an earlier row has
MOST_RUNS = 1.2  # for each entity
PROBED_COLUMNS, PROBED_PAIRS = 50, 300
ALIKE_BY_CHANCE = 0.8  # a column whose rows mostly agree anyway is constant within anything


@dataclass(frozen=True, eq=False)
class Entity:
    column: str
    groups: IntArray  # [row], from 0

    @property
    def count(self) -> int:
        return int(self.groups.max()) + 1


def find_entity(columns: Sequence[ColumnValues], targets: FloatArray) -> Entity | None:
    """The first that its name gives away, or else the first that behaves like one."""
    if len(targets) < FEWEST_ROWS:
        return None
    for one in columns:
        if names_an_entity(one.name) and (entity := _as_entity(one)):
            return entity
    probed = columns[:PROBED_COLUMNS]
    for one in probed:
        if not names_something_ordinary(one.name) and (entity := _as_entity(one)):
            others = [other for other in probed if other is not one]
            if _behaves_like_one(one, entity, others, targets):
                return entity
    return None


def _as_entity(candidate: ColumnValues) -> Entity | None:
    """If it has categories or whole numbers, enough of them, and they recur."""
    if (candidate.values[:100] % 1 > 0).any():  # which spares most columns' other rows
        return None
    is_blank = np.isnan(candidate.values)
    known = candidate.values[~is_blank]
    if candidate.column.time or 2 * len(known) < len(is_blank) or (known != known.round()).any():
        return None
    _, codes, counts = np.unique(known, return_inverse=True, return_counts=True)
    if not FEWEST_ENTITIES <= len(counts) <= (1 - RECURRING_SHARE) * len(known) or 2 * counts.max() > len(known):
        return None
    groups = len(counts) + np.cumsum(is_blank) - 1  # nothing says that two blanks are the same one
    groups[~is_blank] = codes
    return Entity(candidate.name, groups)


def _behaves_like_one(one: ColumnValues, entity: Entity, others: Sequence[ColumnValues], targets: FloatArray) -> bool:
    is_text, are_many = one.column.levels is not None, entity.count >= MORE_THAN_A_CATEGORY
    comes_in_runs = 1 + np.count_nonzero(np.diff(entity.groups)) <= MOST_RUNS * entity.count
    if not (comes_in_runs or are_many):
        return False
    # Whole numbers in runs may as well be the measurement that the table is sorted by.
    counts_up = np.nanmin(one.values) in (0, 1) and np.nanmax(one.values) - np.nanmin(one.values) == entity.count - 1
    if comes_in_runs and are_many and (is_text or counts_up):
        return True
    attributes = _attributes(entity, others, targets)
    if not is_text:
        attributes = [values for values in attributes if not _follows_the_number(values, entity)]
    if comes_in_runs:
        return bool(attributes)
    # A category with a coarser one above it, as a course has its faculty, is still only a category.
    is_described = len(attributes) > 2 or any(2 * len(np.unique(values)) >= entity.count for values in attributes)
    return len(attributes) >= (1 if is_text else 2) and (is_described or entity.count >= MORE_THAN_A_TAXONOMY)


def _attributes(entity: Entity, others: Sequence[ColumnValues], targets: FloatArray) -> list[FloatArray]:
    """The columns that are constant within each entity, as a person's age is. Copies of rows are no sign."""
    order = np.argsort(entity.groups.astype(np.min_scalar_type(entity.count)), kind="stable")  # short ones sort faster
    places = np.flatnonzero(np.diff(entity.groups[order]) == 0)
    places = places[:: 1 + len(places) // PROBED_PAIRS]
    first, second = order[places], order[places + 1]
    strangers = np.roll(second, len(second) // 2)
    varies = targets[first] != targets[second]
    found = []
    for other in others:
        differs = _differ(other.values[first], other.values[second])
        varies |= differs
        if not differs.any() and _differ(other.values[first], other.values[strangers]).mean() > 1 - ALIKE_BY_CHANCE:
            is_another_name = other.column.levels is not None and len(other.column.levels) == entity.count
            found += [] if is_another_name else [other.values]
    return found if len(places) >= FEWEST_ROWS and varies.mean() > 0.5 else []


def _differ(first: FloatArray, second: FloatArray) -> BoolArray:
    return np.asarray((first != second) & ~(np.isnan(first) & np.isnan(second)))


def _follows_the_number(values: FloatArray, entity: Entity) -> bool:
    """As a tax or a band follows an amount. An entity's attribute goes up and down from one number to the next."""
    steps = np.diff(np.nan_to_num(values[np.unique(entity.groups, return_index=True)[1]]))
    turns = np.count_nonzero(np.diff(np.sign(steps[steps != 0])))
    return bool(turns < entity.count / 4)
