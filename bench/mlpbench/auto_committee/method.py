"""The strong committee as a method."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from mlpbench.auto_committee.inner_folds import TrainingData
from mlpbench.auto_committee.member_trainer import compile_members
from mlpbench.auto_committee.recipe import RECIPES, NetKind, Recipe, TreeKind
from mlpbench.auto_committee.training import TrainedCommittee, train_auto_committee
from mlpbench.core.task_types import TaskType
from mlpbench.methods.fitted import FittedApart
from mlpbench.methods.method import Method, NoSetting
from mlpbench.methods.run import Run, SearchSpace


class AutoCommitteeMethod(Method):
    name = "auto_committee"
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

    def trained(self, run: Run) -> TrainedCommittee:
        """Once for each run. Its rows are the trial's `all_rows`."""
        trial = run.trial

        def each(work: Callable[[Any], Any], jobs: Sequence[Any], share: float) -> list[Any]:
            return run.each(work, jobs, share)

        def train() -> TrainedCommittee:
            return train_auto_committee(
                TrainingData.of(trial), trial.classes, trial.seed.child(self.name), self.recipe, each
            )

        return run.shared(self.signature, train)

    def fixed_values(self, space: SearchSpace) -> dict[str, Any]:
        kinds = self.recipe.kinds
        return asdict(self.recipe) | {
            "kinds": [kind._asdict() for kind in kinds if isinstance(kind, NetKind)],
            "tree_kinds": [kind._asdict() for kind in kinds if isinstance(kind, TreeKind)],
        }


AUTO_COMMITTEES = {task: AutoCommitteeMethod(task, recipe) for task, recipe in RECIPES.items()}
METHODS = tuple(AUTO_COMMITTEES.values())
