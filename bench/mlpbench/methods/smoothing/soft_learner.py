"""Any scikit-learn regressor on the targets of a user's rule."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.multioutput import MultiOutputRegressor
from sklearn.utils import get_tags

from mlpbench.core.arrays import FloatArray
from mlpbench.methods.codes import targets_of
from mlpbench.methods.estimator_fitting import seeded
from mlpbench.methods.method import Batch, Fitted, Method, Run, SearchSpace
from mlpbench.methods.mlp import shared_mlp
from mlpbench.methods.smoothing.fitted_regressors import as_regressors_take, one_each, side_by_side
from mlpbench.methods.smoothing.target_rules import TargetRule


class LearnerSetting(NamedTuple):
    n_t: int
    point: int  # of the rule's own grid


class RuleRegression(Method):
    name = "soft_learner"
    about = "A user's regressor, on the targets of a user's rule."
    builds_on_mlps = True

    def __init__(self, rule: TargetRule, learner: Any) -> None:
        self.rule = rule
        self.learner = learner

    def settings(self, space: SearchSpace) -> list[LearnerSetting]:
        return [LearnerSetting(n_t, point) for n_t in space.grid.n_t for point in range(len(self.rule.points))]

    def batches(self, run: Run, settings: Sequence[LearnerSetting]) -> list[Batch]:
        return [Batch(self.name, settings)]

    def fit(self, run: Run, settings: Sequence[LearnerSetting]) -> Fitted:
        trial = run.trial
        for n_t in {setting.n_t for setting in settings}:
            shared_mlp(run, n_t).raise_if_diverged()
        by_setting = self.rule.targets(run, trial.train, settings)
        if not isinstance(self.learner, GaussianProcessRegressor):
            return one_each(trial, [self._fit(self.learner, run, targets) for targets in by_setting])
        # With its kernel fitted once, to the original targets, one factorisation serves every setting.
        kernel = self._fit(self.learner, run, targets_of(trial.train.labels, trial.classes)).kernel_
        frozen = clone(self.learner).set_params(kernel=kernel, optimizer=None, n_targets=None)
        return side_by_side(trial, lambda targets: self._fit(frozen, run, targets), by_setting)

    def _fit(self, learner: Any, run: Run, targets: FloatArray) -> Any:
        regressor = seeded(clone(learner), run.trial.seed.child("learner"))
        if targets.shape[1] > 1 and not get_tags(regressor).target_tags.multi_output:
            regressor = MultiOutputRegressor(regressor)
        return regressor.fit(run.trial.train.x.astype(float), as_regressors_take(targets))
