"""The tables that `speed` prints."""

from mlpbench.core.records.record import Record
from mlpbench.report.cells import distinct, find, setting, without_repeats
from mlpbench.report.table import TextTable


def speed_tables(record: Record) -> list[TextTable]:
    times = find(record.cells, metric="microseconds_per_net_epoch")
    rows = []
    for shape in distinct(cell.dataset for cell in times):
        ours, *_ = contenders = find(times, dataset=shape)
        rows += [
            [
                shape,
                cell.method,
                setting(cell.params),
                f"{min(cell.runs):,.1f}",
                f"{min(cell.runs) / min(ours.runs):,.1f}",
            ]
            for cell in contenders
        ]
    figures = [
        [cell.method, cell.dataset, f"{cell.mean:.2f}", cell.metric] for cell in record.cells if cell not in times
    ]
    machine = f"{record.provenance.get('cpu')}, {record.provenance.get('system')}"
    headers = ["shape", "trainer", "batch", "microseconds", "over ours"]
    return [
        TextTable(
            f"One epoch of one net, on one core ({machine})",
            headers,
            without_repeats(rows, 1),
            record.notes.get("speed", []),
        ),
        TextTable("In sum", ["quantity", "on", "value", "unit"], figures),
    ]
