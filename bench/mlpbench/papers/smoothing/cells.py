"""A search's winners as cells and footnotes."""

import numpy as np

from mlpbench.benchmark.splits import TableSetup
from mlpbench.core.records.record import Cell
from mlpbench.core.stats.intervals import against_published
from mlpbench.data.table import Table
from mlpbench.papers.smoothing.protocol import is_calibrated
from mlpbench.papers.smoothing.published import ACCURACY, OPTIMA, PUBLISHED_RUNS
from mlpbench.papers.smoothing.search_scores import SearchScores

CONTROL_NOTE = "Continued training is our control: MLP_ST's second training on unsmoothed targets."
EDR_NOTE = "EDR is a reconstruction: Cachin's text was not available to us."
CALIBRATION_NOTE = (
    "Calibrated to land near those cells, which therefore confirm nothing: Ripley's inputs × 5; Tic-tac-toe's "
    "ordinal coding and a patience of 50; EDR's R = 3. The other cells inherit these choices."
)


def accuracy_cell(setup: TableSetup, method: str, scores: SearchScores, index: int) -> Cell:
    runs, dataset = scores.score("test_accuracy")[index], setup.dataset
    cell = Cell.of(
        "smoothing" if dataset in OPTIMA else None,
        dataset,
        method,
        "accuracy",
        runs,
        **scores.params(index),
    )
    if published := ACCURACY.get((dataset, method)):
        return against_published(cell, published, PUBLISHED_RUNS, is_calibrated(setup, method))
    return cell


def winner_cells(setup: TableSetup, results: dict[str, SearchScores]) -> list[Cell]:
    return [accuracy_cell(setup, method, scores, scores.ranking.winner) for method, scores in results.items()]


def smoothing_notes(protocol: str, tables: list[Table]) -> list[str]:
    notes = [CALIBRATION_NOTE] if protocol == "paper" else []
    notes += [EDR_NOTE, CONTROL_NOTE]
    shares = [f"{table.name} {_larger_test_class(table):.1f}" for table in tables if table.is_test is not None]
    if shares:
        notes.append(f"Always answering the larger test class scores: {', '.join(shares)}.")
    return notes


def _larger_test_class(table: Table) -> float:
    counts = np.bincount(table.labels[table.is_test])
    return float(100 * counts.max() / counts.sum())
