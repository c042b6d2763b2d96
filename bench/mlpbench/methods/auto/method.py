"""The strong committee as a method."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from mlpbench.methods.auto.committee import RECIPE, train_auto_committee
from mlpbench.methods.core.fitted import FittedApart
from mlpbench.methods.core.method import Method, NoSetting
from mlpbench.methods.core.run import Run, Space
from mlpbench.training.compiling import compile_softmax

# For each row of an epoch on the reference core: nanoseconds, and more for each input and class.
ROW, INPUT, CLASS = 70, 6, 8


class AutoCommitteeMethod(Method):
    name = "auto_committee"
    about = "Our extension: many small ReLU nets on varied views of the columns, blended on out-of-fold log-loss."
    takes_mlps_rate = False

    def compile(self, classes: int, say: Callable[[str], None]) -> None:
        compile_softmax(say)

    def fit(self, run: Run, settings: Sequence[NoSetting]) -> FittedApart:
        trial = run.trial
        seed = trial.seed.child(self.name)
        trained = train_auto_committee(trial.all_rows(), trial.classes, seed, groups=trial.groups, each=run.each)
        return FittedApart.of_one(trained.committee)

    def cost(self, run: Run, settings: Sequence[NoSetting]) -> float:
        trial = run.trial
        visits = len(RECIPE.kinds) * (RECIPE.folds - 1) * trial.row_count * RECIPE.epochs(trial.row_count)
        return visits * (ROW + INPUT * trial.inputs + CLASS * trial.classes) / 1e9

    def fixed_values(self, space: Space) -> dict[str, Any]:
        return asdict(RECIPE) | {"kinds": [kind._asdict() for kind in RECIPE.kinds]}


METHODS = (AutoCommitteeMethod(),)
