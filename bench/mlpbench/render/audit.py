"""The audit's tables."""

from mlpbench.records.record import Cell, Record
from mlpbench.render.cells import distinct, find, scope, signed, span, spread, value_of, without_repeats
from mlpbench.render.names import dataset_name, method_name
from mlpbench.render.table import TextTable

METHODS = ("mlp", "mlp_st", "mlp_continued", "edr")
STAR = "* marks the protocol's own value."

CHOICES = {
    "input_scale": "input scale",
    "coding": "coding",
    "patience": "patience",
    "output": "output unit",
    "stop_on": "stop on",
    "split": "split",
    "edr_r": "EDR's R",
    "code_bits": "bits",
}


def varied_choice(cell: Cell) -> str:
    return CHOICES[str(cell.params["varied"])]


def varied_value(cell: Cell) -> str:
    value = value_of(cell.params[str(cell.params["varied"])]).lower().replace("_", "-")
    return f"{value}*" if cell.params["is_protocol"] else value


def audit_tables(record: Record) -> list[TextTable]:
    datasets = distinct(cell.dataset for cell in find(record.cells, paper="smoothing"))
    tables = [choices_table(record, dataset, with_notes=dataset == datasets[-1]) for dataset in datasets]
    return tables + ([code_length_table(record)] if find(record.cells, paper="committees") else [])


def choices_table(record: Record, dataset: str, with_notes: bool) -> TextTable:
    cells = find(record.cells, dataset=dataset)
    gains = find(cells, metric="gain")
    first = _alike(find(cells, metric="accuracy"), gains[0])
    published = [first[method].published for method in METHODS]
    published_gain = signed(gains[0].published.mean) if gains[0].published else "-"
    rows = [["published", "", *(f"{one.mean:.2f}" if one else "-" for one in published), published_gain, ""]]
    for gain in gains:
        scores = _alike(find(cells, metric="accuracy"), gain)
        means = [f"{scores[method].mean:.2f}" for method in METHODS]
        rows.append([varied_choice(gain), varied_value(gain), *means, signed(gain.mean), span(gain.interval)])
    notes = [
        STAR,
        "The gain is MLP_ST minus MLP. Its 95% interval covers the runs alone, not the choice of test rows.",
        *record.notes.get("audit", []),
    ]
    headers = ["choice", "value", *map(method_name, METHODS), "gain", "interval"]
    title = f"Audit of {dataset_name(dataset)}: test accuracy % ({scope(record)})"
    return TextTable(title, headers, without_repeats(rows, 1), notes if with_notes else ())


def code_length_table(record: Record) -> TextTable:
    rows = []
    for gain in find(record.cells, method="codes/average", metric="error_reduction"):
        errors = _alike(find(record.cells, dataset=gain.dataset, metric="error"), gain)
        scores = [spread(errors["codes/best"]), spread(errors["codes/average"]), spread(gain, 0)]
        rows.append([dataset_name(gain.dataset), varied_value(gain), *scores, spread(gain.published, 0)])
    headers = ["test", "bits", "best member's error %", "average's error %", "reduction %", "published"]
    runs = len(find(record.cells, paper="committees")[0].runs)
    rows = without_repeats(sorted(rows, key=lambda row: row[0]), 1)
    notes = [STAR, *record.notes.get("code length", [])]
    return TextTable(f"Audit of the code length ({runs} runs)", headers, rows, notes)


def _alike(cells: list[Cell], like: Cell) -> dict[str, Cell]:
    """By method, the cells with the same choice varied to the same value."""
    variation = varied_choice(like), varied_value(like)
    return {cell.method: cell for cell in cells if (varied_choice(cell), varied_value(cell)) == variation}
