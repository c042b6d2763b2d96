"""The strong committee as a method."""

from mlpbench.nets.trial import Trial
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from mlpbench.auto_committee.backtests import Backtests, backtest
from mlpbench.auto_committee.inner_folds import TrainingData
from mlpbench.auto_committee.member_trainer import compile_members
from mlpbench.auto_committee.recipe import LONG, LONG_RECIPES, QUICK_RECIPES, RECIPES, NetKind, Recipe, TreeKind
from mlpbench.auto_committee.training import TrainedCommittee, train_auto_committee
from mlpbench.core.arrays import Array, IntArray
from mlpbench.core.task_types import REGRESSION, TaskType
from mlpbench.methods.fitted import FittedApart
from mlpbench.methods.method import Method, NoSetting
from mlpbench.methods.predictor import Predictor
from mlpbench.methods.run import Run, SearchSpace

EFFORTS = {"full": "auto_committee", "quick": "auto_committee_quick"}


class AutoCommitteeMethod(Method):
    name = EFFORTS["full"]
    about = "Our extension: nets of two hidden layers and boosted trees, weighted on the rows that they did not see."
    weight = 6.0
    takes_mlps_rate = False
    takes_weights = True
    encoding = "robust"

    def __init__(self, task: TaskType, recipe: Recipe) -> None:
        self.tasks, self.recipe, self.signature = (task,), recipe, str(recipe)

    def compile(self, classes: int, say: Callable[[str], None]) -> None:
        compile_members(say)

    def fit(self, run: Run, settings: Sequence[NoSetting]) -> FittedApart:
        return FittedApart.of_one(self.trained(run).committee)

    def recipe_for(self, trial: Trial) -> Recipe:
        return self.recipe

    def trained(self, run: Run) -> TrainedCommittee:
        """Once for each run. Its rows are the trial's `all_rows`."""
        trial = run.trial

        def train() -> TrainedCommittee:
            data, seed = TrainingData.of(trial), trial.seed.child(self.name)
            has_trend = trial.time_input is not None and trial.continues_trend
            share = tested.trend_share if has_trend and (tested := self.backtests(run)) else 0
            return train_auto_committee(data, trial.classes, seed, self.recipe_for(trial), run.each, share)

        return run.shared(self.signature, train)

    def backtests(self, run: Run) -> Backtests | None:
        """Of a regression on rows in time order. Both efforts share them."""
        trial = run.trial
        if trial.times is None or trial.task is not REGRESSION:
            return None
        return run.shared("backtests", lambda: backtest(TrainingData.of(trial), trial.seed.child("backtests")))

    def held_out_answers(self, run: Run, winner: Predictor) -> tuple[IntArray, Array]:
        return np.arange(run.trial.row_count), self.trained(run).out_of_fold

    def fixed_values(self, space: SearchSpace) -> dict[str, Any]:
        kinds = self.recipe.kinds
        return asdict(self.recipe) | {
            "kinds": [kind._asdict() for kind in kinds if isinstance(kind, NetKind)],
            "tree_kinds": [kind._asdict() for kind in kinds if isinstance(kind, TreeKind)],
        }


class QuickCommitteeMethod(AutoCommitteeMethod):
    name = EFFORTS["quick"]
    about = "The same with one small net and fewer trees, in about the time of default LightGBM."
    weight = 1.0
    is_default = False

    def recipe_for(self, trial: Trial) -> Recipe:
        return LONG_RECIPES[trial.task] if trial.row_count > LONG else self.recipe


AUTO_COMMITTEES = {
    (effort, task): method(task, recipe)
    for effort, method, recipes in (
        ("full", AutoCommitteeMethod, RECIPES),
        ("quick", QuickCommitteeMethod, QUICK_RECIPES),
    )
    for task, recipe in recipes.items()
}
METHODS = tuple(AUTO_COMMITTEES.values())
