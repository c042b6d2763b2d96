"""The smoothing paper's Table 1 and its audit, for people."""

from mlpbench.core.records.record import Record
from mlpbench.papers.cell_tables import (
    MARKS_NOTE,
    STAR,
    marked,
    plan,
    same_variation,
    setting_in_symbols,
    tally,
    unmarked,
    varied_choice,
    varied_value,
)
from mlpbench.papers.names import dataset_name, method_name
from mlpbench.report.cells import distinct, find, signed, span, spread, without_repeats
from mlpbench.report.controls import controls_table, mark_of, marks_note
from mlpbench.report.table import TextTable

SMOOTHING_COLUMNS = ("mlp", "mlp_st", "edr", "mlp_continued")
WELCH_NOTE = "Welch's test at 5%: consistent means that the two cannot be told apart."


def smoothing_controls(record: Record) -> list[TextTable]:
    controls = [one for one in record.controls if one.paper == "smoothing"]
    title = f"Your methods against their controls: test accuracy % ({plan(record)})"
    note = "The intervals resample the runs and the test rows."
    return [controls_table(controls, title, dataset_name, method_name, note)] if controls else []


def smoothing_table(record: Record) -> TextTable:
    cells = find(record.cells, paper="smoothing", metric="accuracy")
    verdicts = {(one.dataset, one.method): one.verdict for one in record.controls if one.paper == "smoothing"}
    labels, rows = distinct(label for _, label in verdicts), []
    for dataset in distinct(cell.dataset for cell in cells):
        row = [find(cells, dataset=dataset, method=method)[0] for method in SMOOTHING_COLUMNS]
        own = [
            spread(find(cells, dataset=dataset, method=label)[0]) + mark_of(verdicts[dataset, label])
            for label in labels
        ]
        rows.append([dataset_name(dataset), "ours", *(marked(cell, spread(cell)) for cell in row), *own])
        rows.append(["", "published", *(unmarked(spread(cell.published)) for cell in row), *[unmarked("-")] * len(own)])
    notes = [
        MARKS_NOTE,
        f"Mean ± standard deviation. {WELCH_NOTE}",
        "Continued training is our control: MLP_ST's second training, on unsmoothed targets.",
        "EDR, error-dependent repetition, is our reconstruction.",
        *[marks_note("its control")] * bool(labels),
    ]
    headers = ["", "", *map(method_name, SMOOTHING_COLUMNS), *labels]
    return TextTable(_smoothing_title(record), headers, rows, notes, tally(cells), "smoothing")


def smoothing_details(record: Record) -> TextTable:
    cells = find(record.cells, metric="accuracy")
    headers = ["dataset", "method", "ours", "published", "difference, 95%", "verdict"]
    rows = [
        [
            dataset_name(cell.dataset),
            name_in(record, cell.method),
            spread(cell),
            spread(cell.published),
            span(cell.interval),
            cell.verdict or "-",
        ]
        for cell in cells
    ]
    notes = list(record.notes.get("smoothing", []))
    for dataset in distinct(cell.dataset for cell in cells):
        settings = [
            f"{name_in(record, one.method)}: {setting_in_symbols(one.params)}"
            for one in find(cells, dataset=dataset)
            if one.params
        ]
        notes.append(f"{dataset_name(dataset)}. {'; '.join(settings)}.")
    if any(cell.published for cell in cells):
        notes.insert(0, WELCH_NOTE)
    else:
        headers, rows = headers[:3], [row[:3] for row in rows]
    return TextTable(_smoothing_title(record), headers, without_repeats(rows, 1), notes, label="smoothing-cells")


def name_in(record: Record, method: str) -> str:
    """A user's label stays as it is."""
    is_users = any(method in record.settings.get(kind, ()) for kind in ("rules", "estimators"))
    return method if is_users else method_name(method)


def _smoothing_title(record: Record) -> str:
    searched = record.experiment == "sweep" or record.settings.get("search") == "full"
    settings = "settings from our search" if searched else "published settings"
    return f"Target smoothing: test accuracy % ({plan(record)}, {settings})"


AUDITED_METHODS = ("mlp", "mlp_st", "mlp_continued", "edr")


def choices_table(record: Record, dataset: str, with_notes: bool) -> TextTable:
    cells = find(record.cells, dataset=dataset)
    gains = find(cells, metric="gain")
    first = same_variation(find(cells, metric="accuracy"), gains[0])
    published = [first[method].published for method in AUDITED_METHODS]
    published_gain = signed(gains[0].published.mean) if gains[0].published else "-"
    rows = [["published", "", *(f"{one.mean:.2f}" if one else "-" for one in published), published_gain, ""]]
    for gain in gains:
        scores = same_variation(find(cells, metric="accuracy"), gain)
        means = [f"{scores[method].mean:.2f}" for method in AUDITED_METHODS]
        rows.append([varied_choice(gain), varied_value(gain), *means, signed(gain.mean), span(gain.interval)])
    notes = [
        STAR,
        "The gain is MLP_ST minus MLP. Its 95% interval covers the runs alone, not the choice of test rows.",
        *record.notes.get("audit", []),
    ]
    headers = ["choice", "value", *map(method_name, AUDITED_METHODS), "gain", "interval"]
    title = f"Audit of {dataset_name(dataset)}: test accuracy % ({plan(record)})"
    return TextTable(title, headers, without_repeats(rows, 1), notes if with_notes else ())
