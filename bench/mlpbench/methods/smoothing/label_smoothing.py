"""Label smoothing: every row's targets shrink by the same share ε, whatever its error."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mlpbench.methods.method import Batch, Fitted, Method, Run, SearchSpace
from mlpbench.methods.mlp import Variant, batches_of_variants, train_variants

EPSILONS = (0.05, 0.1, 0.2)


class Shrinkage(NamedTuple):
    n: int
    epsilon: float


class LabelSmoothing(Method):
    name = "label_smoothing"
    about = "An MLP trained, and stopped, on targets of ±(1 - epsilon)."

    def settings(self, space: SearchSpace) -> list[Shrinkage]:
        return [Shrinkage(n, epsilon) for n in space.sizes for epsilon in EPSILONS]

    def batches(self, run: Run, settings: Sequence[Shrinkage]) -> list[Batch]:
        return batches_of_variants(self.name, run, settings)

    def fit(self, run: Run, settings: Sequence[Shrinkage]) -> Fitted:
        variants = [Variant(n, target_size=1 - epsilon) for n, epsilon in settings]
        fitted = Fitted.of_nets(train_variants(run.trial, variants))
        # Smaller targets give smaller errors, which must not win them the ties.
        scales = [(1 - epsilon) ** 2 for _, epsilon in settings]
        return replace(fitted, validation_errors=fitted.validation_errors / scales)


METHODS = (LabelSmoothing(),)
