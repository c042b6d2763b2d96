"""Scores that ship with the package, and which of them a suite can take.

There is a file in `scores/` for each method, which bench/peers/rebuild.py writes.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from mlpbench.benchmark.fold_results import Scores
from mlpbench.core.frozen_model import FrozenModel
from mlpbench.core.records.record import MethodEntry
from mlpbench.core.wording import listed, slug
from mlpbench.data.table import Table
from mlpbench.registry import family_of

FOLDER = Path(__file__).with_name("scores")

# Methods of other libraries, of which the package has nothing but their scores, each with its library.
PEERS = {
    "catboost": "catboost",
    "catboost_100": "catboost",
    "lightgbm": "lightgbm",
    "lightgbm_tuned": "lightgbm",
    "realmlp": "pytabkit",
}

# Everything that a method's scores hang on beside the data, by the name that a user knows it by.
Terms: TypeAlias = dict[str, Any]

MOST_NAMED_DATASETS = 3


class Origin(FrozenModel):
    versions: dict[str, str]
    cpu: str
    created: str


class StoredRun(FrozenModel):
    """One method on one collection."""

    entry: MethodEntry
    terms: Terms
    origin: Origin
    data: dict[str, str]  # by dataset, a hash of all that the method saw
    scores: dict[str, Scores]  # by dataset


class StoredMethod(FrozenModel):
    runs: list[StoredRun]


class Found(NamedTuple):
    scores: Scores
    run: StoredRun


def look_up(method: str, dataset: str, data: str, terms: Terms) -> Found | str:
    """The scores, or why none will do."""
    run = next((run for run in stored_runs(path_of(method)) if dataset in run.scores), None)
    if run is None:
        return "no scores are stored"
    if run.data[dataset] != data:
        return "the stored scores are of other data, or of another task"
    for name, value in terms.items():
        if run.terms.get(name) != value:
            return f"the stored scores have {name} {_spelled(run.terms.get(name))}, and this run has {_spelled(value)}"
    return Found(run.scores[dataset], run)


def path_of(method: str) -> Path:
    return FOLDER / f"{slug(method)}.json"


@cache
def stored_runs(path: Path) -> list[StoredRun]:
    return StoredMethod.model_validate_json(path.read_bytes()).runs if path.exists() else []


def _spelled(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value).lower()


@dataclass(frozen=True, eq=False)
class StoredScores:
    tables: Mapping[str, Table]
    terms: Mapping[str, Terms]  # by method

    def on(self, dataset: str) -> dict[str, Scores]:
        """By method."""
        return {method: its[dataset].scores for method, its in self._found.items() if dataset in its}

    def why_lacking(self, method: str) -> str | None:
        """None if every dataset has its scores."""
        reasons = self._reasons(method)
        return "; ".join(f"{why} ({self._some(datasets)})" for why, datasets in reasons.items()) or None

    def runs_of(self, method: str) -> list[StoredRun]:
        return list({id(one.run): one.run for one in self._found[method].values()}.values())

    def provenance(self) -> dict[str, list[dict[str, Any]]]:
        """By method, where the scores of which datasets come from."""
        return {
            method: [
                run.origin.model_dump() | {"datasets": [name for name, one in its.items() if one.run is run]}
                for run in self.runs_of(method)
            ]
            for method, its in self._found.items()
        }

    def notes(self) -> Iterator[str]:
        if self._found:
            origins = [one.run.origin for its in self._found.values() for one in its.values()]
            versions = dict.fromkeys(" ".join(pair) for origin in origins for pair in origin.versions.items())
            yield (
                f"Stored, and not trained here: {listed(dict.fromkeys(map(family_of, self._found)))}. They were made "
                f"with {listed(versions)}, and their CPU times are those of "
                f"{listed(dict.fromkeys(origin.cpu for origin in origins))}. Their predictions are not in "
                "predictions.csv.gz."
            )
        yield from self.mismatches()

    def mismatches(self) -> Iterator[str]:
        families: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        for method in self.terms:
            if why := self.why_lacking(method):
                families["Left out" if method in PEERS else "Trained here", why][family_of(method)] = None
        for (what, why), names in families.items():
            yield f"{what}: {listed(names)}, for {why}."

    @cached_property
    def digests(self) -> dict[str, str]:
        return {name: hashlib.sha256(table.identity.encode()).hexdigest()[:16] for name, table in self.tables.items()}

    @cached_property
    def _answers(self) -> dict[str, dict[str, Found | str]]:
        return {
            method: {name: look_up(method, name, data, terms) for name, data in self.digests.items()}
            for method, terms in self.terms.items()
        }

    @cached_property
    def _found(self) -> dict[str, dict[str, Found]]:
        """By method and dataset. A peer cannot be trained, so it counts only if it covers every dataset."""
        found = {
            method: {name: one for name, one in its.items() if isinstance(one, Found)}
            for method, its in self._answers.items()
            if not (method in PEERS and self._reasons(method))
        }
        return {method: its for method, its in found.items() if its}

    def _reasons(self, method: str) -> dict[str, list[str]]:
        reasons = defaultdict(list)
        for name, answer in self._answers[method].items():
            if isinstance(answer, str):
                reasons[answer].append(name)
        return reasons

    def _some(self, datasets: list[str]) -> str:
        if len(datasets) <= MOST_NAMED_DATASETS:
            return listed(datasets)
        return f"all {len(datasets)} sets" if len(datasets) == len(self.tables) else f"{len(datasets)} of the sets"
