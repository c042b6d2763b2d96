"""A record in any output format."""

from collections.abc import Callable

from mlpbench.errors import InputError
from mlpbench.records.record import Record
from mlpbench.render.audit import audit_tables
from mlpbench.render.cells import part, setting
from mlpbench.render.claims import claims_tables
from mlpbench.render.summaries import compare_tables, figures_tables, speed_tables
from mlpbench.render.table import FORMS, TextTable, as_csv
from mlpbench.render.table1 import sweep_tables, table1_tables

PARTS = ("table1", "figures", "claims", "audit")

TABLES: dict[str, Callable[[Record], list[TextTable]]] = {
    "table1": table1_tables,
    "sweep": sweep_tables,
    "figures": figures_tables,
    "claims": claims_tables,
    "audit": audit_tables,
    "compare": compare_tables,
    "speed": speed_tables,
    "all": lambda record: [table for name in PARTS for table in TABLES[name](part(record, name))],
}


def render(record: Record, form: str) -> str:
    if form == "json":
        return record.to_json()
    if form == "csv":
        return _claims_csv(record) if record.experiment == "claims" else _cells_csv(record)
    if record.experiment not in TABLES:
        raise InputError(
            f"no experiment is called {record.experiment!r}; --format json or csv can still show the record"
        )
    if form == "html":
        from mlpbench.render.page import page  # Matplotlib is slow to import

        return page(record, TABLES[record.experiment](record))
    return "\n\n".join(map(FORMS[form], TABLES[record.experiment](record))) + "\n"


def _cells_csv(record: Record) -> str:
    plain = ("paper", "dataset", "method", "metric", "mean", "std", "verdict", "part")
    headers = [*plain, "published_mean", "published_std", "interval_low", "interval_high", "runs", "params"]
    rows = (
        [
            *(getattr(cell, key) for key in plain),
            *(getattr(cell.published, key, None) for key in ("mean", "std")),
            *(cell.interval or (None, None)),
            len(cell.runs),
            setting(cell.params),
        ]
        for cell in record.cells
    )
    return as_csv(headers, rows)


def _claims_csv(record: Record) -> str:
    """One row for each contrast, or one for a claim that has none yet."""
    headers = ["id", "paper", "text", "verdict", "published", "waits_for"]
    headers += [
        "protocol",
        "contrast",
        "ours",
        "estimate",
        "interval_low",
        "interval_high",
        "unit",
        "contrast_verdict",
    ]
    rows = []
    for claim in record.claims:
        evidence = claim.evidence
        about: list[object] = [
            claim.id,
            claim.paper,
            claim.text,
            claim.verdict,
            evidence.published,
            "; ".join(evidence.waits_for),
        ]
        tests = [
            [one.protocol, one.label, one.ours, one.estimate, *one.interval, one.unit, one.verdict]
            for one in evidence.tests
        ]
        rows += [[*about, *test] for test in tests or [[""] * 8]]
    return as_csv(headers, rows)
