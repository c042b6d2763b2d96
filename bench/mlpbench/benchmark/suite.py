"""`suite`: `compare` on several tables, and a ranking across them."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import Field

from mlpbench.auto_committee.method import EFFORTS
from mlpbench.benchmark.comparison import INTERCHANGEABLE, Comparison, notes_on_splits
from mlpbench.benchmark.execution import Benchmark
from mlpbench.benchmark.results import PREDICTIONS_FILE, BenchmarkResult, measures_of, write_predictions
from mlpbench.benchmark.splits import PLAIN_SCHEDULE, TableSetup
from mlpbench.benchmark.statistics.ranks import ranking_of
from mlpbench.benchmark.stored.files import StoredScores, Terms
from mlpbench.core.errors import InputError, RunError
from mlpbench.core.metrics import TASKS
from mlpbench.core.records.record import Failure, Record
from mlpbench.core.runner.runner import Runner
from mlpbench.core.wording import slug
from mlpbench.data.source import AnySource, defaults_of
from mlpbench.nets.net import Schedule
from mlpbench.registry import METHODS


class Suite(Comparison):
    name: ClassVar[str] = "suite"
    title: str  # the sources as they were named
    sources: dict[str, AnySource] = Field(min_length=1)
    unread: dict[str, str] = {}  # the tables that could not be read or scored, each with its reason
    max_epochs: int = Field(default=PLAIN_SCHEDULE.max_epochs, ge=1)
    patience: int | None = Field(default=50, ge=1)
    listed: tuple[str, ...] = ()  # the methods of the leaderboard
    stored: bool = False  # whether the package's scores are taken, where they match
    wanted_peers: tuple[str, ...] = ()

    @property
    def schedule(self) -> Schedule:
        return Schedule(PLAIN_SCHEDULE.learning_rate, self.max_epochs, self.patience)

    def checksums(self) -> dict[str, str]:
        return {name: source.table.checksum for name, source in self.sources.items()}

    def label(self) -> str:
        return f"{self.name}-{slug(self.title).strip('-')[:40]}"

    def files(self) -> list[Path]:
        return [file for source in self.sources.values() for file in source.files()]

    def written_files(self) -> list[str]:
        return [f"{subfolder}/{PREDICTIONS_FILE}" for subfolder in self._subfolders()]

    def seen_from(self, directory: object) -> Self:
        return self.but(sources={name: source.seen_from(directory) for name, source in self.sources.items()})

    def defining_settings(self) -> dict[str, Any]:
        """Datasets may come and go as methods do, so mending one file of a folder costs no finished work."""
        free = {"title", "sources", "unread", "listed", "stored", "wanted_peers"}
        return self.model_dump(mode="json", exclude=INTERCHANGEABLE | free)

    def has_data_of(self, record: Record) -> bool:
        return True

    def identity(self) -> str:
        return hashlib.sha256(json.dumps([self.title, self.defining_settings()], sort_keys=True).encode()).hexdigest()

    def refuse_impossible(self) -> None:
        self.benchmarks()

    def benchmarks(self) -> list[Benchmark]:
        return [replace(self._benchmark(name), stored=self._stored_scores.on(name)) for name in self.sources]

    def without_the_impossible(self) -> Self:
        """A table that cannot be split or scored as asked is set aside, if others can."""
        refused = {}
        for name in self.sources:
            try:
                self._benchmark(name)
            except InputError as error:
                refused[name] = str(error).removeprefix(f"{name}: ")
        if len(refused) == len(self.sources):
            self.refuse_impossible()
        sources = {name: source for name, source in self.sources.items() if name not in refused}
        return self.but(sources=sources, unread=self.unread | refused)

    def _benchmark(self, name: str) -> Benchmark:
        return self.benchmark(
            self.sources[name].table, TableSetup(dataset=name, schedule=self.schedule, split="random")
        )

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        for sentence in self._stored_scores.mismatches():
            runner.say(sentence)
        results = self.evaluate(self.benchmarks(), runner, folder)
        if folder:
            for one, subfolder in zip(results, self._subfolders(), strict=True):
                write_predictions(one, folder / subfolder)
        return self.record_of(results)

    def record_of(self, results: list[BenchmarkResult]) -> Record:
        failures = [failure for one in results for failure in one.failures()]
        if not any(one.scores for one in results):
            raise RunError(f"no method finished on any dataset{f': {failures[0].message}' if failures else ''}")
        whereabouts = {key: place for source in self.sources.values() for key, place in source.whereabouts().items()}
        on_splits = [
            f"{name}: {note}"
            for (name, source), one in zip(self.sources.items(), results, strict=True)
            for note in notes_on_splits(source, one.benchmark.splits)
        ]
        record = Record(
            experiment=self.name,
            methods=self.method_entries(results[0].benchmark.space)
            | {peer: self._stored_scores.runs_of(peer)[0].entry for peer in self.peers},
            cells=[cell for one in results for cell in one.cells()],
            failures=[*(Failure(dataset=path, message=why) for path, why in self.unread.items()), *failures],
            controls=[control for one in results for control in one.controls()],
            series={
                f"{one.benchmark.dataset}/{name}": values for one in results for name, values in one.series().items()
            },
            notes={
                "suite": [
                    *on_splits,
                    *self._stored_scores.notes(),
                    *self.notes_on_methods(self.peers),
                    *self._skipped(results),
                ]
            },
            provenance=whereabouts | measures_of(results),
        )
        if self.stored:
            record = record.but(provenance=record.provenance | {"stored": self._stored_scores.provenance()})
        metric = self.deciding_metric
        by_ratio = defaults_of(self.sources.values()).compares_by_ratio(metric)
        return record.but(ranking=ranking_of(record, self.sources, self.listed, metric, by_ratio, self._users_methods))

    def with_stored_scores(self, peers: Sequence[str], needed: Sequence[str]) -> Self:
        """Those of the peers join that cover every dataset. One that is `needed` must."""
        stored = self.stored_scores_of(peers)
        for peer in needed:
            if why := stored.why_lacking(peer):
                raise InputError(f"{peer} exists only as stored scores, and {why}")
        covering = [peer for peer in peers if not stored.why_lacking(peer)]
        return self.but(stored=True, wanted_peers=peers, listed=[*self.listed, *covering])

    def stored_scores_of(self, methods: Iterable[str]) -> StoredScores:
        tables = {name: source.table for name, source in self.sources.items()}
        return StoredScores(tables, {method: self._terms(method) for method in methods})

    @property
    def peers(self) -> list[str]:
        return [peer for peer in self.wanted_peers if not self._stored_scores.why_lacking(peer)]

    @property
    def needs_the_trainer(self) -> bool:
        return not self.stored

    @property
    def _users_methods(self) -> list[str]:
        return [*(one.name for one in self.all_methods() if one.is_users)] or list(self.estimators)

    @cached_property
    def _stored_scores(self) -> StoredScores:
        ours = [method.name for method in self.all_methods() if TASKS[self.task] in method.tasks]
        names = [name for name in (*ours, *self.wanted_peers) if name not in self._users_methods]
        return self.stored_scores_of(names if self.stored else ())

    def _terms(self, method: str) -> Terms:
        terms: Terms = {"--seed": self.seed, "--folds": self.folds, "runs": self.runs}
        terms |= {"most training rows": self.max_training_rows, "encoding": self.encoding}
        if method in EFFORTS.values():
            terms["recipe"] = self.recipe
        if method in METHODS and METHODS[method].takes_mlps_rate:
            space = self.model_dump(mode="json", include={"contenders"})["contenders"]
            terms |= {"--hidden": space["sizes"], "--learning-rate": space["learning_rates"]}
            terms |= {"grid": space["grid"], "members": space["members"]}
            terms |= {"--max-epochs": self.max_epochs, "--patience": self.patience}
        return terms

    def _skipped(self, results: list[BenchmarkResult]) -> list[str]:
        """The methods that suit none of the datasets."""
        obstacles = [one.benchmark.obstacles for one in results]
        return [
            f"{name} does not suit: {why}."
            for name, why in obstacles[0].items()
            if all(name in one for one in obstacles)
        ]

    def _subfolders(self) -> list[str]:
        """One for each dataset, and no two alike."""
        names = [slug(name).strip("-")[:60] or "data" for name in self.sources]
        folded = [name.casefold() for name in names]
        return [
            f"{name}-{number}" if folded.count(name.casefold()) > 1 or name == "checkpoints" else name
            for number, name in enumerate(names)
        ]


def left_out_warnings(suite: Suite, asked: Iterable[str]) -> list[str]:
    return [f"{name} is left out: {suite.unread[name]}" for name in asked if name not in suite.sources]
