"""`suite`: `compare` on several tables, and a ranking across them."""

import hashlib
import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import Field

from mlpbench.data.source import AnySource, Source, defaults_of
from mlpbench.errors import InputError, RunError
from mlpbench.evaluation.contest import Contest
from mlpbench.evaluation.judging import Judged
from mlpbench.evaluation.predictions_file import write_predictions
from mlpbench.evaluation.setup import PLAIN_SCHEDULE, TableSetup
from mlpbench.experiments.comparison import INTERCHANGEABLE, Comparison
from mlpbench.records.record import Failure, Ranking, Record
from mlpbench.runner.runner import Runner
from mlpbench.stats.ranks import rank_methods
from mlpbench.training.trial import Schedule
from mlpbench.wording import slug


class Suite(Comparison):
    name: ClassVar[str] = "suite"
    title: str  # the sources as they were named
    sources: dict[str, AnySource] = Field(min_length=1)
    unread: dict[str, str] = {}  # the tables that could not be read or scored, each with its reason
    max_epochs: int = Field(default=PLAIN_SCHEDULE.max_epochs, ge=1)
    patience: int | None = Field(default=50, ge=1)
    listed: tuple[str, ...] = ()  # the methods of the leaderboard

    def checksums(self) -> dict[str, str]:
        return {name: source.table.checksum for name, source in self.sources.items()}

    def label(self) -> str:
        return f"{self.name}-{slug(self.title).strip('-')[:40]}"

    def all_sources(self) -> list[Source]:
        return list(self.sources.values())

    def seen_from(self, directory: object) -> Self:
        return self.but(sources={name: source.seen_from(directory) for name, source in self.sources.items()})

    def defining_settings(self) -> dict[str, Any]:
        """Datasets may come and go as methods do, so mending one file of a folder costs no finished work."""
        return self.model_dump(mode="json", exclude=INTERCHANGEABLE | {"title", "sources", "unread", "listed"})

    def has_data_of(self, record: Record) -> bool:
        return True

    def identity(self) -> str:
        return hashlib.sha256(json.dumps([self.title, self.defining_settings()], sort_keys=True).encode()).hexdigest()

    def refuse_impossible(self) -> None:
        self.contests()

    def contests(self) -> list[Contest]:
        return [self._contest(name) for name in self.sources]

    def without_the_impossible(self) -> Self:
        """A table that cannot be split or scored as asked is set aside, if others can."""
        refused = {}
        for name in self.sources:
            try:
                self._contest(name)
            except InputError as error:
                refused[name] = str(error).removeprefix(f"{name}: ")
        if len(refused) == len(self.sources):
            self.refuse_impossible()
        sources = {name: source for name, source in self.sources.items() if name not in refused}
        return self.but(sources=sources, unread=self.unread | refused)

    def _contest(self, name: str) -> Contest:
        schedule = Schedule(PLAIN_SCHEDULE.learning_rate, self.max_epochs, self.patience)
        return self.contest(self.sources[name].table, TableSetup(dataset=name, schedule=schedule, split="random"))

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        judged = self.judge(self.contests(), runner, folder)
        if folder:
            for one, subfolder in zip(judged, self._subfolders(), strict=True):
                write_predictions(one, folder / subfolder)
        return self.record_of(judged)

    def record_of(self, judged: list[Judged]) -> Record:
        failures = [failure for one in judged for failure in one.failures()]
        if not any(one.scores for one in judged):
            raise RunError(f"no method finished on any dataset{f': {failures[0].message}' if failures else ''}")
        whereabouts = {key: place for source in self.sources.values() for key, place in source.whereabouts().items()}
        return Record(
            experiment=self.name,
            methods=self.method_entries(judged[0].contest.space),
            cells=[cell for one in judged for cell in one.cells()],
            failures=[*(Failure(dataset=path, message=why) for path, why in self.unread.items()), *failures],
            ranking=self._ranking(judged),
            series={f"{one.contest.dataset}/{name}": values for one in judged for name, values in one.series().items()},
            notes={"suite": [*self.notes_on_methods(), *self._skipped(judged)]},
            provenance=whereabouts | {"cpu_seconds": {one.contest.dataset: one.cpu_seconds() for one in judged}},
        )

    def _ranking(self, judged: list[Judged]) -> Ranking | None:
        """A method that does not suit every dataset has not failed, so it is tested in pairs but not ranked."""
        means = {
            method: [cell.mean if (cell := one.scores.get(method, {}).get(self.metric)) else math.nan for one in judged]
            for method in self.listed
        }
        means = {method: values for method, values in means.items() if not all(map(math.isnan, values))}
        unranked = [method for method in means if any(method in one.contest.obstacles for one in judged)]
        return (
            rank_methods(means, self.deciding_metric, unranked, self._is_by_ratio())
            if len(unranked) < len(means)
            else None
        )

    def _is_by_ratio(self) -> bool:
        metric = self.deciding_metric
        return metric.in_target_units or (metric.is_loss and defaults_of(self.sources.values()).losses_by_ratio)

    def _skipped(self, judged: list[Judged]) -> list[str]:
        """The methods that suit none of the datasets."""
        obstacles = [one.contest.obstacles for one in judged]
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
