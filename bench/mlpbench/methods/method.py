"""What a method is. docs/contributing.md shows how to add one."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from mlpbench.core.arrays import Array, FloatArray, IntArray
from mlpbench.core.task_types import CLASSIFICATION, TaskType
from mlpbench.core.wording import slug
from mlpbench.methods.codes import standard_code
from mlpbench.methods.fitted import Fitted
from mlpbench.methods.predictor import Predictor
from mlpbench.methods.run import Run, SearchSpace
from mlpbench.nets.compiling import compile_lanes, compile_single_net

# Which of `Encoder`'s two ways makes a method's inputs.
Encoding: TypeAlias = Literal["standard", "robust"]


def params_of(setting: Any) -> dict[str, Any]:
    """What records show of a setting: its fields, unless it has `params`."""
    return dict(setting.params if hasattr(setting, "params") else setting._asdict()) if setting else {}


class Backtest(NamedTuple):
    """What was learnt from earlier rows answers later ones. Rows are given by their places in a trial's `all_rows`."""

    earlier: IntArray
    out_of_fold: FloatArray  # the answers to those, or none
    later: IntArray
    predicted: FloatArray


class Batch(NamedTuple):
    """Settings that are fitted in one call. In a sweep each is a task, so no two may have one name."""

    name: str
    settings: Sequence[Any]


class Method(ABC):
    """A way to get from a run's rows to a classifier: settings to try, and how to fit them.

    A setting is a NamedTuple. Its fields are the parameters that records show, and among equally good candidates
    the smallest setting wins. A method keeps no state, so one instance serves every run and thread.
    """

    name: str
    about: str  # one line of plain words
    tasks: tuple[TaskType, ...] = (CLASSIFICATION,)
    is_default = True  # whether `compare` and `suite` run it without being asked
    takes_mlps_rate = True  # whether it trains at the learning rate that was selected for the MLP
    builds_on_mlps = False  # whether it trains on from other nets, which a sweep then trains first
    is_nets = True  # whether its winner is made of our own nets, which a model file can hold
    takes_weights = False  # whether it heeds the trial's
    trains_on_from: tuple[str, ...] = ()  # the families whose nets it starts from, beside the MLP's
    weight = 2.0  # about how many times as long as the MLP it takes; only the progress bar and the tasks' order use it
    encoding: Encoding = "standard"
    is_users = False  # whether it runs a user's code
    control: str | None = None  # the method that differs from it in nothing but the idea that it tries
    signature = ""  # what a saved result depends on beside mlpbench's own source

    @property
    def gives_probabilities(self) -> bool:
        return True

    @property
    def stem(self) -> str:
        """What the names of its checkpoints start with."""
        return f"{slug(self.name)[:40]}-{hashlib.sha256(ascii((self.name, self.signature)).encode()).hexdigest()[:12]}"

    def why_unsuited(self, run: Run) -> str | None:
        if run.trial.task not in self.tasks:
            return f"it needs {self.tasks[0].targets} as its target, and the task is {run.trial.task.name}"
        return self.obstacle(run)

    def obstacle(self, run: Run) -> str | None:
        """Why the method does not suit this run's data, though it suits its task."""
        return None

    @abstractmethod
    def settings(self, space: SearchSpace) -> Sequence[Any]: ...

    def batches(self, run: Run, settings: Sequence[Any]) -> list[Batch]:
        return [Batch("-".join([self.name, *map(str, setting)]), [setting]) for setting in settings]

    def compile(self, classes: int, say: Callable[[str], None]) -> None:
        """Compile the kernels that it needs, so that no fit's time includes that."""
        if self.is_nets or self.builds_on_mlps:
            compile_single_net(say)
        if self.builds_on_mlps:
            compile_lanes(standard_code(classes).bits, say)

    def try_out(self, run: Run) -> None:  # noqa: B027
        """Raise now what a user's function would raise later, in the long work."""

    def prepare(self, run: Run, settings: Sequence[Any]) -> None:  # noqa: B027
        """Do what several batches share, before they are fitted on several threads."""

    @abstractmethod
    def fit(self, run: Run, settings: Sequence[Any]) -> Fitted:
        """One candidate for each setting of a batch."""

    def out_of_fold(self, run: Run) -> Array | None:
        """Answers for the trial's `all_rows` that were not learnt from them, if it makes folds of its own."""
        return None

    def backtests(self, run: Run) -> Sequence[Backtest]:
        """Those that it makes of its own accord."""
        return ()

    def fixed_values(self, space: SearchSpace) -> dict[str, Any]:
        """What a record should say that the method used, beside the settings that it selects from."""
        return {}

    def derived_values(self, run: Run) -> dict[str, Any]:
        """The same for values that it takes over from the run, such as the size of the best MLP."""
        return {}

    def diversity(self, run: Run) -> dict[str, float]:
        """How the members of a committee differ on validation rows."""
        return {}


class UntunedMethod(Method):
    """It has no settings to select from, and just trains one model."""

    @abstractmethod
    def train(self, run: Run) -> Predictor: ...

    def settings(self, space: SearchSpace) -> Sequence[Any]:
        return [()]

    def fit(self, run: Run, settings: Sequence[Any]) -> Fitted:
        return Fitted.of_one(self.train(run))
