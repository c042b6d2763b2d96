"""`sweep`: a whole grid on one dataset, selected on validation rows."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar, Self

from mlpbench.benchmark.splits import TableSetup
from mlpbench.core.errors import InputError
from mlpbench.core.experiment import Runs
from mlpbench.core.records.record import Record
from mlpbench.core.runner.checkpoints import Checkpoints
from mlpbench.core.runner.runner import Runner
from mlpbench.core.wording import slug
from mlpbench.data.datasets.load import load_table
from mlpbench.data.formats.options import SPLIT_OPTIONS
from mlpbench.data.source import FileSource
from mlpbench.data.table import Table
from mlpbench.papers.experiment import PaperExperiment
from mlpbench.papers.paper import SweepSpace
from mlpbench.papers.smoothing.cells import accuracy_cell, selection_spreads, smoothing_notes, winner_cells
from mlpbench.papers.smoothing.paper import PAPER
from mlpbench.papers.smoothing.protocol import search_of, smoothing_setup, sweep_space
from mlpbench.papers.smoothing.published import OPTIMA, PUBLISHED_RUNS
from mlpbench.papers.smoothing.search import Search
from mlpbench.papers.smoothing.sweep.scores_file import SWEEP_FILE, write_sweep_file
from mlpbench.papers.smoothing.sweep.summary import omniscient_pick, summarise

MAX_NETS = 20_000_000


class Sweep(PaperExperiment):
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
        return self.model_dump(mode="json", exclude={"file": SPLIT_OPTIONS})

    def seen_from(self, directory: object) -> Self:
        return self.but(file=self.file.seen_from(directory)) if self.file else self

    def files(self) -> list[Path]:
        return self.file.files() if self.file else []

    def written_files(self) -> list[str]:
        return [SWEEP_FILE]

    def search(self) -> Search:
        if len(self.table.classes) != 2:
            raise InputError(
                f"the paper's grid is for two classes, and {self.table.name} has "
                f"{len(self.table.classes) or 'numbers as its target'}; use `mlpbench compare`"
            )
        if (nets := len(self.space.grid) * self.runs) > MAX_NETS:
            raise InputError(f"that is {nets:,} nets, and the limit is {MAX_NETS:,}; use fewer settings or --runs")
        return search_of(self.table, self.setup, self.space, self.runs, self.seed)

    def findings(self, runner: Runner, folder: Path | None) -> Record:
        setup = self.setup
        checkpoints = Checkpoints(folder / "checkpoints", self.identity()) if folder else None
        boards = self.search().run(runner, checkpoints)
        if folder:
            write_sweep_file(boards, folder / SWEEP_FILE)
        cells = winner_cells(setup, boards)
        cells.append(accuracy_cell(setup, "mlp_st_omniscient", boards["mlp_st"], omniscient_pick(boards["mlp_st"])))
        departures = self._departures()
        notes = smoothing_notes("plain" if departures else setup.protocol, [self.table])
        notes += self.file.reading.splitting.notes if self.file else ()
        if departures:
            values = ", ".join(f"{key}={value}" for key, value in departures.items())
            notes.insert(0, f"This departs from the protocol ({values}), so no cell gets a verdict.")
            cells = [cell.but(verdict=None) for cell in cells]
        follows_the_paper = setup.dataset in OPTIMA and not departures
        return Record(
            experiment=self.name,
            cells=cells,
            sweeps=[summarise(boards, setup, self.space.grid, self.table.checksum, self._is_papers_search())],
            series=selection_spreads(setup, boards),
            origins={PAPER.name: PAPER.origins(setup.protocol)} if follows_the_paper else {},
            notes={"smoothing": notes},
            provenance=self.file.whereabouts() if self.file else {},
        )

    def _departures(self) -> dict[str, Any]:
        """Where the schedule is not the protocol's."""
        standard = smoothing_setup(self.setup.dataset, self.setup.protocol).schedule
        return {key: value for key, value in asdict(self.setup.schedule).items() if value != getattr(standard, key)}

    def _is_papers_search(self) -> bool:
        dataset = self.setup.dataset
        return (
            dataset in OPTIMA
            and self.space == sweep_space(dataset, "full")
            and self.setup == smoothing_setup(dataset, self.setup.protocol)
            and self.runs >= PUBLISHED_RUNS
        )
