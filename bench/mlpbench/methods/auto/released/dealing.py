"""All that `check` needs for the records of recipe 1, which differs from today's only in how it deals its folds."""

import numpy as np

from mlpbench.methods.auto.dealing import OFTEN, Dealt, Given, assign_folds, has_few_values, merge_twins
from mlpbench.seeds import Seed
from mlpbench.twins import distinct_rows


def deal_as_in_recipe_1(given: Given, folds: int, seed: Seed) -> Dealt:
    """It merged twins across groups, and spread a frequent pattern evenly over the folds."""
    first_rows, place_of = merge_twins(given.rows)
    rows, copies = given.rows.take(first_rows), np.bincount(place_of)
    fold_of = assign_folds(rows.labels, folds, seed, None if given.groups is None else given.groups[first_rows])
    is_shared = has_few_values(rows.x) and len(place_of) >= OFTEN * len(distinct_rows(rows.x)[0])
    parts = copies.clip(1, folds if is_shared else 1)
    first_parts, whole_of = np.cumsum(parts) - parts, np.repeat(np.arange(len(rows)), parts)
    fold_of = (fold_of[whole_of] + np.arange(len(whole_of)) - first_parts[whole_of]) % folds
    return Dealt(rows.take(whole_of), (copies / parts)[whole_of], fold_of, first_parts[place_of])
