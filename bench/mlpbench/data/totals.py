"""A row that sums the others, as spreadsheets have. Learnt from, it would rule every error."""

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.core.errors import InputError
from mlpbench.core.wording import some
from mlpbench.data.formats.sheet import Sheet
from mlpbench.data.table import Table

FEWEST_SUMMANDS = 5  # other than 0; fewer can add up by chance
MOST_ROWS_AFTER = 3
ROUNDING = 1e-4


def refuse_totals(table: Table, sheet: Sheet, target: str) -> None:
    """In the training file or the test file."""
    numbers = [one for one in table.by_column if one.column.kind == "number"]
    first_test = len(table) - sheet.test_rows
    for rows in (range(first_test), range(first_test, len(table))):
        # It may stand first, or be followed by a few more summaries, such as the mean.
        for ordered in (rows[::-1], *(rows[: len(rows) - after] for after in range(MOST_ROWS_AFTER + 1))):
            if len(ordered) <= FEWEST_SUMMANDS:
                continue
            part = slice(ordered.start, None if ordered.stop < 0 else ordered.stop, ordered.step)
            sums = [one.name for one in numbers if _ends_in_its_sum(one.values[part])]
            of_target = [target] if table.y is not None and _ends_in_its_sum(table.y[part]) else []
            if of_target or (sums and 2 * len(sums) >= min(len(numbers), 4)):
                raise InputError(
                    f"{sheet.place_of(ordered[-1])} is a row of totals: it holds the sum of the others in "
                    f"{some([*sums, *of_target])}; remove it, with any other row that is a summary"
                )


def _ends_in_its_sum(values: FloatArray) -> bool:
    last, others = abs(values[-1]), values[:-1]
    # Values around zero can add up to one of their kind by chance, so it must be the largest.
    if (np.abs(others[:100]) >= last).any() or not last > max(np.fmax.reduce(others), -np.fmin.reduce(others)):
        return False
    others = np.nan_to_num(others) / last
    return bool(np.count_nonzero(others) >= FEWEST_SUMMANDS and abs(others.sum() - np.sign(values[-1])) <= ROUNDING)
