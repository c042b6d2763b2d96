"""Error-dependent repetition (EDR), reconstructed: Cachin's own text was not available.

Each epoch starts by taking every row's squared error e. Then come R scans: the first over all rows, and
scan k over the rows with e > k·max(e)/R. `kernels.online.single_net` holds that loop. A net starts from the same
random weights as the run's MLP of its size, so R = 1 gives that MLP.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mlpbench.methods.fitted import FittedApart
from mlpbench.methods.method import Method
from mlpbench.methods.mlp import train_mlp
from mlpbench.methods.run import Run, SearchSpace


class Repetition(NamedTuple):
    n: int
    r: int


class ErrorDependentRepetition(Method):
    name = "edr"
    about = "An MLP that repeats the rows with large errors in each epoch. Our reconstruction of Cachin's method."

    def settings(self, space: SearchSpace) -> list[Repetition]:
        return [Repetition(n, r) for n in space.edr_sizes or space.sizes for r in space.edr_r]

    def fit(self, run: Run, settings: Sequence[Repetition]) -> FittedApart:
        return FittedApart.of_nets([train_mlp(run.trial, n, run.space.output, scans=r) for n, r in settings])


EDR = ErrorDependentRepetition()
METHODS = (EDR,)
