"""The mistakes of every system that the committee claims compare, as bootstrap draws."""

from collections.abc import Callable, Sequence

import numpy as np

from mlpbench.core.arrays import BoolArray, FloatArray
from mlpbench.core.records.record import Cell
from mlpbench.core.seeds import Seed
from mlpbench.core.stats.bootstrap import Bootstrap, Draws, observed, percent
from mlpbench.core.stats.verdicts import Assertion, Beats, Contrast
from mlpbench.methods.ensembles.members import error_correlation
from mlpbench.papers.committees.digits import COMMITTEE_SIZE, POPULATION_SIZE, Population, hard_writers
from mlpbench.papers.committees.protocol import GROWING_ENSEMBLES, TABLE_ENSEMBLES
from mlpbench.papers.committees.scores import mistakes, mistakes_by_size, rejections

# In per cent of the error: the smallest gain in the paper's Table 1.
MARGIN = 3.0
UNIT = "% of error"

QUORUMS = range(3, COMMITTEE_SIZE + 1)
REJECTING_RULES = ("probability", "product", "vote")


class Errors:
    """Each system's error on one test set, and the cells that it came from."""

    def __init__(self, data: str, bootstrap: Bootstrap) -> None:
        self.data = data
        self.bootstrap = bootstrap
        self.draws: dict[str, Draws] = {}
        self.rejected: dict[int, float] = {}  # per cent of the rows, by quorum
        self.cells: list[Cell] = []

    def add(self, system: str, wrong: Sequence[BoolArray]) -> None:
        """`wrong` is [run, row]."""
        self.draws[system] = self.bootstrap.percent(np.array(wrong))
        self._add_cell(system, "error", percent(np.array(wrong)))

    def add_members(self, ensemble: str, wrong: BoolArray) -> None:
        """Their mean error. `wrong` is [run, member, row]."""
        system = f"{ensemble}/members"
        self.draws[system] = self.bootstrap.percent(wrong.sum(axis=1)) / wrong.shape[1]
        self._add_cell(system, "error", percent(wrong).mean(axis=1))
        self._add_cell(system, "error_correlation", np.array([error_correlation(run) for run in wrong]))

    def reduction(self, system: str, rival: str) -> Draws:
        """Per cent of the rival's error that the system removes."""
        # At least one mistake in all runs, so that the ratio stays finite.
        floor = 100 / (self.bootstrap.runs * self.bootstrap.rows)
        return np.asarray(100 * (self.draws[rival] - self.draws[system]) / np.maximum(self.draws[rival], floor))

    def contrast(
        self, system: str, rival: str, assertion: Callable[[float], Assertion] = Beats, label: str = "", words: str = ""
    ) -> Contrast:
        ours = f"{observed(self.draws[system]):.2f} v {observed(self.draws[rival]):.2f}"
        effect = self.bootstrap.estimate(self.reduction(system, rival))
        return Contrast(label or f"{system} v {rival}", words, ours, effect, UNIT, assertion(MARGIN))

    def between(
        self, label: str, words: str, first: Draws, second: Draws, assertion: Callable[[float], Assertion] = Beats
    ) -> Contrast:
        """Two quantities that are already in per cent of an error."""
        ours = f"{observed(first):.1f} v {observed(second):.1f}"
        return Contrast(label, words, ours, self.bootstrap.estimate(first - second), UNIT, assertion(MARGIN))

    def _add_cell(self, system: str, metric: str, runs: FloatArray) -> None:
        self.cells.append(Cell.of("committees", self.data, system, metric, runs))


def bootstrap_of(population: Population, test: str, rows: int) -> Bootstrap:
    seed = Seed(population.seed).child("bootstrap")
    if test == "easy":  # each run draws its own from the main digits
        return Bootstrap(population.runs, rows, seed, shared_rows=False)
    return Bootstrap(population.runs, rows, seed, groups=hard_writers(population.setup))


def table_errors(population: Population, test: str) -> Errors:
    """Table 1's committees."""
    by_ensemble = {name: [run[test] for run in population.study(mistakes, name)] for name in TABLE_ENSEMBLES}
    bootstrap = bootstrap_of(population, test, len(by_ensemble["init"][0].by_rule["best"]))
    errors = Errors(f"{population.setup.dataset}/{test}", bootstrap)
    for ensemble, runs in by_ensemble.items():
        for rule in runs[0].by_rule:
            errors.add(f"{ensemble}/{rule}", [run.by_rule[rule] for run in runs])
    return errors


def hard_errors(population: Population) -> Errors:
    """Table 1's committees, those of both figures, the final pair and one large net."""
    errors = table_errors(population, "hard")
    for ensemble in GROWING_ENSEMBLES:
        by_size = population.study(mistakes_by_size, ensemble, POPULATION_SIZE)
        for size in (1, 3, POPULATION_SIZE):
            errors.add(f"{ensemble}/first_{size}", [run["probability"][size] for run in by_size])
        runs = population.study(mistakes, ensemble, POPULATION_SIZE)
        errors.add_members(ensemble, np.array([run["hard"].by_member for run in runs]))

    rejecting = population.study(rejections, "init")
    for quorum in QUORUMS:
        errors.rejected[quorum] = 100 * float(np.mean([run.curves["vote"][quorum - 1, 0] for run in rejecting]))
        for rule in REJECTING_RULES:
            errors.add(f"init/{rule}_at_quorum_{quorum}", [run.at_quorum[rule][quorum - 1] for run in rejecting])

    pairs = [run["hard"] for run in population.study(mistakes, "pair")]
    errors.add("pair/average", [run.by_rule["average"] for run in pairs])
    for member, scaling in enumerate(("distorting", "non_distorting")):
        errors.add(f"pair/{scaling}", [run.by_member[member] for run in pairs])
    errors.add("one_large/best", [run["hard"].by_rule["best"] for run in population.study(mistakes, "one_large")])
    return errors
