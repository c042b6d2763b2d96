"""`sweep`: a whole grid on one dataset, selected on validation rows.

Its record keeps a summary that does not grow with the grid, and a file keeps every score.
"""

import gzip
import io
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from itertools import product, repeat
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from mlpbench.benchmark.comparison import notes_on_splits
from mlpbench.benchmark.outside.code import OPTIONS, WithOutsideCode
from mlpbench.benchmark.splits import TableSetup
from mlpbench.core.arrays import FloatArray
from mlpbench.core.errors import InputError
from mlpbench.core.experiment import Runs
from mlpbench.core.records.record import Cell, Ranked, Record, SweepSummary
from mlpbench.core.runner.runner import CHECKPOINTS, Checkpoints, Runner
from mlpbench.core.seeds import Seed
from mlpbench.core.wording import csv_field, slug
from mlpbench.core.writing import atomic_write
from mlpbench.data.datasets.load import load_table
from mlpbench.data.formats.options import SPLIT_OPTIONS
from mlpbench.data.source import FileSource
from mlpbench.data.table import Table
from mlpbench.kernels.simd.vector import vectors_for
from mlpbench.methods.method import Run
from mlpbench.methods.mlp import MLP, Size
from mlpbench.methods.smoothing.emphasized import MLP_ST
from mlpbench.papers.names import mapped_axes, method_name
from mlpbench.papers.paper import PaperExperiment, SweepSpace
from mlpbench.papers.smoothing.contest import Contest, accuracy_cell, smoothing_notes
from mlpbench.papers.smoothing.paper import PAPER
from mlpbench.papers.smoothing.protocol import OPTIMA, PUBLISHED_RUNS, search_of, smoothing_setup, sweep_space
from mlpbench.papers.smoothing.search import SCORES, Design, Search, SearchScores

MAX_NETS = 20_000_000

TOP = 10
HISTOGRAM_BINS = 30
CURVE_POINTS = 100
LAST_EPOCHS = 0.05  # online training is noisy, so a net that still gains has its best among these

SWEEP_FILE = "sweep.csv.gz"
FIRST_AXES = ("n", "r", "n_t")  # as the file has always begun
ROWS_AT_ONCE = 10_000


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


def omniscient_pick(scores: SearchScores) -> int:
    """The setting with the best test accuracy; among equals, the best on validation rows."""
    order = scores.ranking.order
    on_test = scores.score("test_accuracy").mean(axis=1).round(9)
    return int(order[on_test[order].argmax()])


def summarise(
    method: str, found: dict[str, SearchScores], setup: TableSetup, checksum: str, is_papers_search: bool
) -> SweepSummary:
    scores, plain, continued = found[method], found["mlp"], found["mlp_continued"]
    ranking, optimum = scores.ranking, OPTIMA.get(setup.dataset)
    published = [index for index in ranking.order.tolist() if optimum and scores.at(index)[0] == optimum.setting]
    return SweepSummary(
        method=method,
        dataset=setup.dataset,
        protocol=setup.protocol,
        checksum=checksum,
        is_papers_search=is_papers_search and method == "mlp_st",
        settings=len(scores),
        runs=scores.scores.shape[1],
        ties=ranking.ties,
        failures=ranking.failures,
        top=[_ranked(scores, index) for index in ranking.order[:TOP]],
        published=_ranked(scores, published[0]) if published else None,
        omniscient=_ranked(scores, omniscient_pick(scores)),
        mlp_size=plain.at(plain.ranking.winner)[0].n,
        continued=continued.params(continued.ranking.winner),
        plots=_plots(scores),
    )


def learning_curves(dataset: str, found: dict[str, SearchScores]) -> dict[str, list[Any]]:
    """As series: each winner's epoch, training error and validation error in the first run, and its kept epochs."""
    series: dict[str, list[Any]] = {}
    for method, scores in found.items():
        _, curves, kept = scores.winner_runs[0]
        assert curves is not None
        epochs = np.unique(np.r_[np.linspace(1, len(curves), CURVE_POINTS).round(), kept]).astype(int)
        series[f"learning_curve/{dataset}/{method}"] = [
            [one, *curves[one - 1].round(6).tolist()] for one in epochs.tolist()
        ]
        series[f"kept_epoch/{dataset}/{method}"] = [run.best_epoch for run in scores.winner_runs]
    return series


