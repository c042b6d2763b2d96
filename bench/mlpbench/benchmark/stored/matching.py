"""Which of a suite's scores can be taken from the package, and what its record says of that."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mlpbench.benchmark.scores import Scores
from mlpbench.benchmark.stored.files import PEERS, Found, Origin, StoredRun, Terms, look_up
from mlpbench.core.records.record import MethodEntry, Record
from mlpbench.core.wording import listed
from mlpbench.data.table import Table
from mlpbench.registry import family_of

MOST_NAMED_DATASETS = 3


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

    def entry(self, method: str) -> MethodEntry:
        return next(iter(self._found[method].values())).run.entry

    def provenance(self) -> dict[str, list[dict[str, Any]]]:
        """By method, where the scores of which datasets come from."""
        return {
            method: [
                run.origin.model_dump() | {"datasets": [name for name, one in its.items() if one.run is run]}
                for run in {id(one.run): one.run for one in its.values()}.values()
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

    def run_in(self, record: Record, method: str, libraries: dict[str, str]) -> StoredRun:
        """What to store of a record that trained the method on these tables and terms."""
        scores = {name: its for name in self.tables if (its := Scores.in_suite(record, name, method))}
        return StoredRun(
            entry=record.methods[method],
            terms=self.terms[method],
            origin=Origin(versions=libraries, cpu=record.provenance["cpu"], created=record.provenance["created"]),
            data={name: self._data[name] for name in scores},
            scores=scores,
        )

    @cached_property
    def _data(self) -> dict[str, str]:
        return {name: hashlib.sha256(table.identity.encode()).hexdigest()[:16] for name, table in self.tables.items()}

    @cached_property
    def _answers(self) -> dict[str, dict[str, Found | str]]:
        return {
            method: {name: look_up(method, name, data, terms) for name, data in self._data.items()}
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
