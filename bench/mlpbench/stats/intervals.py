"""Intervals and verdicts for table cells."""

import math

from scipy.special import stdtrit

from mlpbench.records.record import Cell, Interval, Published

ALPHA = 0.05


def t_interval(centre: float, error: float, freedom: float, alpha: float = ALPHA) -> Interval:
    reach = float(stdtrit(freedom, 1 - alpha / 2)) * error
    return centre - reach, centre + reach


def welch_interval(cell: Cell, published: Published, published_runs: int) -> Interval:
    """Our mean minus the published one."""
    ours, theirs = (cell.std or 0) ** 2 / len(cell.runs), (published.std or 0) ** 2 / published_runs
    freedom = (ours + theirs) ** 2 / (ours**2 / (len(cell.runs) - 1) + theirs**2 / (published_runs - 1))
    return t_interval(cell.mean - published.mean, math.sqrt(ours + theirs), freedom)


def prediction_interval(cell: Cell) -> Interval:
    """Where one more of our runs would fall."""
    return t_interval(cell.mean, (cell.std or 0) * math.sqrt(1 + 1 / len(cell.runs)), len(cell.runs) - 1)


def mean_interval(cell: Cell, test_to_train: float = 0.0) -> Interval | None:
    """Where the true mean lies. `test_to_train` adds Nadeau and Bengio's term for overlapping resplits."""
    if cell.std is None:
        return None
    return t_interval(cell.mean, cell.std * math.sqrt(1 / len(cell.runs) + test_to_train), len(cell.runs) - 1)


def side_of(interval: Interval, value: float, verdicts: tuple[str, str, str]) -> str:
    """The verdict for an interval that lies below the value, holds it, or lies above it."""
    return verdicts[0] if interval[1] < value else verdicts[2] if interval[0] > value else verdicts[1]


def against_published(cell: Cell, published: Published, published_runs: int, calibrated: bool) -> Cell:
    """The cell with the published figure and a verdict. One run gets no verdict."""
    interval = verdict = None
    if cell.std is not None:
        has_spread = published.std is not None
        interval = welch_interval(cell, published, published_runs) if has_spread else prediction_interval(cell)
        verdict = side_of(interval, 0 if has_spread else published.mean, ("below", "consistent", "above"))
    return cell.but(published=published, interval=interval, verdict="calibrated" if calibrated else verdict)
