"""What differs between a record and a new run of its experiment."""

import math
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from mlpbench.records.record import Cell, Record


@dataclass(frozen=True)
class Comparison:
    name: str
    drift: str | None = None  # None where old and new agree


def compare_records(old: Record, new: Record, tolerance: float | None = None) -> list[Comparison]:
    """Exact and run by run, or with a tolerance, the cells' means alone. A rise counts as a fall does."""
    old_data, new_data = old.provenance.get("data"), new.provenance["data"]
    old_data = old_data if isinstance(old_data, dict) else {}
    comparisons = [
        Comparison(
            f"data {name}",
            None if old_data.get(name) == now else f"checksum {str(old_data.get(name))[:12]} -> {now[:12]}",
        )
        for name, now in new_data.items()
    ]
    old_cells, new_cells = ({cell.name: cell for cell in record.cells} for record in (old, new))
    for name in old_cells | new_cells:
        comparisons.append(Comparison(name, _cell_drift(old_cells.get(name), new_cells.get(name), tolerance)))
    if tolerance is None:
        before, after = _derived(old), _derived(new)
        comparisons += [Comparison(name, _first_change(before.get(name), after.get(name))) for name in before | after]
    return comparisons


def junit_report(suite_name: str, comparisons: list[Comparison]) -> bytes:
    failures = sum(comparison.drift is not None for comparison in comparisons)
    root = ElementTree.Element("testsuites")
    counts = {"tests": str(len(comparisons)), "failures": str(failures), "errors": "0"}
    suite = ElementTree.SubElement(root, "testsuite", counts, name=suite_name)
    for comparison in comparisons:
        case = ElementTree.SubElement(suite, "testcase", classname=suite_name, name=comparison.name)
        if comparison.drift:
            ElementTree.SubElement(case, "failure", message=comparison.drift)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _cell_drift(old: Cell | None, new: Cell | None, tolerance: float | None) -> str | None:
    if old is None or new is None:
        return f"missing from the {'record' if old is None else 'new run'}"
    means = f"mean {old.mean:.4f} -> {new.mean:.4f}"
    if tolerance is not None:
        return means if abs(new.mean - old.mean) > tolerance else None
    if len(old.runs) != len(new.runs):
        return f"{means}; {len(old.runs)} runs -> {len(new.runs)}"
    moved = [run for run, (before, after) in enumerate(zip(old.runs, new.runs, strict=True)) if before != after]
    if moved:
        shown = ", ".join(f"run {run}: {old.runs[run]:.10g} -> {new.runs[run]:.10g}" for run in moved[:3])
        return f"{means}; {len(moved)} of {len(old.runs)} runs moved ({shown})"
    return _first_change(old.model_dump(mode="json"), new.model_dump(mode="json"))


def _derived(record: Record) -> dict[str, Any]:
    return {
        **{
            f"claim {claim.id}": claim.model_dump(mode="json", exclude={"text": True, "evidence": {"published"}})
            for claim in record.claims
        },
        **{f"sweep {sweep.dataset}": sweep.model_dump(mode="json") for sweep in record.sweeps},
        **{f"series {name}": values for name, values in record.series.items()},
    }


def _first_change(old: Any, new: Any, where: str = "") -> str | None:
    """Derived numbers pass through libm and SciPy, so their last bits may differ between machines."""
    if isinstance(old, list) and isinstance(new, list):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict):
        changes = (_first_change(old.get(key), new.get(key), f"{where}.{key}") for key in old | new)
        return next(filter(None, changes), None)
    are_numbers = isinstance(old, int | float) and isinstance(new, int | float)
    if old == new or (are_numbers and math.isclose(old, new, rel_tol=1e-7, abs_tol=1e-7)):
        return None
    return f"{where[1:] or 'value'} {str(old)[:40]} -> {str(new)[:40]}"
