"""All that a record holds of one method on one dataset, whether it was trained just now or stored."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from mlpbench.benchmark.fold_results import FitReport
from mlpbench.core.frozen_model import FrozenModel
from mlpbench.core.metrics import METRICS, Predictions
from mlpbench.core.records.record import Cell, Params, Record
from mlpbench.core.task_types import TaskType
from mlpbench.registry import family_of


class Scores(FrozenModel):
    runs: dict[str, list[float]]  # by metric
    params: Params  # those selected most often
    series: dict[str, list[Any]]  # by name, run by run
    cpu_seconds: float  # the mean for one run

    @classmethod
    def measured(
        cls, method: str, answers: Sequence[Predictions], reports: Sequence[FitReport], task: TaskType
    ) -> Self:
        values: dict[str, list[Any]] = {
            name: list(map(metric.measure, answers)) for name, metric in METRICS.items() if metric.task == task
        }
        ((most_often, _),) = Counter(tuple(report.selected.items()) for report in reports).most_common(1)
        selected, diversity, ties, tied_votes = _series_names(method)
        series: dict[str, list[Any]] = {}
        if any(report.selected for report in reports):
            series[selected] = [report.selected for report in reports]
        if reports[0].diversity:
            series[diversity] = [report.diversity for report in reports]
        if any(report.ties > 1 for report in reports):
            series[ties] = [report.ties for report in reports]
        if any(report.tied_votes for report in reports):
            series[tied_votes] = [report.tied_votes for report in reports]
        return cls(
            runs={name: runs for name, runs in values.items() if None not in runs},
            params=dict(most_often),
            series=series,
            cpu_seconds=float(f"{np.mean([report.seconds for report in reports]):.3g}"),
        )

    @classmethod
    def in_suite(cls, record: Record, dataset: str, method: str) -> Self | None:
        cells = [
            one for one in record.cells if (one.dataset, one.method) == (dataset, method) and one.metric in METRICS
        ]
        if not cells:
            return None
        return cls(
            runs={cell.metric: cell.runs for cell in cells},
            params=cells[0].params,
            series={name: its for name in _series_names(method) if (its := record.series.get(f"{dataset}/{name}"))},
            cpu_seconds=record.provenance["cpu_seconds"][dataset][method],
        )

    def cells(self, dataset: str, method: str) -> dict[str, Cell]:
        """By metric. The first has the parameters."""
        first, *others = (Cell.of(None, dataset, method, metric, runs) for metric, runs in self.runs.items())
        return {cell.metric: cell for cell in (first.but(params=self.params), *others)}


def _series_names(method: str) -> tuple[str, ...]:
    """What it selected, a committee's diversity, among how many equals it selected, and its tied votes."""
    return f"selected/{family_of(method)}", f"diversity/{family_of(method)}", f"ties/{method}", f"tied_votes/{method}"
