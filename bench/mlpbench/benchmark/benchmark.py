"""Methods against each other on one table, with all selection inside each run."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from mlpbench.benchmark.fold_results import FoldResult, Scores
from mlpbench.benchmark.splits import Splits
from mlpbench.core.runner.checkpoints import CHECKPOINTS, Checkpoints
from mlpbench.methods.method import Encoding, Method
from mlpbench.methods.run import Run, SearchSpace

FoldResults: TypeAlias = dict[str, list[FoldResult]]  # by method, run by run


@dataclass(frozen=True, eq=False)
class Benchmark:
    splits: Splits
    methods: Sequence[Method]
    space: SearchSpace
    runs: int
    stored: Mapping[str, Scores] = field(default_factory=dict)  # by method; these are not trained

    @property
    def dataset(self) -> str:
        return self.splits.setup.dataset

    @cached_property
    def obstacles(self) -> dict[str, str]:
        """Why methods are skipped, by name. The first run decides."""
        found: dict[str, str] = {}
        for encoding, methods in by_encoding(self._to_train).items():
            run = Run(self.splits.of_run(0, encoding).trial, self.space)
            found |= {method.name: why for method in methods if (why := method.why_unsuited(run))}
        return found

    @property
    def suited(self) -> list[Method]:
        return [method for method in self._to_train if method.name not in self.obstacles]

    @property
    def _to_train(self) -> list[Method]:
        return [method for method in self.methods if method.name not in self.stored]

    def try_out(self) -> None:
        """A mistake in a user's function shows here, before the long work."""
        if methods := [method for method in self.suited if method.is_users and method.is_nets]:
            run = Run(self.splits.of_run(0).trial, self.space)
            for method in methods:
                method.try_out(run)

    def weight(self, methods: Sequence[Method]) -> int:
        """A rough measure of one run's work, for the progress bar."""
        table = self.splits.table
        size = len(table) * (len(table.columns) + 5 * len(table.classes) + 10)
        return 1 + int(size * sum(method.weight for method in methods))

    def checkpoints(self, folder: Path) -> Checkpoints:
        splits = self.splits
        identity = (
            splits.table.identity,
            _digest([(column.name, column.levels) for column in splits.table.columns]),
            splits.setup.model_dump_json(),
            splits.seed,
            splits.folds,
            splits.max_training_rows,
            self.space,
            *splits.periods,
        )
        return Checkpoints(folder / CHECKPOINTS, repr(identity))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def by_encoding(methods: Sequence[Method]) -> dict[Encoding, list[Method]]:
    return {one.encoding: [method for method in methods if method.encoding == one.encoding] for one in methods}
