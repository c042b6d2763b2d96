"""The strong committee as a method."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from typing import Any

from mlpbench.methods.auto.dealing import Given
from mlpbench.methods.auto.training import RECIPE, Recipe, TrainedCommittee, train_auto_committee
from mlpbench.methods.core.fitted import FittedApart
from mlpbench.methods.core.method import Encoding, Method, NoSetting
from mlpbench.methods.core.run import Run, Space
from mlpbench.training.compiling import compile_softmax

# For each row of an epoch on the reference core: nanoseconds, and more for each input, many-valued input and class.
ROW, INPUT, RAMPED_INPUT, CLASS = 80, 3.2, 10, 10


class AutoCommitteeMethod(Method):
    name = "auto_committee"
    about = "Our extension: many small ReLU nets on varied views of the columns, blended on out-of-fold log-loss."
    takes_mlps_rate = False
    takes_weights = True

    def __init__(self, recipe: Recipe = RECIPE, encoding: Encoding = "robust") -> None:
        self.recipe = recipe
        self.encoding = encoding
        self.signature = f"{recipe}/{encoding}"

    def compile(self, classes: int, say: Callable[[str], None]) -> None:
        compile_softmax(say)

    def fit(self, run: Run, settings: Sequence[NoSetting]) -> FittedApart:
        return FittedApart.of_one(self.trained(run).committee)

    def trained(self, run: Run) -> TrainedCommittee:
        """Once for each run. Its rows are the trial's `all_rows`."""
        trial = run.trial

        def each(work: Callable[[Any], Any], kinds: Iterable[Any]) -> list[Any]:
            return run.each(work, kinds, lambda _: self.cost(run, ()) / len(self.recipe.kinds))

        def train() -> TrainedCommittee:
            given = Given(trial.all_rows(), trial.weights, trial.groups, trial.column_of_input, trial.numbered_inputs)
            return train_auto_committee(given, trial.classes, trial.seed.child(self.name), self.recipe, each)

        return run.shared(self.signature, train)

    def cost(self, run: Run, settings: Sequence[NoSetting]) -> float:
        trial, recipe = run.trial, self.recipe
        visits = len(recipe.kinds) * (recipe.folds - 1) * trial.row_count * recipe.epochs(trial.row_count)
        return (
            visits
            * (ROW + INPUT * trial.inputs + RAMPED_INPUT * trial.many_valued_inputs + CLASS * trial.classes)
            / 1e9
        )

    def fixed_values(self, space: Space) -> dict[str, Any]:
        return asdict(self.recipe) | {
            "kinds": [kind._asdict() for kind in self.recipe.kinds],
            "encoding": self.encoding,
        }


AUTO_COMMITTEE = AutoCommitteeMethod()
METHODS = (AUTO_COMMITTEE,)
