"""The tables of `figures`, `compare` and `speed`."""

from mlpbench.records.record import Record
from mlpbench.render.cells import distinct, find, scope, setting, span, spread, without_repeats
from mlpbench.render.table import TextTable


def figures_tables(record: Record) -> list[TextTable]:
    rows = [
        [cell.dataset, f"{cell.method} {cell.metric}", spread(cell)] for cell in find(record.cells, paper="smoothing")
    ]
    rows += [
        [cell.dataset, f"{cell.method} error, best {cell.params['members']} of 10 nets", spread(cell)]
        for cell in find(record.cells, paper="committees")
        if cell.params["members"] in (1, 3, 10)
    ]
    title = f"Numbers behind the figures ({scope(record)})"
    return [
        TextTable(
            title,
            ["test", "quantity", "%"],
            without_repeats(rows, 1),
            record.notes.get("figures", []) + record.notes.get("figures sweeps", []),
        )
    ]


def compare_tables(record: Record) -> list[TextTable]:
    rows, selected = [], []
    for accuracy in find(record.cells, metric="accuracy"):
        cells = {cell.metric: cell for cell in find(record.cells, method=accuracy.method)}
        difference = cells.get("difference")
        judged = (
            [f"{difference.mean:+.2f}", span(difference.interval), difference.verdict or "-"]
            if difference
            else [""] * 3
        )
        rows.append([accuracy.method, spread(accuracy), spread(cells["balanced_accuracy"]), *judged])
        selected += [f"{accuracy.method} {setting(accuracy.params)}"] if accuracy.params else []
    notes = [
        f"Classes: {', '.join(record.series['classes'])}.",
        *record.notes.get("compare", []),
        f"Selected most often: {'; '.join(selected)}.",
    ]
    headers = ["method", "accuracy %", "balanced %", "minus mlp", "95% interval", "verdict"]
    return [TextTable(f"{record.cells[0].dataset}: every method on test rows ({scope(record)})", headers, rows, notes)]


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
