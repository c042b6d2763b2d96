"""What a table's target is: classes to tell apart, or numbers to estimate."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

TaskName: TypeAlias = Literal["classification", "regression"]


@dataclass(frozen=True)
class TaskType:
    name: TaskName
    targets: str  # for people
    estimator_type: str  # as scikit-learn tags it
    metric: str  # the one that decides, unless another is named
    trivial_method: str  # which never looks at the inputs, and so is not ranked


CLASSIFICATION = TaskType("classification", "classes", "classifier", "accuracy", "majority")
REGRESSION = TaskType("regression", "numbers", "regressor", "rmse", "mean")
TASKS: dict[str, TaskType] = {task.name: task for task in (CLASSIFICATION, REGRESSION)}
