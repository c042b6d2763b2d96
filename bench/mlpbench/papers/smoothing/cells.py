"""A search's winners as cells and footnotes."""

from mlpbench.data.dataset import Table
from mlpbench.evaluation.search import Candidates
from mlpbench.experiments.protocol import SmoothingSetup, is_calibrated
from mlpbench.experiments.published import ACCURACY, OPTIMA, SMOOTHING_RUNS
from mlpbench.records.record import Cell
from mlpbench.stats.intervals import against_published

CONTROL_NOTE = "mlp_continued is our control: MLP_ST's second training on unsmoothed targets."
EDR_NOTE = "EDR is a reconstruction: Cachin's text was not available to us."
CALIBRATION_NOTE = (
    "Calibrated to land near those cells, which therefore confirm nothing: Ripley's inputs × 5; Tic-tac-toe's "
    "ordinal coding and a patience of 50; EDR's R = 3. The other cells inherit these choices."
)


def accuracy_cell(setup: SmoothingSetup, method: str, candidates: Candidates, index: int) -> Cell:
    runs, dataset = candidates.score("test_accuracy")[index], setup.dataset
    cell = Cell.of(
        "smoothing" if dataset in OPTIMA else None,
        dataset,
        method,
        "accuracy",
        runs,
        **candidates.params(index),
    )
    if published := ACCURACY.get((dataset, method)):
        return against_published(cell, published, SMOOTHING_RUNS, is_calibrated(setup.protocol, dataset, method))
    return cell


def winner_cells(setup: SmoothingSetup, results: dict[str, Candidates]) -> list[Cell]:
    return [accuracy_cell(setup, method, found, found.ranking.winner) for method, found in results.items()]


def smoothing_notes(protocol: str, tables: list[Table]) -> list[str]:
    shares = [
        f"{table.name} {100 * max(share := table.labels[table.is_test].mean(), 1 - share):.1f}"
        for table in tables
        if table.is_test is not None
    ]
    majority = [f"Always answering the larger test class scores: {', '.join(shares)}."] if shares else []
    return [*([CALIBRATION_NOTE] if protocol == "paper" else []), EDR_NOTE, CONTROL_NOTE, *majority]
