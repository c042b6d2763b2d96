"""An outside estimator as a method: all that is known of it here. It is fitted only in a worker process."""

from dataclasses import dataclass
from typing import Any

from mlpbench.core.metrics import TaskType
from mlpbench.methods.method import Run, SearchSpace, UntunedMethod
from mlpbench.methods.predictor import Predictor


@dataclass(eq=False, kw_only=True)
class OutsideMethod(UntunedMethod):
    name: str
    about: str
    tasks: tuple[TaskType, ...]
    pickled_maker: bytes  # of a function that gives the estimator
    params: dict[str, Any]
    fixed_seeds: dict[str, Any]  # those of its `random_state` parameters that the user has set
    version: str
    source_hash: str
    state_hash: str  # of its parameters' whole values, and of scikit-learn's configuration
    has_probabilities: bool
    is_raw: bool = False  # whether it gets a DataFrame, and not encoded rows
    time_limit: float | None = None  # for one fit and its answers

    def __post_init__(self) -> None:
        self.is_default = self.takes_mlps_rate = self.is_nets = False
        self.is_users, self.control = True, "mlp"
        self.signature = f"{self.source_hash}/{self.state_hash}/{self.is_raw}"

    @property
    def gives_probabilities(self) -> bool:
        return self.has_probabilities

    @property
    def identity(self) -> str:
        return f"{self.name}/{self.signature}"

    def train(self, run: Run) -> Predictor:
        raise TypeError("its fitted estimator never leaves the worker; see `evaluate_outside`")

    def fixed_values(self, space: SearchSpace) -> dict[str, Any]:
        return self.params
