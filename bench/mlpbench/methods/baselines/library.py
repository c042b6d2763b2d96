"""Methods that are an estimator in scikit-learn's style. They need no holdout, so they learn from all a run's rows."""

from abc import abstractmethod
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from mlpbench.methods.baselines.fitting import TrainingRows, plain
from mlpbench.methods.core.fitted import FittedApart
from mlpbench.methods.core.method import Method, NoSetting
from mlpbench.methods.core.run import Run, Space
from mlpbench.tasks import REGRESSION
from mlpbench.training.trial import Trial


class LibraryMethod(Method):
    """A subclass gives the estimator, and imports its library only then."""

    takes_mlps_rate = False
    is_nets = False
    signature = version("scikit-learn")

    @abstractmethod
    def estimator(self) -> Any:
        """A new one, not yet fitted."""

    def fit(self, run: Run, settings: Sequence[NoSetting]) -> FittedApart:
        scale = run.trial.scale if run.trial.task == REGRESSION else None  # so that the target's size cannot matter
        return FittedApart.of_one(training_rows(run.trial).fit(self.estimator(), scale))

    def fixed_values(self, space: Space) -> dict[str, Any]:
        return recorded_params(self.estimator())


def training_rows(trial: Trial) -> TrainingRows:
    rows, classes = trial.all_rows(), None if trial.task == REGRESSION else trial.classes
    return TrainingRows(rows.x, rows.targets, classes, trial.groups, trial.seed.child("estimator"))


def recorded_params(estimator: Any) -> dict[str, Any]:
    """Its parameters and those of its parts, without the seeds."""
    params = {name: value for name, value in estimator.get_params().items() if name.split("__")[-1] != "random_state"}
    return {"estimator": type(estimator).__name__, **plain(params)}
