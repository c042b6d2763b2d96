"""`sweep`: a whole grid on one dataset, selected on validation rows."""

import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from mlpbench.benchmark.comparison import notes_on_splits
from mlpbench.benchmark.outside.code import OPTIONS, WithOutsideCode
from mlpbench.benchmark.splits import TableSetup
from mlpbench.core.errors import InputError
from mlpbench.core.experiment import Runs
from mlpbench.core.records.record import Record
from mlpbench.core.runner.runner import CHECKPOINTS, Checkpoints, Runner
from mlpbench.core.seeds import Seed
from mlpbench.core.wording import slug
from mlpbench.data.datasets.load import load_table
from mlpbench.data.formats.options import SPLIT_OPTIONS
from mlpbench.data.source import FileSource
from mlpbench.data.table import Table
from mlpbench.kernels.simd.vector import vectors_for
from mlpbench.methods.method import Run
from mlpbench.methods.mlp import MLP, Size
from mlpbench.methods.smoothing.emphasized import MLP_ST
from mlpbench.papers.paper import PaperExperiment, SweepSpace
from mlpbench.papers.smoothing.contest import Contest, accuracy_cell, smoothing_notes
from mlpbench.papers.smoothing.paper import PAPER
from mlpbench.papers.smoothing.protocol import OPTIMA, PUBLISHED_RUNS, search_of, smoothing_setup, sweep_space
from mlpbench.papers.smoothing.search import Design, Search
from mlpbench.papers.smoothing.sweep_results import (
    SWEEP_FILE,
    doubts,
    learning_curves,
    omniscient_pick,
    summarise,
    write_sweep_file,
)

MAX_NETS = 20_000_000


class Sweep(WithOutsideCode, PaperExperiment):
    name: ClassVar[str] = "sweep"
    runs: Runs
    setup: TableSetup
    space: SweepSpace
    file: FileSource | None = None  # without one, `setup` names a dataset

    @property
    def table(self) -> Table:
        return self.file.table if self.file else load_table(self.setup.dataset)

    def checksums(self) -> dict[str, str]:
        return {self.setup.dataset: self.table.checksum}

    @property
    def needs_lanes(self) -> bool:
        return True

    def label(self) -> str:
        return f"sweep-{self.file.stem if self.file else slug(self.setup.dataset)}"

    def defining_settings(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={**dict.fromkeys(OPTIONS, True), "file": SPLIT_OPTIONS})

    def seen_from(self, directory: object) -> Self:
        return self.but(file=self.file.seen_from(directory)) if self.file else self

    def files(self) -> list[Path]:
        return self.file.files() if self.file else []

    def written_files(self) -> list[str]:
        return [SWEEP_FILE]

    def search(self) -> Search:
        """It refuses what cannot be swept."""
        if not self.table.classes:
            raise InputError(f"a sweep is for classes, and {self.table.name} has numbers; use `mlpbench compare`")
        grid, rules = self.space.grid, self.outside.rules
        settings = len(grid) + len(grid.starts) * len(grid.n_t) * sum(len(one.rule.points) for one in rules)
        if (nets := settings * self.runs * max(1, len(self.space.learning_rates))) > MAX_NETS:
            raise InputError(f"that is {nets:,} nets, and the limit is {MAX_NETS:,}; use fewer settings or --runs")
        search = search_of(self.table, self.setup, self.space, self.runs, self.seed, rules)
        search.splits.refuse_too_few_rows()
        return search

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        setup, contest = self.setup, Contest(self.search(), self.outside.estimators, [MLP_ST])
        contest.try_out()
        found, findings = contest.run(runner, Checkpoints(folder / CHECKPOINTS, self.identity()) if folder else None)
        cells, swept = findings.cells, [MLP_ST.name, *self.rules]
        if folder:
            write_sweep_file(found, [cell for cell in cells if cell.method in self.estimators], folder / SWEEP_FILE)
        cells.append(accuracy_cell(setup, "mlp_st_omniscient", found["mlp_st"], omniscient_pick(found["mlp_st"])))
        departures, commonest = self._departures(), int(np.bincount(self.table.labels).argmax())
        notes = smoothing_notes("plain" if departures else setup.protocol, [self.table])
        notes += notes_on_splits(self.file, contest.search.splits) if self.file else ()
        if departures:
            values = ", ".join(f"{key}={value}" for key, value in departures.items())
            notes.insert(0, f"This departs from the protocol ({values}), so no cell gets a verdict.")
            cells = [cell.but(verdict=None) for cell in cells]
        follows_the_paper = setup.dataset in OPTIMA and not departures
        return Record(
            experiment=self.name,
            cells=cells,
            controls=findings.controls,
            sweeps=[summarise(name, found, setup, self.table.checksum, self._is_papers_search()) for name in swept],
            series=findings.series
            | learning_curves(setup.dataset, {name: found[name] for name in (*swept, "mlp_continued")}),
            origins={PAPER.name: PAPER.origins(setup.protocol)} if follows_the_paper else {},
            notes={
                "smoothing": notes,
                "doubts": [one for name in swept for one in doubts(name, found, setup, commonest)],
            },
            provenance=self.file.whereabouts() if self.file else {},
        )

    def _departures(self) -> dict[str, Any]:
        """Where the schedule is not the protocol's."""
        standard = smoothing_setup(self.setup.dataset, self.setup.protocol).schedule
        used = asdict(self.setup.schedule) | ({"learning_rate": rates} if (rates := self.space.learning_rates) else {})
        return {key: value for key, value in used.items() if value != getattr(standard, key)}

    def _is_papers_search(self) -> bool:
        dataset = self.setup.dataset
        return (
            dataset in OPTIMA
            and self.space == sweep_space(dataset, "full")
            and self.setup == smoothing_setup(dataset, self.setup.protocol)
            and self.runs >= PUBLISHED_RUNS
        )


SAMPLED_SETTINGS, SAMPLED_ROWS = 63, 500


def core_seconds(search: Search) -> float:
    """On this machine. The sample shows when the nets stop early."""
    whole = search.first_run().trial
    part_of_rows = min(1, SAMPLED_ROWS / len(whole.train))
    train, validation = (
        rows.take(Seed(0).permutation(len(rows))[: int(np.ceil(part_of_rows * len(rows)))])
        for rows in (whole.train, whole.validation)
    )
    run = Run(replace(whole, train=train, validation=validation), search.space)
    parts = [Design(MLP, [Size(n) for n in search.mlp_sizes]), *search.plan().values()]
    return sum(_seconds(part, run) for part in parts) * search.runs * len(search.rates) / part_of_rows


def _seconds(part: Design, run: Run) -> float:
    sample = [part.settings[at] for at in Seed(0).permutation(len(part.settings))[:SAMPLED_SETTINGS]]
    started = time.perf_counter()
    part.method.fit(run, sample)
    return (time.perf_counter() - started) * vectors_for(len(part.settings)) / vectors_for(len(sample))
