"""Casts inside kernels. To the type checker their results are plain numbers."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

# An unsigned index spares Numba's test for a negative one.
unsigned = cast(Callable[[Any], int], np.uint32)
whole = cast(Callable[[Any], int], np.int64)
single = cast(Callable[[Any], float], np.float32)
