"""Tables of just some methods, to paste into a paper. Ranks and tests stay those of the whole record."""

from collections.abc import Sequence
from dataclasses import replace

from mlpbench.benchmark.output.compare_tables import score_table
from mlpbench.benchmark.output.suite_tables import datasets_table, leaderboard
from mlpbench.core.errors import InputError
from mlpbench.core.records.record import Record
from mlpbench.report.cells import distinct, find
from mlpbench.report.metric_formats import deciding_metric
from mlpbench.report.table import TextTable


def with_methods(record: Record, methods: Sequence[str]) -> Record:
    """With their cells alone."""
    if record.experiment not in ("compare", "suite"):
        raise InputError(f"--method is for a record of compare or suite, not of {record.experiment}")
    scored = distinct(cell.method for cell in find(record.cells, metric=deciding_metric(record).name))
    if lacking := [method for method in methods if method not in scored]:
        raise InputError(f"--method {lacking[0]}: the record has no such scores; choose from {', '.join(scored)}")
    return record.but(cells=[cell for cell in record.cells if cell.method in methods])


def chosen_tables(record: Record, methods: Sequence[str]) -> list[TextTable]:
    """Each has its title as its whole caption."""
    methods = distinct(methods)
    if record.experiment == "compare":
        tables = [score_table(record, methods)]
    else:
        board, ranked = leaderboard(record, methods), len(record.ranking.mean_ranks) if record.ranking else 0
        among = f", with ranks and p among all {ranked} methods" if ranked > len(methods) else ""
        tables = [replace(board, title=board.title + among), datasets_table(record, methods)]
    # Marks would be a riddle without their note.
    return [replace(table, notes=[note for note in table.notes if "△" in note], lead="") for table in tables]
