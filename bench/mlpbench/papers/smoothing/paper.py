"""The smoothing paper: its Table 1, and where its other parts are."""

from mlpbench.benchmark.splits import TableSetup
from mlpbench.data.datasets.load import load_table
from mlpbench.papers.paper import Findings, Paper, Scope
from mlpbench.papers.smoothing.audit import audit
from mlpbench.papers.smoothing.cells import selection_spreads, smoothing_notes, winner_cells
from mlpbench.papers.smoothing.claims import claims
from mlpbench.papers.smoothing.figures import figures
from mlpbench.papers.smoothing.protocol import CHOICES, search_of, smoothing_setup, sweep_space


def table(scope: Scope[TableSetup]) -> Findings:
    tables = [load_table(setup.dataset) for setup in scope.setups]
    findings = Findings(notes={"smoothing": smoothing_notes(scope.setups[0].protocol, tables)})
    for setup, data in zip(scope.setups, tables, strict=True):
        if sweep := scope.searched.get(setup.dataset):
            cells = [cell for cell in sweep.cells if cell.method != "mlp_st_omniscient"]
            findings.add(Findings(cells, series=sweep.series))
        else:
            results = search_of(data, setup, scope.spaces[setup.dataset], scope.runs, scope.seed).run(scope.runner)
            findings.add(Findings(winner_cells(setup, results), series=selection_spreads(setup, results)))
    return findings


PAPER = Paper("smoothing", TableSetup, smoothing_setup, CHOICES, table, figures, claims, audit, sweep_space)
