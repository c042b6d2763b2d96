"""The committee paper: its Table 1, and where its other parts are."""

from mlpbench.papers.committees.audit import audit
from mlpbench.papers.committees.cells import committee_notes, rule_cells, single_net_note
from mlpbench.papers.committees.claims import claims
from mlpbench.papers.committees.digits import Population
from mlpbench.papers.committees.figures import figures
from mlpbench.papers.committees.protocol import CHOICES, TABLE_ENSEMBLES, CommitteeSetup, committee_setup
from mlpbench.papers.paper import Findings, Paper, Scope


def table(scope: Scope[CommitteeSetup]) -> Findings:
    populations = [Population(setup, scope.runs, scope.seed, scope.runner) for setup in scope.setups]
    for population in populations:
        population.train(*TABLE_ENSEMBLES)
    cells = [cell for one in populations for ensemble in TABLE_ENSEMBLES for cell in rule_cells(one, ensemble)]
    notes = committee_notes(scope.setups) + [single_net_note(one) for one in populations]
    return Findings(cells, notes={"committees": notes})


PAPER = Paper("committees", CommitteeSetup, committee_setup, CHOICES, table, figures, claims, audit)
