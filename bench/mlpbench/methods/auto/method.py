"""The strong committee as a method."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from mlpbench.methods.auto.dealing import Given
from mlpbench.methods.auto.recipe import RECIPES, SMALL, NetKind, Recipe, TreeKind
from mlpbench.methods.auto.training import TrainedCommittee, train_auto_committee
from mlpbench.methods.core.fitted import FittedApart
from mlpbench.methods.core.method import Method, NoSetting
from mlpbench.methods.core.run import Run, Space
from mlpbench.tasks import Task
from mlpbench.training.compiling import compile_members

# Microseconds for each row on the reference core, and more for each input, many-valued input and class. When members
# stop hangs on the data, so one table may take half or twice that.
ROW, INPUT, RAMPED_INPUT, CLASS, SMALL_TABLES_ROW = 105, 1.0, 2.5, 16, 260


class AutoCommitteeMethod(Method):
    name = "auto_committee"
    about = "Our extension: nets of two hidden layers and boosted trees, weighted on the rows that they did not see."
    takes_mlps_rate = False
    takes_weights = True
    encoding = "robust"

    def __init__(self, task: Task, recipe: Recipe) -> None:
        self.tasks, self.recipe, self.signature = (task,), recipe, str(recipe)

    def compile(self, classes: int, say: Callable[[str], None]) -> None:
        compile_members(say)

    def fit(self, run: Run, settings: Sequence[NoSetting]) -> FittedApart:
        return FittedApart.of_one(self.trained(run).committee)

    def trained(self, run: Run) -> TrainedCommittee:
        """Once for each run. Its rows are the trial's `all_rows`."""
        trial = run.trial

        def each(work: Callable[[Any], Any], jobs: Sequence[Any], share: float) -> list[Any]:
            return run.each(work, jobs, lambda _: self.cost(run, ()) * share / len(jobs))

        def train() -> TrainedCommittee:
            return train_auto_committee(Given.of(trial), trial.classes, trial.seed.child(self.name), self.recipe, each)

        return run.shared(self.signature, train)

    def cost(self, run: Run, settings: Sequence[NoSetting]) -> float:
        trial = run.trial
        for_a_row = ROW + INPUT * trial.inputs + RAMPED_INPUT * trial.many_valued_inputs + CLASS * (trial.classes - 1)
        return (trial.row_count * for_a_row + SMALL_TABLES_ROW * min(trial.row_count, SMALL)) / 1e6

    def fixed_values(self, space: Space) -> dict[str, Any]:
        """With the keys of released records: the weights calibrate, and a net's gains favour the relevant columns."""
        kinds = self.recipe.kinds
        return asdict(self.recipe) | {
            "kinds": [kind._asdict() | {"favours_relevant": True} for kind in kinds if isinstance(kind, NetKind)],
            "tree_kinds": [kind._asdict() for kind in kinds if isinstance(kind, TreeKind)],
            "calibrates": self.recipe.blends,
        }


AUTO_COMMITTEES = {task: AutoCommitteeMethod(task, recipe) for task, recipe in RECIPES.items()}
METHODS = tuple(AUTO_COMMITTEES.values())
