"""`reproduce beyond`: the papers' claims and proposals, judged across the UCI suite."""

from collections.abc import Sequence
from typing import ClassVar, Self

from mlpbench.benchmark.results import BenchmarkResult
from mlpbench.benchmark.suite import Suite
from mlpbench.core.errors import InputError
from mlpbench.core.records.record import Record
from mlpbench.data.datasets.collections import collections
from mlpbench.data.source import NamedSource
from mlpbench.papers.beyond import plan
from mlpbench.papers.beyond.claims import study_claims


class Beyond(Suite):
    name: ClassVar[str] = "beyond"

    @classmethod
    def planned(cls, datasets: Sequence[str], seed: int) -> Self:
        """On the named sets or collections, or else on all forty."""
        return cls(
            seed=seed,
            title=" ".join(datasets) or "uci",
            sources={name: NamedSource(dataset=name) for name in uci_sets_named(datasets or ["uci"])},
            runs=plan.FOLDS * plan.REPEATS,
            folds=plan.FOLDS,
            max_training_rows=plan.MAX_TRAINING_ROWS,
            patience=plan.PATIENCE,
            methods=plan.METHODS,
        )

    def record_of(self, results: list[BenchmarkResult]) -> Record:
        record = super().record_of(results)
        claims, effects = study_claims(record)
        return record.but(claims=claims, series=record.series | effects)


def uci_sets_named(names: Sequence[str], offered: str = "the UCI sets") -> tuple[str, ...]:
    """The sets that a study was asked for, singly or by collection, in the suite's order."""
    wanted = {member for name in names for member in _members(name, offered)}
    return tuple(name for name in collections()["uci"].names if name in wanted)


def _members(name: str, offered: str) -> list[str]:
    members = collections()[name].names if name in collections() else [f"uci/{name.lower().removeprefix('uci/')}"]
    if not set(members) <= set(collections()["uci"].names):
        raise InputError(f"the study runs on {offered}, and {name!r} is none; `mlpbench datasets` lists them")
    return members
