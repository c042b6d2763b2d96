"""Methods against each other on one table, with all selection inside each run."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from mlpbench.evaluation.estimate import reference_seconds
from mlpbench.evaluation.outcomes import Outcome, evaluate
from mlpbench.evaluation.splits import Splits
from mlpbench.methods.method import Method
from mlpbench.methods.run import Run, Space
from mlpbench.runner.runner import Runner
from mlpbench.runner.task import Task


@dataclass(frozen=True, eq=False)
class Contest:
    splits: Splits
    methods: Sequence[Method]
    space: Space
    runs: int

    @property
    def dataset(self) -> str:
        return self.splits.setup.dataset

    @cached_property
    def obstacles(self) -> dict[str, str]:
        """Why methods are skipped, by name."""
        run = self._first_run()
        return {method.name: why for method in self.methods if (why := method.obstacle(run))}

    @property
    def suited(self) -> list[Method]:
        return [method for method in self.methods if method.name not in self.obstacles]

    def reference_seconds(self) -> float:
        return reference_seconds(self.suited, self._first_run()) * self.runs

    def play(self, runner: Runner) -> dict[str, list[Outcome]]:
        """Each method's outcomes, run by run."""
        tasks = [Task(_play_run, (self.splits, self.suited, self.space, run)) for run in range(self.runs)]
        by_run = runner.run(self.dataset, tasks, unit="runs")
        return {method.name: [outcomes[method.name] for outcomes in by_run] for method in self.suited}

    def _first_run(self) -> Run:
        return Run(self.splits.of_run(0).trial, self.space)


def _play_run(splits: Splits, methods: Sequence[Method], space: Space, number: int) -> dict[str, Outcome]:
    split = splits.of_run(number)
    run = Run(split.trial, space)
    return {method.name: evaluate(method, run, split.test.x) for method in methods}
