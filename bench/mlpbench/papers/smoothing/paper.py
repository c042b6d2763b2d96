"""The smoothing paper: its Table 1, and where its other parts are."""

from mlpbench.benchmark.outside.code import OutsideCode
from mlpbench.benchmark.splits import TableSetup
from mlpbench.data.datasets.load import load_table
from mlpbench.methods.method import Method
from mlpbench.papers.paper import Findings, Paper, RunPlan
from mlpbench.papers.smoothing.audit import audit
from mlpbench.papers.smoothing.cells import smoothing_notes
from mlpbench.papers.smoothing.claims import claims
from mlpbench.papers.smoothing.contest import Contest
from mlpbench.papers.smoothing.figures import figures
from mlpbench.papers.smoothing.protocol import CHOICES, search_of, smoothing_setup, sweep_space


def table(plan: RunPlan[TableSetup]) -> Findings:
    tables = [load_table(setup.dataset) for setup in plan.setups]
    findings = Findings(notes={"smoothing": smoothing_notes(plan.setups[0].protocol, tables)})
    for setup in plan.setups:
        if sweep := plan.searched.get(setup.dataset):
            cells = [cell for cell in sweep.cells if cell.method != "mlp_st_omniscient"]
            controls = [one for one in sweep.controls if one.method != "mlp_st"]
            findings.add(Findings(cells, series=sweep.series, controls=controls))
        else:
            findings.add(_contest(setup, plan).run(plan.runner)[1])
    return findings


def joining(code: OutsideCode) -> list[Method]:
    return [*code.rules, *code.estimators]


def try_out(plan: RunPlan[TableSetup]) -> None:
    for setup in plan.setups if joining(plan.code) else ():
        _contest(setup, plan).try_out()


def _contest(setup: TableSetup, plan: RunPlan[TableSetup]) -> Contest:
    table, space = load_table(setup.dataset), plan.spaces[setup.dataset]
    return Contest(search_of(table, setup, space, plan.runs, plan.seed, plan.code.rules), plan.code.estimators)


PAPER = Paper(
    "smoothing", TableSetup, smoothing_setup, CHOICES, table, figures, claims, audit, joining, try_out, sweep_space
)
