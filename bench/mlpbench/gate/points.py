"""What one point of each metric is. `--tolerance` counts in them."""

from mlpbench.core.metrics import METRICS
from mlpbench.core.records.record import Cell, Record

UNITLESS = ("r2", "error_correlation")


def is_relative(metric: str) -> bool:
    """Whether it has no fixed scale, as a loss or a number of epochs has none."""
    return metric == "best_epoch" or (metric in METRICS and METRICS[metric].is_loss)


def point_of(metric: str, recorded: float) -> float:
    """A point of what is in per cent, a hundredth of R² or a correlation, and 1% of a recorded loss."""
    if is_relative(metric):
        return abs(recorded) / 100
    return 0.01 if metric in UNITLESS else 1.0


def point_words(metric: str) -> str:
    return "1%" if is_relative(metric) else "0.01" if metric in UNITLESS else "one point"


def points_by_cell(record: Record) -> dict[str, float]:
    """A difference takes the point of the score that it is a difference of."""
    deciding = str(record.settings.get("metric", "accuracy"))
    scores = {(cell.dataset, cell.method): cell for cell in record.cells if cell.metric == deciding}

    def measured(cell: Cell) -> Cell:
        return scores.get((cell.dataset, cell.method), cell) if cell.metric == "difference" else cell

    return {cell.name: point_of(measured(cell).metric, measured(cell).mean) for cell in record.cells}
