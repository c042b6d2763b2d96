"""The largest inputs that mlpbench takes."""

from mlpbench.core.errors import InputError

MAX_BYTES = 1_000_000_000  # after decompression
MAX_ROWS = 1_000_000
MAX_COLUMNS = 10_000  # also after one-hot coding
MAX_CELLS = 50_000_000  # likewise
MAX_CLASSES = 100
MAX_AMOUNT = 1e100  # of a target in regression, whose squared errors must stay finite

# One row each for testing and stopping, and a few to learn from. A smaller class draws a warning.
MIN_CLASS_ROWS = 5


def check_shape(rows: int, columns: int, remedy: str = "use a smaller sample") -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"more than the limit of {limit:,} {what}; {remedy}")
