"""What differs between a record and a new run of its experiment.

Only what the record holds is compared: a cell, claim, series or key that a later release adds is no drift.
"""

import math
from dataclasses import dataclass
from typing import Any

from mlpbench.core.metrics import METRICS, REGRESSION
from mlpbench.core.records.record import Cell, Record

# Derived numbers pass through libm and SciPy, so their last bits may differ between machines.
DERIVED_TOLERANCE = 1e-7

# So do probabilities, and a solver that runs on BLAS stops at slightly other weights. Their metrics get this.
PROBABILITY_TOLERANCE = 1e-4

# Errors in regression are no counts either. Those in the target's units get this share of the dataset's largest.
REGRESSION_TOLERANCE = 1e-6

UNITLESS = ("r2", "error_correlation")


@dataclass(frozen=True)
class Check:
    name: str
    drift: str | None = None  # None where old and new agree


def compare_records(old: Record, new: Record, tolerance: float | None = None) -> list[Check]:
    """Exact and run by run, or with a tolerance, the cells' means alone. A rise counts as a fall does."""
    new_cells, points, comparisons = {cell.name: cell for cell in new.cells}, points_by_cell(old), []
    deciding_slack = _slack(old.settings.get("metric"))
    units = _sizes_in_target_units(old)
    for cell in old.cells:
        if cell.name not in new_cells:
            continue  # that is no drift but a lost score, which the judgement names
        slack = deciding_slack if cell.metric == "difference" else _slack(cell.metric)
        unit = units.get((cell.dataset, old.settings.get("metric") if cell.metric == "difference" else cell.metric))
        allowance = None if tolerance is None else tolerance * points[cell.name]
        comparisons.append(Check(cell.name, _cell_drift(cell, new_cells[cell.name], allowance, slack, unit or 1.0)))
    if tolerance is None:
        after = _derived(new)
        for name, was in _derived(old).items():
            slack = PROBABILITY_TOLERANCE if old.experiment == "beyond" else deciding_slack  # it shows the log-loss
            comparisons.append(Check(name, _first_change(was, after.get(name), slack)))
    return comparisons


def added_count(old: Record, new: Record) -> int:
    """How many cells, claims and series only the new run has."""
    old_names = {cell.name for cell in old.cells} | set(_derived(old))
    return len(({cell.name for cell in new.cells} | set(_derived(new))) - old_names)


def moved_runs(old: Cell, new: Cell, slack: float | None = None, unit: float | None = None) -> list[int]:
    """Those that differ by more than machines do."""
    slack, unit = _slack(old.metric) if slack is None else slack, unit or min(1.0, abs(old.mean))
    pairs = enumerate(zip(old.runs, new.runs, strict=True))
    return [run for run, pair in pairs if not math.isclose(*pair, rel_tol=slack, abs_tol=slack * unit)]


def _sizes_in_target_units(record: Record) -> dict[tuple[str, object], float]:
    """By dataset and metric, the largest mean."""
    cells = [cell for cell in record.cells if cell.metric in METRICS and METRICS[cell.metric].in_target_units]
    return {(cell.dataset, cell.metric): cell.mean for cell in sorted(cells, key=lambda cell: cell.mean)}


def _cell_drift(old: Cell, new: Cell, allowance: float | None, slack: float, unit: float) -> str | None:
    form = ".4f" if unit == 1 else ".6g"
    means = f"mean {old.mean:{form}} -> {new.mean:{form}}"
    if allowance is not None:
        return means if abs(new.mean - old.mean) > allowance else None
    if len(old.runs) != len(new.runs):
        return f"{means}; {len(old.runs)} runs -> {len(new.runs)}"
    moved = moved_runs(old, new, slack, unit)
    if moved:
        shown = ", ".join(f"run {run}: {old.runs[run]:.10g} -> {new.runs[run]:.10g}" for run in moved[:3])
        return f"{means}; {len(moved)} of {len(old.runs)} runs moved ({shown})"
    return _first_change(old.model_dump(mode="json"), new.model_dump(mode="json"), slack, unit=unit)


def _slack(metric: object) -> float:
    known = METRICS.get(str(metric))
    if known and known.needs_probabilities:
        return PROBABILITY_TOLERANCE
    return REGRESSION_TOLERANCE if known and known.task == REGRESSION else 0.0


def _derived(record: Record) -> dict[str, Any]:
    """All but the cells, by name. A claim's wording is for people and may change, and its None says nothing."""
    wording: dict[str, Any] = {
        "text": True,
        "statement": True,
        "evidence": {"published": True, "tests": {"__all__": {"words"}}},
    }
    derived: dict[str, Any] = {
        f"claim {claim.id}": claim.model_dump(mode="json", exclude=wording, exclude_none=True)
        for claim in record.claims
    }
    derived |= {
        f"sweep {one.dataset} {one.method}".removesuffix(" mlp_st"): one.model_dump(mode="json")
        for one in record.sweeps
    }
    derived |= {f"control {one.dataset} {one.method}": one.model_dump(mode="json") for one in record.controls}
    if record.ranking:
        derived["ranking"] = record.ranking.model_dump(mode="json")
    return derived | {f"series {name}": values for name, values in record.series.items()}


def _first_change(old: Any, new: Any, slack: float, where: str = "", unit: float = 1.0) -> str | None:
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict):
        changes = (_first_change(value, new.get(key), slack, f"{where}.{key}", unit) for key, value in old.items())
        return next(filter(None, changes), None)
    tolerance = max(slack, DERIVED_TOLERANCE)
    are_numbers = isinstance(old, int | float) and isinstance(new, int | float)
    if old == new or (are_numbers and math.isclose(old, new, rel_tol=tolerance, abs_tol=tolerance * unit)):
        return None
    return f"{where[1:] or 'value'} {old!s:.40} -> {new!s:.40}"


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
