"""The committee paper's claims, each as contrasts between the same runs' ensembles."""

from dataclasses import replace
from typing import Literal

import numpy as np

from mlpbench.arrays import BoolArray, FloatArray
from mlpbench.methods.committee.members import error_correlation
from mlpbench.papers.committees.cells import committee_notes
from mlpbench.papers.committees.digits import COMMITTEE_SIZE, POPULATION_SIZE, Population
from mlpbench.papers.committees.protocol import GROWING_ENSEMBLES, TABLE_ENSEMBLES, TESTS, CommitteeSetup
from mlpbench.papers.committees.published import ERROR_REDUCTION, FINAL_PAIR_ERROR
from mlpbench.papers.committees.scores import mistakes, mistakes_by_size, rejections
from mlpbench.papers.paper import Findings, Scope
from mlpbench.records.record import Cell
from mlpbench.seeds import Seed
from mlpbench.stats.bootstrap import Bootstrap, percent
from mlpbench.stats.verdicts import Contrast, Statement

MARGIN = 10.0  # per cent of the error
UNIT = "% of error"
QUORUMS = range(3, COMMITTEE_SIZE + 1)

Kind = Literal["beats", "close", "at_least"]


class Errors:
    """Bootstrap draws of the error of each system on one test, and the cells that they came from."""

    def __init__(self, population: Population, test: str) -> None:
        self.population, self.test = population, test
        rows = len(population.study(mistakes, "init")[0][test].by_rule["best"])
        self.bootstrap = Bootstrap(population.runs, rows, Seed(population.seed).child("bootstrap"))
        self.draws: dict[str, FloatArray] = {}
        self.cells: list[Cell] = []
        for ensemble in TABLE_ENSEMBLES:
            runs = [run[test] for run in population.study(mistakes, ensemble)]
            for rule in runs[0].by_rule:
                self.add(f"{ensemble}/{rule}", [run.by_rule[rule] for run in runs])

    def add(self, method: str, wrong: list[BoolArray]) -> None:
        self.draws[method] = self.bootstrap.percent(np.array(wrong))
        self.note(method, "error", percent(np.array(wrong)))

    def note(self, method: str, metric: str, runs: FloatArray) -> None:
        self.cells.append(Cell.of("committees", f"{self.population.setup.dataset}/{self.test}", method, metric, runs))

    def reduction(self, a: str, b: str) -> FloatArray:
        """Per cent of B's error that A removes."""
        return 100 * (self.draws[b] - self.draws[a]) / self.floored(b)

    def floored(self, method: str) -> FloatArray:
        """The error, but at least one mistake in all runs, so that ratios stay finite."""
        return np.maximum(self.draws[method], 100 / (self.bootstrap.runs * self.bootstrap.rows))

    def contrast(self, a: str, b: str, kind: Kind = "beats") -> Contrast:
        ours = f"{self.draws[a][0]:.2f} v {self.draws[b][0]:.2f}"
        return Contrast(f"{a} v {b}", ours, self.reduction(a, b), self.bootstrap.runs, UNIT, MARGIN, kind)

    def between(self, label: str, first: FloatArray, second: FloatArray, kind: Kind = "beats") -> Contrast:
        """Two quantities that are already in per cent of an error."""
        return Contrast(
            label,
            f"{first[0]:.1f} v {second[0]:.1f}",
            first - second,
            self.bootstrap.runs,
            UNIT,
            MARGIN,
            kind,
        )


def claims(scope: Scope[CommitteeSetup]) -> Findings:
    findings = Findings(notes={"committee claims": committee_notes(scope.setups)})
    for setup in scope.setups:
        findings.add(_dataset_claims(Population(setup, scope.costly_runs, scope.seed, scope.runner)))
    return findings


def _dataset_claims(population: Population) -> Findings:
    easy, hard = (Errors(population, test) for test in TESTS)
    scoped = [(errors, statement) for errors in (easy, hard) for statement in _about_table1(errors)]
    on_hard = [*_about_figure2(hard), _rules_converge(hard), _final_pair(hard), _one_large_net(hard)]
    statements = []
    for errors, statement in [*scoped, *((hard, statement) for statement in on_hard)]:
        where = f"{population.setup.dataset}/{errors.test}"
        statements.append(replace(statement, id=f"{statement.id}/{where}", text=f"{statement.text} ({where})"))
    return Findings(easy.cells + hard.cells, statements)


def _about_table1(errors: Errors) -> list[Statement]:
    def in_each_ensemble(a: str, b: str, kind: Kind = "beats") -> list[Contrast]:
        return [
            replace(errors.contrast(f"{name}/{a}", f"{name}/{b}", kind), label=f"{name}: {a} v {b}")
            for name in TABLE_ENSEMBLES
        ]

    gain = {ensemble: errors.reduction(f"{ensemble}/probability", f"{ensemble}/best") for ensemble in TABLE_ENSEMBLES}
    reductions = (
        f"{rule} " + "/".join(f"{ERROR_REDUCTION[f'{name}/{rule}', errors.test].mean:g}" for name in TABLE_ENSEMBLES)
        for rule in ("average", "product", "vote")
    )
    in_table, no_figures = f"init/codes/subsets gain {', '.join(reductions)}.", "Stated without figures."
    return [
        Statement(
            "beats-best",
            "A committee beats its best member",
            in_table,
            in_each_ensemble("probability", "best"),
        ),
        Statement(
            "averages-are-close",
            "Output and probability averages are close",
            no_figures,
            in_each_ensemble("average", "probability", "close"),
        ),
        Statement(
            "weighting-adds-nothing",
            "Weighting adds nothing",
            no_figures,
            in_each_ensemble("average", "weighted", "at_least"),
        ),
        Statement(
            "average-beats-product",
            "The average beats the product",
            in_table,
            in_each_ensemble("probability", "product"),
        ),
        Statement("product-beats-vote", "The product beats the vote", in_table, in_each_ensemble("product", "vote")),
        Statement(
            "subsets-do-not-repay",
            "One net on all rows beats a committee on fifths of them",
            no_figures,
            [errors.contrast("init/best", "subsets/probability")],
        ),
        Statement(
            "weaker-members-gain-more",
            "Weaker members gain more",
            in_table,
            [errors.between("gain of subsets v init", gain["subsets"], gain["init"])],
        ),
    ]


