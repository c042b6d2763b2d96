"""The committee paper: its Table 1, and where its other parts are."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from mlpbench.benchmark.outside.code import OutsideCode
from mlpbench.methods.ensembles.rules import CombinationRule
from mlpbench.papers.committees.audit import audit
from mlpbench.papers.committees.cells import against_controls, committee_notes, rule_cells, single_net_note
from mlpbench.papers.committees.claims import claims
from mlpbench.papers.committees.digits import CLASSES, COMMITTEE_SIZE, Population
from mlpbench.papers.committees.figures import figures
from mlpbench.papers.committees.protocol import CHOICES, TABLE_ENSEMBLES, CommitteeSetup, committee_setup
from mlpbench.papers.paper import Findings, Paper, Scope


def table(scope: Scope[CommitteeSetup]) -> Findings:
    populations = [
        Population(setup, scope.runs, scope.seed, scope.runner, scope.code.combinations) for setup in scope.setups
    ]
    for population in populations:
        population.train(*TABLE_ENSEMBLES)
    cells = [cell for one in populations for ensemble in TABLE_ENSEMBLES for cell in rule_cells(one, ensemble)]
    controls = [control for one in populations for control in against_controls(one, cells)]
    notes = committee_notes(scope.setups) + [single_net_note(one) for one in populations]
    return Findings(cells, notes={"committees": notes}, controls=controls)


def joining(code: OutsideCode) -> Sequence[CombinationRule]:
    return code.combinations


def try_out(scope: Scope[CommitteeSetup]) -> None:
    for rule, setup in product(scope.code.combinations, scope.setups):
        rule.try_out(COMMITTEE_SIZE, CLASSES, np.arange(setup.split.validation) % CLASSES)


PAPER = Paper("committees", CommitteeSetup, committee_setup, CHOICES, table, figures, claims, audit, joining, try_out)
