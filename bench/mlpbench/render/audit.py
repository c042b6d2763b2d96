"""The audit's tables."""

from mlpbench.records.record import Cell, Record
from mlpbench.render.cells import distinct, find, scope, span, spread, without_repeats
from mlpbench.render.table import TextTable

METHODS = ("mlp", "mlp_st", "mlp_continued", "edr")
STAR = "* marks the protocol's own value."


def variation(cell: Cell) -> tuple[str, str]:
    choice = str(cell.params["varied"])
    value = cell.params[choice]
    return choice, (f"{value:g}" if isinstance(value, float) else str(value).lower()) + "*" * bool(
        cell.params["is_protocol"]
    )


def audit_tables(record: Record) -> list[TextTable]:
    datasets = distinct(cell.dataset for cell in find(record.cells, paper="smoothing"))
    tables = [choices_table(record, dataset, with_notes=dataset == datasets[-1]) for dataset in datasets]
    return tables + ([code_length_table(record)] if find(record.cells, paper="committees") else [])


def choices_table(record: Record, dataset: str, with_notes: bool) -> TextTable:
    cells = find(record.cells, dataset=dataset)
    rows: list[list[str]] = []
    for gain in find(cells, metric="gain"):
        scores = {cell.method: cell for cell in find(cells, metric="accuracy") if variation(cell) == variation(gain)}
        if not rows:
            published = [scores[method].published for method in METHODS]
            means = [f"{figure.mean:.2f}" if figure else "-" for figure in published]
            rows.append(["published", "", *means, f"{gain.published.mean:+.2f}" if gain.published else "-", ""])
        rows.append(
            [
                *variation(gain),
                *(f"{scores[method].mean:.2f}" for method in METHODS),
                f"{gain.mean:+.2f}",
                span(gain.interval),
            ]
        )
    notes = [
        STAR,
        "gain: mlp_st - mlp. Its 95% interval covers the runs alone, not the choice of test rows.",
        *record.notes.get("audit", []),
    ]
    headers = ["choice", "value", *METHODS, "gain", "interval"]
    return TextTable(
        f"Audit of {dataset}: test accuracy % ({scope(record)})",
        headers,
        without_repeats(rows, 1),
        notes * with_notes,
    )


def code_length_table(record: Record) -> TextTable:
    rows = []
    for gain in find(record.cells, method="codes/average", metric="error_reduction"):
        errors = {
            cell.method: cell
            for cell in find(record.cells, dataset=gain.dataset, metric="error")
            if variation(cell) == variation(gain)
        }
        scores = (
            spread(errors["codes/best"]),
            spread(errors["codes/average"]),
            spread(gain, 0),
            spread(gain.published, 0),
        )
        rows.append([gain.dataset, variation(gain)[1], *scores])
    headers = ["test", "bits", "best member's error %", "average's error %", "reduction %", "published"]
    runs = len(find(record.cells, paper="committees")[0].runs)
    rows = without_repeats(sorted(rows, key=lambda row: row[0]), 1)
    return TextTable(
        f"Audit of the code length ({runs} runs)", headers, rows, [STAR, *record.notes.get("code length", [])]
    )
