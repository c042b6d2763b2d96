"""Recipe 1 as a method."""

from collections.abc import Callable, Sequence

from mlpbench.methods.auto.dealing import Given
from mlpbench.methods.auto.released.training import KINDS, epochs_of, train_released_committee
from mlpbench.methods.core.fitted import FittedApart
from mlpbench.methods.core.method import Method, NoSetting
from mlpbench.methods.core.run import Run
from mlpbench.training.compiling import compile_softmax

SECONDS_PER_VISIT, SECONDS_PER_INPUT = 3e-7, 2e-8


class ReleasedCommitteeMethod(Method):
    name = "auto_committee"
    about = "Our extension: many small ReLU nets on varied views of the columns, blended on out-of-fold log-loss."
    takes_mlps_rate = False
    signature = "recipe 1"

    def compile(self, classes: int, say: Callable[[str], None]) -> None:
        compile_softmax(say)

    def fit(self, run: Run, settings: Sequence[NoSetting]) -> FittedApart:
        trial = run.trial
        return FittedApart.of_one(train_released_committee(Given.of(trial), trial.classes, trial.seed.child(self.name)))

    def cost(self, run: Run, settings: Sequence[NoSetting]) -> float:
        rows = run.trial.row_count
        return len(KINDS) * rows * epochs_of(rows) * (SECONDS_PER_VISIT + SECONDS_PER_INPUT * run.trial.inputs)
