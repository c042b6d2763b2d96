"""What differs between a record and a new run of its experiment.

Only what the record holds is compared: a cell, claim, series or key that a later release adds is no drift.
"""

import math
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from mlpbench.core.metrics import METRICS
from mlpbench.core.records.record import Cell, Record
from mlpbench.core.task_types import REGRESSION

# Derived numbers pass through libm and SciPy, so their last bits may differ between machines.
DERIVED_TOLERANCE = 1e-7

# So do probabilities, and a solver that runs on BLAS stops at slightly other weights. Their metrics get this.
PROBABILITY_TOLERANCE = 1e-4

# Errors in regression are no counts either. Those in the target's units get this share of the dataset's largest.
REGRESSION_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Check:
    name: str
    drift: str | None = None  # None where old and new agree


def compare_records(old: Record, new: Record, tolerance: float | None = None) -> list[Check]:
    """Exact and run by run, or with a tolerance, the cells' means alone. A rise counts as a fall does."""
    comparisons = _compare_data(old, new)
    new_cells = {cell.name: cell for cell in new.cells}
    deciding_slack = _slack(old.settings.get("metric"))
    units = _sizes_in_target_units(old)
    for cell in old.cells:
        slack = deciding_slack if cell.metric == "difference" else _slack(cell.metric)
        unit = units.get((cell.dataset, old.settings.get("metric") if cell.metric == "difference" else cell.metric))
        drift = _cell_drift(cell, new_cells.get(cell.name), tolerance, slack, unit or 1.0)
        comparisons.append(Check(cell.name, drift))
    if tolerance is None:
        after = _derived(new)
        corrected = corrected_claims(old, new)
        old = old.but(claims=[claim for claim in old.claims if claim.id not in corrected])
        for name, was in _derived(old).items():
            slack = PROBABILITY_TOLERANCE if old.experiment == "beyond" else deciding_slack  # it shows the log-loss
            comparisons.append(Check(name, _first_change(was, after.get(name), slack)))
    return comparisons


def corrected_claims(old: Record, new: Record) -> set[str]:
    """The claims whose statistics have been revised since. The runs underneath them are cells, and still compared."""
    revisions = {claim.id: claim.evidence.revision for claim in new.claims}
    return {claim.id for claim in old.claims if revisions.get(claim.id, 0) > claim.evidence.revision}


def added_count(old: Record, new: Record) -> int:
    """How many cells, claims and series only the new run has."""
    old_names = {cell.name for cell in old.cells} | set(_derived(old))
    return len(({cell.name for cell in new.cells} | set(_derived(new))) - old_names)


def junit_report(suite_name: str, comparisons: list[Check]) -> bytes:
    failures = sum(comparison.drift is not None for comparison in comparisons)
    root = ElementTree.Element("testsuites")
    counts = {"tests": str(len(comparisons)), "failures": str(failures), "errors": "0"}
    suite = ElementTree.SubElement(root, "testsuite", counts, name=suite_name)
    for comparison in comparisons:
        case = ElementTree.SubElement(suite, "testcase", classname=suite_name, name=comparison.name)
        if comparison.drift:
            ElementTree.SubElement(case, "failure", message=comparison.drift)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _compare_data(old: Record, new: Record) -> list[Check]:
    stored = old.provenance.get("data")
    comparisons = []
    for name, now in new.provenance["data"].items():
        was = stored.get(name) if isinstance(stored, dict) else None
        drift = f"checksum {was!s:.12} -> {now:.12}; the data has changed, or its file is now read differently"
        comparisons.append(Check(f"data {name}", None if was == now else drift))
    return comparisons


def _sizes_in_target_units(record: Record) -> dict[tuple[str, object], float]:
    """By dataset and metric, the largest mean."""
    cells = [cell for cell in record.cells if cell.metric in METRICS and METRICS[cell.metric].in_target_units]
    return {(cell.dataset, cell.metric): cell.mean for cell in sorted(cells, key=lambda cell: cell.mean)}


def _cell_drift(old: Cell, new: Cell | None, tolerance: float | None, slack: float, unit: float) -> str | None:
    if new is None:
        return "missing from the new run"
    form = ".4f" if unit == 1 else ".6g"
    means = f"mean {old.mean:{form}} -> {new.mean:{form}}"
    if tolerance is not None:
        return means if abs(new.mean - old.mean) > tolerance else None
    if len(old.runs) != len(new.runs):
        return f"{means}; {len(old.runs)} runs -> {len(new.runs)}"
    pairs = enumerate(zip(old.runs, new.runs, strict=True))
    moved = [
        run for run, (before, after) in pairs if not math.isclose(before, after, rel_tol=slack, abs_tol=slack * unit)
    ]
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
    derived |= {f"sweep {sweep.dataset}": sweep.model_dump(mode="json") for sweep in record.sweeps}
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
