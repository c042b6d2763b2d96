"""The tables of an experiment that covers both papers, and the parts of its record."""

from mlpbench.core.records.record import Record
from mlpbench.papers.committees import tables as committees
from mlpbench.papers.names import ENSEMBLES, dataset_name, method_name, plan
from mlpbench.papers.smoothing.tables import choices_table, smoothing_controls, smoothing_details, smoothing_table
from mlpbench.report.cells import distinct, find, spread, without_repeats
from mlpbench.report.table import TextTable


def table1_tables(record: Record) -> list[TextTable]:
    tables = [*smoothing_controls(record), *committees.committee_controls(record)]
    tables += [smoothing_table(record)] if find(record.cells, paper="smoothing") else []
    digits = distinct(cell.dataset.partition("/")[0] for cell in find(record.cells, paper="committees"))
    return tables + [committees.committee_table(record, dataset) for dataset in digits]


def table1_details(record: Record) -> list[TextTable]:
    return [table for table in (smoothing_details(record), committees.committee_details(record)) if table.rows]


SHOWN_SIZES = (1, 3, 10)


def figures_tables(record: Record) -> list[TextTable]:
    rows = [
        [dataset_name(cell.dataset), f"{cell.metric} of {method_name(cell.method)}", spread(cell)]
        for cell in find(record.cells, paper="smoothing")
    ]
    for cell in find(record.cells, paper="committees"):
        if (size := cell.params["members"]) in SHOWN_SIZES:
            ensemble, _, rule = cell.method.partition("/")
            varied = ENSEMBLES[ensemble] + f", under {rule}" * (rule != "probability")
            rows.append([dataset_name(cell.dataset), f"error of the best {size} of 10, varied {varied}", spread(cell)])
    notes = [*record.notes.get("figures", []), *record.notes.get("figures sweeps", [])]
    title = f"Numbers behind the figures ({plan(record)})"
    return [TextTable(title, ["data", "quantity", "%"], without_repeats(rows, 1), notes)]


def audit_tables(record: Record) -> list[TextTable]:
    datasets = distinct(cell.dataset for cell in find(record.cells, paper="smoothing"))
    tables = [choices_table(record, dataset, with_notes=dataset == datasets[-1]) for dataset in datasets]
    digits = distinct(cell.dataset.partition("/")[0] for cell in find(record.cells, paper="committees"))
    tables += [
        table
        for dataset in digits
        for table in (committees.misses_table(record, dataset), committees.digits_table(record, dataset))
    ]
    return [table for table in tables if table.rows] + ([committees.code_length_table(record)] if digits else [])


# How the series of the committee paper's figures begin. All others of a replication are the smoothing paper's.
_COMMITTEE_SERIES = ("size/", "rejection/")


def part(record: Record, name: str) -> Record:
    """One experiment of a record of `all`, as a record of its own."""
    cells = [cell for cell in record.cells if cell.part == name]
    return record.but(experiment=name, cells=cells, settings=record.settings.get(name, {}))


def only_paper(record: Record, paper: str) -> Record:
    if all(cell.paper == paper for cell in record.cells):
        return record
    is_committees = paper == "committees"
    return record.but(
        cells=find(record.cells, paper=paper),
        controls=[one for one in record.controls if one.paper == paper],
        claims=[claim for claim in record.claims if claim.paper == paper],
        notes={name: notes for name, notes in record.notes.items() if not (is_committees and name.endswith(" sweeps"))},
        sweeps=[] if is_committees else record.sweeps,
        series={
            name: one for name, one in record.series.items() if name.startswith(_COMMITTEE_SERIES) == is_committees
        },
    )
