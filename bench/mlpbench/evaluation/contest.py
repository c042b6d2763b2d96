"""Methods against each other on one table, with all selection inside each run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from mlpbench.evaluation.estimate import reference_seconds
from mlpbench.evaluation.outcomes import Outcome
from mlpbench.evaluation.scores import Scores
from mlpbench.evaluation.splits import Splits
from mlpbench.methods.core.method import Encoding, Method
from mlpbench.methods.core.run import Run, Space
from mlpbench.methods.mlp import train_mlp
from mlpbench.methods.registry import family_of
from mlpbench.runner.checkpoints import CHECKPOINTS, Checkpoints
from mlpbench.training.cost import assumed_epochs

Outcomes: TypeAlias = dict[str, list[Outcome]]  # by method, run by run


@dataclass(frozen=True, eq=False)
class Contest:
    splits: Splits
    methods: Sequence[Method]
    space: Space
    runs: int
    stored: Mapping[str, Scores] = field(default_factory=dict)  # by method; these are not trained

    @property
    def dataset(self) -> str:
        return self.splits.setup.dataset

    @cached_property
    def obstacles(self) -> dict[str, str]:
        """Why methods are skipped, by name."""
        return {name: survey for name, survey in self._surveys.items() if isinstance(survey, str)}

    @property
    def suited(self) -> list[Method]:
        return [method for method in self._to_train if method.name not in self.obstacles]

    @property
    def _to_train(self) -> list[Method]:
        return [method for method in self.methods if method.name not in self.stored]

    def costs(self, methods: Sequence[Method]) -> dict[str, float]:
        """Seconds for one run on the reference core. A family shares its work, so it counts once."""
        return {
            family_of(one.name): float(self._surveys[one.name])
            * (self._length_of_training if one.takes_mlps_rate else 1)
            for one in methods
        }

    @cached_property
    def _length_of_training(self) -> float:
        """Over what the nets' costs assume. When they stop hangs on the data, so one net is trained to see."""
        schedule = self.splits.setup.schedule
        if schedule.patience is None:
            return 1.0
        run = Run(self.splits.of_run(0).trial).at_rate(max(self.space.learning_rates or [schedule.learning_rate]))
        return train_mlp(run.trial, sorted(self.space.sizes)[len(self.space.sizes) // 2]).epochs / assumed_epochs(
            schedule
        )

    def checkpoints(self, folder: Path) -> Checkpoints:
        splits = self.splits
        identity = (
            splits.table.identity,
            splits.setup.model_dump_json(),
            splits.seed,
            splits.folds,
            splits.max_training_rows,
            self.space,
        )
        return Checkpoints(folder / CHECKPOINTS, repr(identity))

    @cached_property
    def _surveys(self) -> dict[str, str | float]:
        """By method, judged on the first run: its obstacle, or else its seconds on the reference core."""
        surveys: dict[str, str | float] = {}
        for encoding, methods in by_encoding(self._to_train).items():
            run = Run(self.splits.of_run(0, encoding).trial, self.space)
            surveys |= {method.name: method.why_unsuited(run) or reference_seconds(method, run) for method in methods}
        return surveys


def by_encoding(methods: Sequence[Method]) -> dict[Encoding, list[Method]]:
    return {one.encoding: [method for method in methods if method.encoding == one.encoding] for one in methods}
