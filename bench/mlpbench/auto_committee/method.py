"""The strong committee as a method."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from mlpbench.auto_committee.inner_folds import TrainingData
from mlpbench.auto_committee.member_trainer import compile_members
from mlpbench.auto_committee.recipe import QUICK_RECIPES, RECIPES, NetKind, Recipe, TreeKind
from mlpbench.auto_committee.training import TrainedCommittee, train_auto_committee
from mlpbench.core.arrays import Array, IntArray
from mlpbench.core.forward_folds import time_blocks
from mlpbench.core.task_types import TaskType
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

    def held_out_answers(self, run: Run, winner: Predictor) -> tuple[IntArray, Array]:
        """Of rows in time order, the latest block: only it was answered from earlier rows alone."""
        rows, times = np.arange(run.trial.row_count), run.trial.times
        if times is not None:
            blocks = time_blocks(times, self.recipe.folds, rows)
            rows = rows[blocks == blocks.max()]
        return rows, self.trained(run).out_of_fold[rows]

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


AUTO_COMMITTEES = {
    (effort, task): method(task, recipe)
    for effort, method, recipes in (
        ("full", AutoCommitteeMethod, RECIPES),
        ("quick", QuickCommitteeMethod, QUICK_RECIPES),
    )
    for task, recipe in recipes.items()
}
METHODS = tuple(AUTO_COMMITTEES.values())