def doubts(method: str, found: dict[str, SearchScores], setup: TableSetup, commonest: int) -> Iterator[str]:
    """Signs that the winner is undertrained, each with its remedy."""
    runs, name = found[method].winner_runs, method_name(method) if method == "mlp_st" else method
    if 2 * (count := sum(bool((run.answers == commonest).all()) for run in runs)) >= len(runs):
        yield (
            f"The winner of {name} only answers the commonest class in {count} of {len(runs)} runs, so its accuracy "
            "says nothing of the method. Try a higher --learning-rate, or `compare --metric balanced_accuracy`."
        )
    limit = setup.schedule.max_epochs
    plain = found["mlp"].score("best_epoch")[found["mlp"].ranking.winner]
    latest = np.maximum([run.best_epoch for run in runs], plain)
    if 2 * (count := int((latest > (1 - LAST_EPOCHS) * limit).sum())) >= len(runs):
        yield (
            f"The epoch limit of {limit:,} cut training short: the winner of {name} or the MLP was still gaining in "
            f"{count} of {len(runs)} runs. A higher --max-epochs or --learning-rate may score more."
        )


def _ranked(scores: SearchScores, index: int) -> Ranked:
    validation_accuracy, validation_error, test_accuracy, _ = scores.scores[index].mean(axis=0)
    return Ranked(
        rank=int(np.flatnonzero(scores.ranking.order == index)[0]) + 1,
        params=scores.params(index),
        validation_accuracy=validation_accuracy,
        validation_error=validation_error,
        test_accuracy=test_accuracy,
    )


def _plots(scores: SearchScores) -> dict[str, list[Any]]:
    """A histogram of validation against test accuracy, the selection curve, and validation by pairs of axes."""
    ranked = scores.ranking.order
    validation = scores.score("validation_accuracy").mean(axis=1)[ranked]
    test = scores.score("test_accuracy").mean(axis=1)[ranked]
    counts, validation_edges, test_edges = np.histogram2d(validation.round(9), test.round(9), HISTOGRAM_BINS)
    first, *others = axes = mapped_axes(scores.columns)
    plots: dict[str, list[Any]] = {
        "counts": counts.astype(int).tolist(),
        "validation_edges": validation_edges.round(6).tolist(),
        "test_edges": test_edges.round(6).tolist(),
        "selection": scores.selection_curve(),
        **{axis: sorted(set(scores.columns[axis])) for axis in axes},
    }
    values = {axis: np.array(scores.columns[axis])[ranked] for axis in axes}
    for axis in others:
        squares = [[validation[(values[first] == y) & (values[axis] == x)] for x in plots[axis]] for y in plots[first]]
        plots[f"validation_by_{axis}"] = [
            [round(float(square.mean()), 6) if len(square) else None for square in row] for row in squares
        ]
    return plots


def write_sweep_file(found: dict[str, SearchScores], estimators: Sequence[Cell], path: Path) -> None:
    """Plain joins are quick, and hold no copy of the table. An estimator has only its test accuracy."""
    axes = list(
        dict.fromkeys(
            [
                *FIRST_AXES,
                *(axis for name in sorted(found, key=lambda name: name != "mlp_st") for axis in found[name].columns),
            ]
        )
    )
    with (
        atomic_write(path) as file,
        gzip.GzipFile(SWEEP_FILE, "wb", 1, file, mtime=0) as packed,
        io.TextIOWrapper(packed, "utf-8", "backslashreplace", newline="") as text,
    ):
        text.write(",".join(map(csv_field, ("method", *axes, "run", *SCORES, "diverged"))) + "\n")
        for method, scores in found.items():
            at_once = max(1, ROWS_AT_ONCE // scores.scores.shape[1])
            for first in range(0, len(scores), at_once):
                part = slice(first, first + at_once)
                rows = zip(_keys(method, scores, axes, part), _results(scores.scores[part]), strict=True)
                text.write("".join([f"{key},{result}\n" for key, result in rows]))
        for cell in estimators:
            start = csv_field(cell.method) + "," * len(axes)
            text.writelines(f"{start},{run},,,{accuracy},,False\n" for run, accuracy in enumerate(cell.runs))


def _keys(method: str, scores: SearchScores, axes: Sequence[str], part: slice) -> Iterator[str]:
    """Each row's method, setting and run."""
    columns = [_as_text(scores.columns[axis][part]) if axis in scores.columns else repeat("") for axis in axes]
    starts = map(",".join, zip(repeat(csv_field(method)), *columns))
    return map(",".join, product(starts, map(str, range(scores.scores.shape[1]))))


def _results(scores: FloatArray) -> list[str]:
    """Each row's scores, and whether it diverged."""
    *measures, best_epochs = scores.reshape(-1, len(SCORES)).T.tolist()
    spelled = (map(lru_cache(maxsize=None)(str), measure) for measure in measures)
    rows = zip(map(",".join, zip(*spelled, strict=True)), best_epochs, strict=True)
    return [",,,,True" if math.isnan(epoch) else f"{measured},{int(epoch)},False" for measured, epoch in rows]


def _as_text(column: Iterable[object]) -> Iterator[str]:
    """Most columns have few values, and a float is slow to spell."""
    return map(
        lru_cache(maxsize=None, typed=True)(lambda one: csv_field(one) if isinstance(one, str) else str(one)), column
    )
