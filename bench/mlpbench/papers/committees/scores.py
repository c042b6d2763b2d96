"""A trained committee's mistakes: by rule, by size and under rejection, and as bootstrap draws for the claims."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlpbench.core.arrays import BoolArray, FloatArray, IntArray
from mlpbench.core.records.record import Cell
from mlpbench.core.seeds import Seed
from mlpbench.core.stats.intervals import Bootstrap, Draws, observed, percent
from mlpbench.core.stats.verdicts import Assertion, Beats, Contrast
from mlpbench.methods.ensembles import rules
from mlpbench.methods.ensembles.members import Member, answers_by_size, by_validation_error, error_correlation, weigh
from mlpbench.methods.ensembles.rules import below_quorum, least_sure, rejection_curve
from mlpbench.papers.committees.digits import COMMITTEE_SIZE, POPULATION_SIZE, DigitCommittee, Population, hard_writers
from mlpbench.papers.committees.protocol import GROWING_ENSEMBLES, TABLE_ENSEMBLES, TESTS, TieRule

THRESHOLD_RULES = ("average", "weighted", "probability", "product")

# In per cent of the error: the smallest gain in the paper's Table 1.
MARGIN = 3.0
UNIT = "% of error"

QUORUMS = range(3, COMMITTEE_SIZE + 1)
REJECTING_RULES = ("probability", "product", "vote")


@dataclass(frozen=True, eq=False)
class Mistakes:
    """True where a test row is answered wrongly."""

    by_rule: dict[str, BoolArray]
    by_member: BoolArray  # [member, row]
    tied_votes: float  # per cent of the rows


def mistakes(committee: DigitCommittee) -> dict[str, Mistakes]:
    """By test. Nets trained on all main digits have seen the easy test, so they get none."""
    result = {}
    weighed, best_first = _on_validation(committee)
    for test in ("hard",) if committee.recipes[0].rows == "all" else TESTS:
        labels, logits = committee.run.labels(test), committee.logits(test)
        answers = all_answers(committee.members, logits, weighed)
        by_rule, by_member = dict(zip(rules.RULES, answers, strict=False)), answers[len(rules.RULES) :]
        if committee.own_rules:  # they see every row, for nothing says what they do where the members agree
            opinions = replace(
                weighed, similarities=np.stack(list(map(Member.similarity_from, committee.members, logits)))
            )
            by_rule |= {rule.name: opinions.decide(rule) for rule in committee.own_rules}
        wrong = {rule: its_answers != labels for rule, its_answers in by_rule.items()}
        wrong["vote"] = vote_mistakes(by_member[best_first], by_rule["vote"], labels, committee.vote_ties)
        result[test] = Mistakes(wrong, by_member != labels, float(percent(plurality(by_member)[1])))
    return result


def all_answers(members: Sequence[Member], logits: Sequence[FloatArray], weighed: rules.MemberOutputs) -> IntArray:
    """[each rule and then each member, row].

    On most rows every member spells the same class. Every rule then chooses it, unless a weight is negative.
    """
    pairs = list(zip(members, logits, strict=True))
    is_agreed = np.all([member.code.is_spelt_by(sums) for member, sums in pairs], axis=0)  # [class, row]
    rows = np.flatnonzero(~is_agreed.any(axis=0) | (weighed.weights.min() < 0))
    disputed = replace(weighed, similarities=np.stack([member.similarity_from(sums[rows]) for member, sums in pairs]))
    answers = np.tile(is_agreed.argmax(axis=0), (len(rules.RULES) + len(members), 1))
    answers[:, rows] = [*map(disputed.decide, rules.RULES.values()), *disputed.p.argmax(axis=-1)]
    return answers


def mistakes_by_size(committee: DigitCommittee) -> dict[str, dict[int, BoolArray]]:
    """By rule and size, on the hard test: the probability average and a user's rules, of the best nets."""
    validation = committee.similarities("validation"), committee.run.labels("validation")
    similarities, labels = committee.similarities("hard"), committee.run.labels("hard")
    return {
        rule.name: {
            size: answers != labels for size, answers in answers_by_size(similarities, validation, rule).items()
        }
        for rule in (rules.CONTROL_RULE, *committee.own_rules)
    }


@dataclass(frozen=True, eq=False)
class Rejections:
    """On the hard test. An error is an accepted wrong answer."""

    curves: dict[str, FloatArray]  # by rule: [point, (rejection, error)], as shares of all rows
    at_quorum: dict[str, BoolArray]  # by rule: [quorum - 1, row], each rejecting as many rows as that vote


def rejections(committee: DigitCommittee) -> Rejections:
    weighed, best_first = _on_validation(committee)
    opinions = replace(weighed, similarities=committee.similarities("hard"))
    labels = committee.run.labels("hard")
    voted = opinions.decide(rules.RULES["vote"])
    outvoted = np.array([below_quorum(opinions.p, voted, quorum) for quorum in range(1, len(committee.members) + 1)])
    answers = opinions.p.argmax(axis=-1)[best_first]
    at_quorum = {"vote": vote_mistakes(answers, voted, labels, committee.vote_ties) & ~outvoted}
    curves = {"vote": np.column_stack([outvoted.mean(axis=1), at_quorum["vote"].mean(axis=1)])}
    for rule in THRESHOLD_RULES:
        support = rules.RULES[rule].support(opinions)
        at_quorum[rule] = (support.argmax(axis=-1) != labels) & ~least_sure(support, outvoted.sum(axis=1))
        curves[rule] = rejection_curve(support, labels)
    curves |= {own.name: rejection_curve(own.probabilities(opinions), labels) for own in committee.own_rules}
    return Rejections(curves, at_quorum)


def _on_validation(committee: DigitCommittee) -> tuple[rules.MemberOutputs, IntArray]:
    """Also the members' numbers, best first."""
    codes = [member.code for member in committee.members]
    similarities, labels = committee.similarities("validation"), committee.run.labels("validation")
    return weigh(codes, similarities, labels), by_validation_error(similarities, labels)


def plurality(answers: IntArray) -> tuple[IntArray, BoolArray]:
    """From labels [member, row], best member first: each row's winner by the rank rule, and whether it was tied."""
    support = (answers[:, None] == answers).sum(axis=0)  # [member, row]: the votes for that member's label
    most = support.max(axis=0)
    winners = np.take_along_axis(answers, support.argmax(axis=0)[None], axis=0)[0]
    return winners, np.asarray((support == most).sum(axis=0) > most)


def vote_mistakes(answers: IntArray, by_probability: IntArray, labels: IntArray, ties: TieRule) -> BoolArray:
    """`answers` are as `plurality` takes them, and `by_probability` is the vote's answer under that tie rule."""
    winners, is_tied = plurality(answers)
    by_tie_rule = {
        "rank": winners != labels,
        "probability": by_probability != labels,
        "rejected": (winners != labels) & ~is_tied,
        "wrong": (winners != labels) | is_tied,
    }
    return np.asarray(by_tie_rule[ties])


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
