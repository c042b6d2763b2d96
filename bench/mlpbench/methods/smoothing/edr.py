"""Error-dependent repetition (EDR), reconstructed: Cachin's own text was not available.

Each epoch starts by taking every row's squared error e. Then come R scans: the first over all rows, and
scan k over the rows with e > k·max(e)/R. `kernels.online.single_net` holds that loop. A net starts from the same
random weights as the run's MLP of its size, so R = 1 gives that MLP.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mlpbench.methods.method import Batch, Fitted, Method, Run, SearchSpace
from mlpbench.methods.mlp import Variant, batches_of_variants, train_variants


class Repetition(NamedTuple):
    n: int
    r: int


class ErrorDependentRepetition(Method):
    name = "edr"
    about = "An MLP that repeats the rows with large errors in each epoch. Our reconstruction of Cachin's method."

    def settings(self, space: SearchSpace) -> list[Repetition]:
        return [Repetition(n, r) for n in space.edr_sizes or space.sizes for r in space.edr_r]

    def batches(self, run: Run, settings: Sequence[Repetition]) -> list[Batch]:
        return batches_of_variants(self.name, run, settings)

    def fit(self, run: Run, settings: Sequence[Repetition]) -> Fitted:
        variants = [Variant(n, scans=r) for n, r in settings]
        return Fitted.of_nets(train_variants(run.trial, variants, run.space.output))


EDR = ErrorDependentRepetition()
METHODS = (EDR,)
