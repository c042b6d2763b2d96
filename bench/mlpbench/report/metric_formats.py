"""How a record of `compare` or `suite` is judged, and how a metric's numbers are written."""

import math
from dataclasses import dataclass

import numpy as np

from mlpbench.core.metrics import METRICS, Metric
from mlpbench.core.records.record import Cell, Interval, Published, Record

SIGNIFICANT_DIGITS = 4


def deciding_metric(record: Record) -> Metric:
    return METRICS[record.settings.get("metric", "accuracy")]


def recorded_metrics(record: Record) -> list[Metric]:
    names = {cell.metric for cell in record.cells}
    return [metric for name, metric in METRICS.items() if name in names]


def baseline_of(record: Record) -> str:
    return str(record.settings.get("baseline", "mlp"))


def means_of(record: Record, method: str, metric: str) -> dict[str, float]:
    """By dataset."""
    return {cell.dataset: cell.mean for cell in record.cells if cell.method == method and cell.metric == metric}


def is_trivial(record: Record, method: str) -> bool:
    """A user's label may shadow the name."""
    return method == deciding_metric(record).task.trivial_method and method not in record.settings.get("estimators", {})


@dataclass(frozen=True)
class NumberFormat:
    """Writes numbers of one size."""

    form: str
    possible: Interval = (-np.inf, np.inf)  # for a difference; a t interval can reach past it, and is cut in print

    @classmethod
    def of(cls, metric: Metric, typical: float = 1.0) -> "NumberFormat":
        if not metric.in_target_units:
            return cls(f".{metric.digits}f", (-100, 100) if metric.unit == "%" else (-np.inf, np.inf))
        if not 1e-4 <= typical < 1e9:
            return cls(f".{SIGNIFICANT_DIGITS - 1}e")
        return cls(f",.{max(0, SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(typical)))}f")

    def plain(self, value: float) -> str:
        return format(value, f"z{self.form}")

    def signed(self, value: float) -> str:
        """What rounds to zero has no sign."""
        return self.plain(0) if self.plain(value) == self.plain(0) else format(value, f"+{self.form}")

    def spread(self, cell: Cell | Published | None) -> str:
        if cell is None:
            return "-"
        return self.plain(cell.mean) + ("" if cell.std is None else f" ± {self.plain(cell.std)}")

    def span(self, interval: Interval | None) -> str:
        if interval is None:
            return "-"
        low, high = np.clip(interval, *self.possible).tolist()
        return f"[{self.signed(low)}, {self.signed(high)}]"


def written(metric: Metric, value: float) -> str:
    """A number on its own."""
    return NumberFormat.of(metric, abs(value) or 1.0).plain(value)
