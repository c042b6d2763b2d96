"""The table that `reproduce figures` prints."""

from mlpbench.records.record import Record
from mlpbench.render.cells import find, scope, spread, without_repeats
from mlpbench.render.names import ENSEMBLES, dataset_name, method_name
from mlpbench.render.table import TextTable

SHOWN_SIZES = (1, 3, 10)


def figures_tables(record: Record) -> list[TextTable]:
    rows = [
        [dataset_name(cell.dataset), f"{cell.metric} of {method_name(cell.method)}", spread(cell)]
        for cell in find(record.cells, paper="smoothing")
    ]
    for cell in find(record.cells, paper="committees"):
        if (size := cell.params["members"]) in SHOWN_SIZES:
            varied = ENSEMBLES[cell.method.partition("/")[0]]
            rows.append([dataset_name(cell.dataset), f"error of the best {size} of 10, varied {varied}", spread(cell)])
    notes = [*record.notes.get("figures", []), *record.notes.get("figures sweeps", [])]
    title = f"Numbers behind the figures ({scope(record)})"
    return [TextTable(title, ["data", "quantity", "%"], without_repeats(rows, 1), notes)]
