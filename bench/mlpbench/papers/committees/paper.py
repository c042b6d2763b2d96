"""The committee paper: its Table 1 and audit, and where its other parts are."""

from mlpbench.papers.committees.cells import committee_notes, rule_cells, single_net_note
from mlpbench.papers.committees.claims import claims
from mlpbench.papers.committees.digits import Population
from mlpbench.papers.committees.figures import figures
from mlpbench.papers.committees.protocol import CHOICES, TABLE_ENSEMBLES, CommitteeSetup, committee_setup
from mlpbench.papers.paper import Findings, Paper, Scope, audited

AUDITED_CODE_BITS = (4, 6, 10, 16)


def table(scope: Scope[CommitteeSetup]) -> Findings:
    populations = [Population(setup, scope.runs, scope.seed, scope.runner) for setup in scope.setups]
    for population in populations:
        population.train(*TABLE_ENSEMBLES)
    cells = [cell for one in populations for ensemble in TABLE_ENSEMBLES for cell in rule_cells(one, ensemble)]
    notes = committee_notes(scope.setups) + [single_net_note(one) for one in populations]
    return Findings(cells, notes={"committees": notes})


def audit(scope: Scope[CommitteeSetup]) -> Findings:
    """The one unstated choice that is varied is the length of the random codes."""
    cells = []
    for setup in scope.setups:
        for bits in AUDITED_CODE_BITS:
            population = Population(setup.but(code_bits=bits), scope.costly_runs, scope.seed, scope.runner)
            is_protocol = bits == setup.code_bits
            cells += [audited(cell, "code_bits", bits, is_protocol) for cell in rule_cells(population, "codes")]
    return Findings(cells, notes={"code length": committee_notes(scope.setups)})


PAPER = Paper("committees", CommitteeSetup, committee_setup, CHOICES, table, figures, claims, audit)
