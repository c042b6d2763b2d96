"""A record's cells or claims as CSV. Columns are only ever added, at the end."""

from mlpbench.core.records.record import Record
from mlpbench.report.cells import setting
from mlpbench.report.table import as_csv


def cells_csv(record: Record) -> str:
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


def claims_csv(record: Record) -> str:
    """One row for each contrast, or one for a claim that has none yet."""
    of_claim = ["id", "paper", "text", "verdict", "published", "waits_for"]
    of_test = ["protocol", "contrast", "ours", "estimate", "interval_low", "interval_high", "unit", "contrast_verdict"]
    of_test += ["p", "p_holm"]
    rows = []
    for claim in record.claims:
        evidence = claim.evidence
        about = [claim.id, claim.paper, claim.text, claim.verdict, evidence.published, "; ".join(evidence.waits_for)]
        tests: list[list[object]] = [
            [one.protocol, one.label, one.ours, one.estimate, *one.interval, one.unit, one.verdict, one.p, one.p_holm]
            for one in evidence.tests
        ]
        rows += [[*about, *test, claim.role] for test in tests or [[None] * len(of_test)]]
    return as_csv([*of_claim, *of_test, "role"], rows)
