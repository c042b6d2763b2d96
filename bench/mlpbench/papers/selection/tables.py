"""The study of selection, for people."""

from mlpbench.core.records.record import Record
from mlpbench.core.wording import counted
from mlpbench.papers.claim_tables import ACROSS_HEADERS, across_row, glossary, one_dataset_table, tally
from mlpbench.papers.names import dataset_name
from mlpbench.report.cells import distinct, find, signed, value_of
from mlpbench.report.table import TextTable

SEARCHED = {"mlp_st": "emphasis", "constant": "constant λ", "shuffled": "shuffled λ", "mlp_reordered": "other orders"}


def selection_tables(record: Record) -> list[TextTable]:
    datasets = distinct(cell.dataset for cell in record.cells)
    if len(datasets) == 1:
        return [one_dataset_table(record, datasets[0]), _gains_table(record, datasets)]
    rows = list(map(across_row, record.claims))
    notes = [
        "An effect is a mean across the datasets: in points of test accuracy, with a margin of half a point, or for μ "
        "in points of per cent, with a margin of ten. W/T/L counts the datasets won, tied and lost.",
        "Student's t gives the interval, p and the verdict. It and Wilcoxon's test have Holm's correction.",
        *glossary(rows),
    ]
    verdicts = tally(claim.evidence.tests[0] for claim in record.claims)
    lead = f"Of {counted(len(rows), 'planned claim')}, the verdict is {verdicts}."
    title = f"What a wide search buys, on {counted(len(datasets), 'dataset')}"
    return [TextTable(title, ACROSS_HEADERS, rows, notes, lead, "selection"), _gains_table(record, datasets)]


def _gains_table(record: Record, datasets: list[str]) -> TextTable:
    rows = []
    for dataset in datasets:
        cells = {cell.method: cell for cell in find(record.cells, dataset=dataset)}
        (shares,) = record.series[f"published_gain/{dataset}"]
        gains = [f"{signed(cells[name].mean - cells['mlp'].mean)} ({shares[name]:.0f}%)" for name in SEARCHED]
        rows.append([dataset_name(dataset), f"{cells['mlp'].mean:.2f}", *gains, value_of(cells["mlp_st"].params["mu"])])
    note = (
        "In brackets is the share of resampled runs in which the gain reaches the published one: 0.25 on Ripley, 1.12 "
        "on Ionosphere, 3.13 on Tic-tac-toe, and their mean, 1.5, elsewhere. The controls have fewer candidates."
    )
    headers = ["dataset", "MLP", *SEARCHED.values(), "winner's μ"]
    return TextTable("Each search's winner minus the best MLP, in points of test accuracy", headers, rows, [note])
