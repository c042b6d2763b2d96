"""The strong committee as a method."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from mlpbench.auto_committee import recipe as recipes
from mlpbench.auto_committee.backtests import Backtests, backtest
from mlpbench.auto_committee.inner_folds import TrainingData
from mlpbench.auto_committee.member_trainer import compile_members
from mlpbench.auto_committee.recipe import LONG, QUICK_RECIPES, RECIPES, SMALL, WIDE, NetKind, Recipe, TreeKind
from mlpbench.auto_committee.training import TrainedCommittee, train_auto_committee
from mlpbench.core.arrays import Array
from mlpbench.core.metrics import REGRESSION, TaskType
from mlpbench.methods.method import Backtest, Run, SearchSpace, UntunedMethod
from mlpbench.methods.predictor import Predictor
from mlpbench.nets.net import Trial

EFFORTS = {"full": "auto_committee", "quick": "auto_committee_quick"}


class AutoCommitteeMethod(UntunedMethod):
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

    def train(self, run: Run) -> Predictor:
        return self.trained(run).committee

    def recipe_for(self, trial: Trial) -> Recipe:
        return self.recipe

    def trained(self, run: Run) -> TrainedCommittee:
        """Once for each run. Its rows are the trial's `all_rows`."""
        trial = run.trial

        def train() -> TrainedCommittee:
            data, seed = TrainingData.of(trial), trial.seed.child(self.name)
            share = _backtests(run).trend_share if trial.time_input is not None and trial.continues_trend else 0
            return train_auto_committee(data, trial.classes, seed, self.recipe_for(trial), run.each, share)

        return run.shared(self.signature, train)

    def out_of_fold(self, run: Run) -> Array:
        return self.trained(run).out_of_fold

    def backtests(self, run: Run) -> Sequence[Backtest]:
        return _backtests(run).results

    def fixed_values(self, space: SearchSpace) -> dict[str, Any]:
        return _described(self.recipe)


def _described(recipe: Recipe) -> dict[str, Any]:
    return asdict(recipe) | {
        "kinds": [kind._asdict() for kind in recipe.kinds if isinstance(kind, NetKind)],
        "tree_kinds": [kind._asdict() for kind in recipe.kinds if isinstance(kind, TreeKind)],
    }


def _backtests(run: Run) -> Backtests:
    """Only a regression on rows in time order has any. Both efforts share them."""
    trial = run.trial
    if trial.times is None or trial.task is not REGRESSION:
        return Backtests(0, [])
    return run.shared("backtests", lambda: backtest(TrainingData.of(trial), trial.seed.child("backtests")))


class QuickCommitteeMethod(AutoCommitteeMethod):
    name = EFFORTS["quick"]
    about = "The same with one small net and fewer trees, in a fraction of the time."
    weight = 1.0
    is_default = False

    def recipe_for(self, trial: Trial) -> Recipe:
        if trial.row_count > LONG:
            return recipes.LONG_RECIPES[trial.task]
        columns = trial.inputs if trial.column_of_input is None else trial.column_of_input.max() + 1
        needs_few_trees = trial.classes == 2 and trial.row_count >= SMALL and columns <= WIDE
        return recipes.TWO_CLASS_RECIPE if needs_few_trees else self.recipe

    def fixed_values(self, space: SearchSpace) -> dict[str, Any]:
        others = {f"past_{LONG}_rows": recipes.LONG_RECIPES[self.tasks[0]]}
        if REGRESSION not in self.tasks:
            others[f"two_classes_from_{SMALL}_rows_up_to_{WIDE}_columns"] = recipes.TWO_CLASS_RECIPE
        return _described(self.recipe) | {name: _described(other) for name, other in others.items()}


AUTO_COMMITTEES = {
    (effort, task): method(task, recipe)
    for effort, method, by_task in (
        ("full", AutoCommitteeMethod, RECIPES),
        ("quick", QuickCommitteeMethod, QUICK_RECIPES),
    )
    for task, recipe in by_task.items()
}
METHODS = tuple(AUTO_COMMITTEES.values())
