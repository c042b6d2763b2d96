"""What each ingredient of the strong committee earns, on one holdout of each medium development set.

    python bench/studies/ingredients.py

It runs the committee with one ingredient taken out at a time, as outside estimators, and writes the records to
results/auto-committee/.
"""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace

from mlpbench import AutoCommitteeClassifier, AutoCommitteeRegressor
from mlpbench.auto_committee.method import AutoCommitteeMethod
from mlpbench.auto_committee.recipe import RECIPES, NetKind, Recipe, TreeKind
from mlpbench.core.metrics import TASKS, TaskType


def only(sort: type) -> Callable[[Recipe], Recipe]:
    return lambda recipe: replace(recipe, kinds=tuple(kind for kind in recipe.kinds if isinstance(kind, sort)))


def without_ramps(recipe: Recipe) -> Recipe:
    kinds = (kind._replace(view="scaled") if isinstance(kind, NetKind) else kind for kind in recipe.kinds)
    return replace(recipe, kinds=tuple(dict.fromkeys(kinds)))


CHANGES: dict[str, Callable[[Recipe], Recipe]] = {
    "whole": lambda recipe: recipe,
    "no_trees": only(NetKind),
    "no_nets": only(TreeKind),
    "no_ramps": without_ramps,
    "no_weighting": lambda recipe: replace(recipe, blends=False),
    "no_copies": lambda recipe: replace(recipe, refits=1),
}


class Changed:
    def __init__(self, change: str = "whole") -> None:
        super().__init__()
        self.change = change

    def _method(self, task: TaskType) -> AutoCommitteeMethod:
        return AutoCommitteeMethod(task, CHANGES[self.change](RECIPES[task]))


class Classifier(Changed, AutoCommitteeClassifier):
    pass


class Regressor(Changed, AutoCommitteeRegressor):
    pass


for name in CHANGES:
    globals()[f"{name}_classifier"], globals()[f"{name}_regressor"] = Classifier(name), Regressor(name)

if __name__ == "__main__":
    for task in TASKS.values():
        options = ["--runs", "1", "--method", task.trivial_method, "--baseline", "whole"]
        for name in CHANGES:
            options += ["--estimator", f"{name}={__file__}:{name}_{task.estimator_type}", "--raw", name]
        options += ["--out", f"results/auto-committee/ingredients-{task.name}"]
        suite = f"medium-{task.name}-development"
        subprocess.run([sys.executable, "-m", "mlpbench", "suite", suite, *options], check=True)
