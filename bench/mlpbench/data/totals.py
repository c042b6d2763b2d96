"""A last row that sums the others, as spreadsheets have. Learnt from, it would rule every error."""

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.core.errors import InputError
from mlpbench.core.wording import some
from mlpbench.data.formats.sheet import Sheet
from mlpbench.data.table import Table

FEWEST_SUMMANDS = 5  # other than 0; fewer can add up by chance
ROUNDING = 1e-4


def refuse_totals(table: Table, sheet: Sheet, target: str) -> None:
    """In the training file or the test file."""
    numbers = [one for one in table.by_column if one.column.kind == "number"]
    for rows in map(np.flatnonzero, (~sheet.is_test, sheet.is_test)):
        sums = [one.name for one in numbers if _ends_in_its_sum(one.values[rows])]
        of_target = [target] if table.y is not None and _ends_in_its_sum(table.y[rows]) else []
        if of_target or (sums and 2 * len(sums) >= min(len(numbers), 4)):
            raise InputError(
                f"{sheet.place_of(rows[-1])} is a row of totals: it holds the sum of all the others in "
                f"{some([*sums, *of_target])}; remove it"
            )


def _ends_in_its_sum(values: FloatArray) -> bool:
    others = np.nan_to_num(values[:-1])
    if np.count_nonzero(others) < FEWEST_SUMMANDS or np.isnan(values[-1]) or not values[-1]:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        is_sum = abs(others.sum() - values[-1]) <= ROUNDING * abs(values[-1])
        # Values around zero can add up to one of their kind by chance.
        return bool(is_sum and abs(values[-1]) > np.abs(others).max())
