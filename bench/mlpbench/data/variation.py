"""Whether a column of numbers varies by more than rounding."""

import numpy as np

from mlpbench.arrays import FloatArray

ROUNDING = 1e-14  # relative; some dozens of a double's last places


def varies(values: FloatArray) -> bool:
    """0.3, 0.1 + 0.2 and 0.3 as a float32 are one number. Whole numbers are exact, however large."""
    known = values[~np.isnan(values)]
    if not len(known):
        return False
    low, high = float(known.min()), float(known.max())
    if low.is_integer() and high.is_integer():
        return low != high
    if high - low <= ROUNDING * max(abs(low), abs(high)):
        return False
    with np.errstate(over="ignore"):
        single = float(np.float32(low))
    is_one_in_single = single in (low, high) and single == float(np.float32(high)) and not single.is_integer()
    return not (is_one_in_single and np.isin(known, (low, high)).all())
