"""The table that `compare` prints."""

from mlpbench.records.record import Record
from mlpbench.render.cells import find, scope, setting, span, spread
from mlpbench.render.table import TextTable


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
