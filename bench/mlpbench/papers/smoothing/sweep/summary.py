"""What a record keeps of a sweep, in a size that does not grow with the grid."""

from typing import Any

import numpy as np

from mlpbench.benchmark.splits import TableSetup
from mlpbench.core.records.record import Ranked, SweepSummary
from mlpbench.methods.smoothing.grid import Grid
from mlpbench.papers.smoothing.published import OPTIMA
from mlpbench.papers.smoothing.search import SearchScores

TOP = 10
HISTOGRAM_BINS = 30


def omniscient_pick(smoothed: SearchScores) -> int:
    """The setting with the best test accuracy; among equals, the best on validation rows."""
    order = smoothed.ranking.order
    on_test = smoothed.score("test_accuracy").mean(axis=1).round(9)
    return int(order[on_test[order].argmax()])


def summarise(
    boards: dict[str, SearchScores], setup: TableSetup, grid: Grid, checksum: str, is_papers_search: bool
) -> SweepSummary:
    smoothed, plain, continued = boards["mlp_st"], boards["mlp"], boards["mlp_continued"]
    ranking = smoothed.ranking
    optimum = OPTIMA.get(setup.dataset)
    published = [index for index in ranking.order if optimum and smoothed.settings[index] == optimum.setting]
    return SweepSummary(
        dataset=setup.dataset,
        protocol=setup.protocol,
        checksum=checksum,
        is_papers_search=is_papers_search,
        settings=len(smoothed.settings),
        runs=smoothed.scores.shape[1],
        ties=ranking.ties,
        failures=ranking.failures,
        top=[_ranked(smoothed, index) for index in ranking.order[:TOP]],
        published=_ranked(smoothed, published[0]) if published else None,
        omniscient=_ranked(smoothed, omniscient_pick(smoothed)),
        mlp_size=plain.settings[plain.ranking.winner].n,
        continued=continued.params(continued.ranking.winner),
        plots=_plots(smoothed, grid),
    )


def _ranked(board: SearchScores, index: int) -> Ranked:
    validation_accuracy, validation_error, test_accuracy, _ = board.scores[index].mean(axis=0)
    return Ranked(
        rank=int(np.flatnonzero(board.ranking.order == index)[0]) + 1,
        params=board.params(index),
        validation_accuracy=validation_accuracy,
        validation_error=validation_error,
        test_accuracy=test_accuracy,
    )


def _plots(smoothed: SearchScores, grid: Grid) -> dict[str, list[Any]]:
    """A histogram of validation against test accuracy, and the mean validation accuracy by μ and each α."""
    ranked = smoothed.ranking.order
    validation = smoothed.score("validation_accuracy").mean(axis=1)[ranked]
    test = smoothed.score("test_accuracy").mean(axis=1)[ranked]
    counts, validation_edges, test_edges = np.histogram2d(validation.round(9), test.round(9), HISTOGRAM_BINS)
    plots: dict[str, list[Any]] = {
        "counts": counts.astype(int).tolist(),
        "validation_edges": validation_edges.round(6).tolist(),
        "test_edges": test_edges.round(6).tolist(),
        "mu": list(grid.mu),
    }
    settings = [smoothed.settings[index] for index in ranked]
    mus = np.array([setting.mu for setting in settings])
    for axis in ("alpha1", "alpha2"):
        alphas = np.array([getattr(setting, axis) for setting in settings])
        plots[axis] = list(getattr(grid, axis))
        squares = [[validation[(mus == mu) & (alphas == alpha)] for alpha in plots[axis]] for mu in grid.mu]
        plots[f"validation_by_{axis}"] = [
            [round(float(square.mean()), 6) if len(square) else None for square in row] for row in squares
        ]
    return plots