def _about_figure2(errors: Errors) -> list[Statement]:
    population, whole = errors.population, POPULATION_SIZE
    members, early_gains = {}, []
    for ensemble in GROWING_ENSEMBLES:
        by_size = population.study(mistakes_by_size, ensemble, whole)
        for size in (1, 3, whole):
            errors.add(f"{ensemble}/first_{size}", [run[size - 1] for run in by_size])
        wrong = np.array([run["hard"].by_member for run in population.study(mistakes, ensemble, whole)])
        members[ensemble] = np.mean([errors.bootstrap.percent(wrong[:, member]) for member in range(whole)], axis=0)
        errors.note(f"{ensemble}/members", "error", percent(wrong).mean(axis=1))
        errors.note(f"{ensemble}/members", "error_correlation", np.array([error_correlation(run) for run in wrong]))
        early, full = (errors.reduction(f"{ensemble}/first_{size}", f"{ensemble}/first_1") for size in (3, whole))
        early_gains.append(errors.between(f"{ensemble}, 3 v 7 more", early, full - early))

    # log(committee's error) = log(members' mean error) + log(what combining leaves of it).
    accuracy = 100 * np.log1p(np.array(list(members.values())) * errors.bootstrap.rows / 100)
    combined = 100 * np.log1p(
        np.array([errors.draws[f"{name}/first_{whole}"] for name in members]) * errors.bootstrap.rows / 100
    )
    spreads = ((combined - accuracy).std(axis=0), accuracy.std(axis=0))

    def against_init(ensemble: str, *rivals: str) -> list[Contrast]:
        return [
            replace(errors.contrast(f"{ensemble}/first_{whole}", f"{rival}/first_{whole}"), label=f"v {rival}")
            for rival in rivals
        ]

    shown = "Figure 2, from one run."
    return [
        Statement(
            "codes-beat-init",
            "Varied codes beat varied initial weights",
            shown,
            against_init("codes", "init"),
        ),
        Statement(
            "features-beat-init",
            "Varied features beat varied initial weights",
            shown,
            against_init("features", "init", "init_non_distorting"),
        ),
        Statement(
            "independence-matters",
            "Independence matters as much as members' accuracy",
            "Inferred from Figure 2.",
            [errors.between("spread from combining v from members", *spreads, kind="at_least")],
        ),
        Statement("three-give-most", "Three members give most of the gain of ten", shown, early_gains),
    ]


def _rules_converge(errors: Errors) -> Statement:
    runs, contrasts = errors.population.study(rejections, "init"), []
    for quorum in QUORUMS:
        names = [f"init/{rule}_at_quorum_{quorum}" for rule in ("probability", "product", "vote")]
        for name, rule in zip(names, ("probability", "product", "vote"), strict=True):
            errors.add(name, [run.at_quorum[rule][quorum - 1] for run in runs])
        # The pair is fixed before resampling, so that the interval is that of an ordinary difference.
        lowest, *_, highest = sorted(names, key=lambda name: errors.draws[name][0])
        rejected = 100 * np.mean([run.curves["vote"][quorum - 1, 0] for run in runs])
        label = f"best v worst rule, {rejected:.0f}% rejected"
        contrasts.append(replace(errors.contrast(lowest, highest, "close"), label=label))
    return Statement(
        "rules-converge",
        "The rules converge at some rejection rate",
        "Figure 1, from one run.",
        contrasts,
        "any",
    )


def _final_pair(errors: Errors) -> Statement:
    runs = [run["hard"] for run in errors.population.study(mistakes, "pair")]
    errors.add("pair/average", [run.by_rule["average"] for run in runs])
    for member, scaling in enumerate(("distorting", "non_distorting")):
        errors.add(f"pair/{scaling}", [run.by_member[member] for run in runs])
    published = "{together}% v {distorting}% and {non_distorting}%, on 223,125 training digits.".format(
        **FINAL_PAIR_ERROR
    )
    contrasts = [errors.contrast("pair/average", f"pair/{scaling}") for scaling in ("distorting", "non_distorting")]
    return Statement("pair-beats-members", "The final two-net system beats both members", published, contrasts)


def _one_large_net(errors: Errors) -> Statement:
    errors.add(
        "one_large/best",
        [run["hard"].by_rule["best"] for run in errors.population.study(mistakes, "one_large")],
    )
    text, contrast = (
        "A committee beats one net with as many weights",
        errors.contrast("init/probability", "one_large/best"),
    )
    return Statement("beats-one-large-net", text, "The paper does not test this.", [contrast])
