"""The committee paper's output average, for numbers. Its other rules need classes."""

from collections.abc import Sequence

from mlpbench.methods.committee.ensembles import INIT, CommitteeMethod
from mlpbench.methods.core.amounts import NetAverage, train_on_amounts
from mlpbench.methods.core.fitted import FittedApart
from mlpbench.methods.core.method import NoSetting
from mlpbench.methods.core.run import Run
from mlpbench.methods.mlp import selected_size
from mlpbench.tasks import REGRESSION


class AveragedAmounts(CommitteeMethod):
    tasks = (REGRESSION,)

    def fit(self, run: Run, settings: Sequence[NoSetting]) -> FittedApart:
        hidden, seed = selected_size(run), run.trial.seed.child(self.ensemble.name)
        fits = run.each(
            lambda member: train_on_amounts(run.trial, hidden, seed.child(member)), range(run.space.members)
        )
        for fit in fits:
            fit.raise_if_diverged()
        return FittedApart.of_one(NetAverage([fit.net for fit in fits], run.trial.scale))

    def diversity(self, run: Run) -> dict[str, float]:
        return {}


METHODS = (AveragedAmounts(INIT, "average"),)
