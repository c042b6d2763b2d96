"""Error-dependent repetition (EDR), reconstructed: Cachin's own text was not available.

Each epoch starts by taking every row's squared error e. Then come R scans: the first over all rows, and
scan k over the rows with e > k·max(e)/R. `kernels.wide` holds that loop.
"""

from mlpbench.errors import InputError
from mlpbench.methods.mlp import train_mlp
from mlpbench.training.net import Fit, Trial, Unit

REPEATS = (2, 3, 5, 10)


def train_edr(trial: Trial, n: int, r: int, output: Unit = "tanh") -> Fit:
    """It starts from the same random weights as the run's MLP of that size, so R = 1 gives that MLP."""
    if r < 1:
        raise InputError(f"EDR needs at least one scan an epoch, not {r}")
    return train_mlp(trial, n, output, scans=r)
