"""The committee paper's claims, each as contrasts between the same runs' ensembles."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mlpbench.core.stats.intervals import Draws, observed
from mlpbench.core.stats.verdicts import Assertion, AtLeast, Beats, Contrast, Statement, Within
from mlpbench.papers.committees.cells import committee_notes
from mlpbench.papers.committees.digits import POPULATION_SIZE, Population
from mlpbench.papers.committees.protocol import GROWING_ENSEMBLES, TABLE_ENSEMBLES, CommitteeSetup
from mlpbench.papers.committees.published import ERROR_REDUCTION, FINAL_PAIR_ERROR
from mlpbench.papers.committees.scores import QUORUMS, REJECTING_RULES, Errors, hard_errors, table_errors
from mlpbench.papers.paper import Findings, RunPlan

# On the hard test, which is the paper's own measure.
PRIMARY = ("beats-best", "output-average-beats-product", "product-beats-vote", "codes-beat-init", "features-beat-init")

VARIED = {
    "init": "weights",
    "init_non_distorting": "weights, other images",
    "codes": "codes",
    "subsets": "rows",
    "features": "features",
}
NO_FIGURES = "Stated without figures."
IN_FIGURE_2 = "Figure 2, from one run."
WHOLE = f"first_{POPULATION_SIZE}"


def claims(plan: RunPlan[CommitteeSetup]) -> Findings:
    resampling = [
        f"Intervals on the hard test of {setup.dataset} resample the runs and the {setup.resampled}."
        for setup in plan.setups
    ]
    findings = Findings(notes={"committee claims": committee_notes(plan.setups) + resampling})
    for setup in plan.setups:
        population = Population(setup, plan.costly_runs, plan.seed, plan.runner)
        easy, hard = table_errors(population, "easy"), hard_errors(population)
        on_hard = [*_about_table1(hard, "hard"), *_about_figure2(hard), rules_converge(hard), *_about_two_systems(hard)]
        findings.statements += _about_table1(easy, "easy")
        findings.statements += [replace(one, is_primary=one.key in PRIMARY) for one in on_hard]
        findings.cells += easy.cells + hard.cells
    return findings


def _in_each_ensemble(
    errors: Errors, rule: str, rival: str, assertion: Callable[[float], Assertion] = Beats
) -> list[Contrast]:
    return [
        errors.contrast(
            f"{name}/{rule}", f"{name}/{rival}", assertion, f"{name}: {rule} v {rival}", f"varied {VARIED[name]}"
        )
        for name in TABLE_ENSEMBLES
    ]


def _about_table1(errors: Errors, test: str) -> list[Statement]:
    gains = [
        f"{rule} " + "/".join(f"{ERROR_REDUCTION[f'{name}/{rule}', test].mean:g}" for name in TABLE_ENSEMBLES)
        for rule in ("average", "product", "vote")
    ]
    in_table = f"Ensembles A/B/C gain {', '.join(gains)}."

    def rule_beats(key: str, text: str, rule: str, rival: str) -> Statement:
        return Statement(key, errors.data, text, in_table, _in_each_ensemble(errors, rule, rival))

    def gain(ensemble: str) -> Draws:
        return errors.reduction(f"{ensemble}/probability", f"{ensemble}/best")

    close = _in_each_ensemble(errors, "average", "probability", Within.around_zero)
    all_rows = errors.contrast("init/best", "subsets/probability")
    weaker = [
        errors.between(f"gain of {name} v init", f"{VARIED[name]} v weights", gain(name), gain("init"))
        for name in ("subsets", "codes")
    ]
    return [
        rule_beats("beats-best", "A committee beats its best member", "probability", "best"),
        rule_beats("output-average-beats-product", "The output average beats the product", "average", "product"),
        rule_beats("average-beats-product", "The probability average beats the product", "probability", "product"),
        rule_beats("product-beats-vote", "The product beats the vote", "product", "vote"),
        rule_beats("output-average-beats-vote", "The output average beats the vote", "average", "vote"),
        Statement("averages-are-close", errors.data, "Output and probability averages are close", NO_FIGURES, close),
        weighting_adds_nothing(errors),
        Statement(
            "subsets-do-not-repay",
            errors.data,
            "One net on all rows beats five on fifths of them",
            NO_FIGURES,
            [all_rows],
        ),
        Statement("weaker-members-gain-more", errors.data, "Weaker members gain more", in_table, weaker),
        _product_suffers_more(errors, "average", "output"),
        _product_suffers_more(errors, "probability", "probability"),
    ]


def weighting_adds_nothing(errors: Errors) -> Statement:
    contrasts = _in_each_ensemble(errors, "average", "weighted", AtLeast)
    return Statement("weighting-adds-nothing", errors.data, "Weighting adds nothing", NO_FIGURES, contrasts)


def _product_suffers_more(errors: Errors, rule: str, kind: str) -> Statement:
    """Members that differ only in their initial weights are the most dependent, so the average should lead most."""
    lead = {name: errors.reduction(f"{name}/{rule}", f"{name}/product") for name in TABLE_ENSEMBLES}
    contrasts = [
        errors.between(f"lead of {rule} in init v {name}", f"weights v {VARIED[name]}", lead["init"], lead[name])
        for name in ("codes", "subsets")
    ]
    text = f"Dependence hurts the product more than the {kind} average"
    return Statement(f"product-suffers-more-than-{rule}", errors.data, text, "Offered as an explanation.", contrasts)


def _about_figure2(errors: Errors) -> list[Statement]:
    def against(ensemble: str, *rivals: str) -> list[Contrast]:
        return [
            errors.contrast(f"{ensemble}/{WHOLE}", f"{rival}/{WHOLE}", label=f"v {rival}", words=f"v {VARIED[rival]}")
            for rival in rivals
        ]

    def early_gain(ensemble: str) -> Draws:
        return errors.reduction(f"{ensemble}/first_3", f"{ensemble}/first_1")

    def late_gain(ensemble: str) -> Draws:
        return errors.reduction(f"{ensemble}/{WHOLE}", f"{ensemble}/first_1") - early_gain(ensemble)

    def stated(key: str, text: str, contrasts: list[Contrast]) -> Statement:
        return Statement(key, errors.data, text, IN_FIGURE_2, contrasts)

    early = [
        errors.between(f"{name}, 3 v 7 more", f"varied {VARIED[name]}", early_gain(name), late_gain(name))
        for name in GROWING_ENSEMBLES
    ]
    late = [
        errors.between(f"late gain of {name} v init", f"{VARIED[name]} v weights", late_gain(name), late_gain("init"))
        for name in ("codes", "features")
    ]
    features = against("features", "init", "init_non_distorting")
    return [
        stated("codes-beat-init", "Varied codes beat varied initial weights", against("codes", "init")),
        stated(
            "codes-beat-non-distorting",
            "Varied codes beat varied weights on non-distorted images",
            against("codes", "init_non_distorting"),
        ),
        stated("features-beat-init", "Varied features beat varied initial weights", features),
        independence_matters(errors),
        stated("three-give-most", "Three members give most of the gain of ten", early),
        stated("correlated-saturate-sooner", "The useful size is smaller when members are correlated", late),
    ]


def independence_matters(errors: Errors) -> Statement:
    """log(committee's error) = log(members' mean error) + log(what combining leaves). Which part varies more?"""

    def log_errors(system: str) -> Draws:
        percents = np.array([errors.draws[f"{ensemble}/{system}"] for ensemble in GROWING_ENSEMBLES])
        return np.asarray(100 * np.log1p(percents * errors.bootstrap.rows / 100))

    from_members = log_errors("members")
    from_combining = log_errors(WHOLE) - from_members
    label = "spread from combining v from members"
    contrast = errors.between(label, "", from_combining.std(axis=0), from_members.std(axis=0), AtLeast)
    text = "Independence matters as much as members' accuracy"
    return Statement("independence-matters", errors.data, text, "Inferred from Figure 2.", [contrast])


def rules_converge(errors: Errors) -> Statement:
    contrasts = []
    for quorum in QUORUMS:
        systems = [f"init/{rule}_at_quorum_{quorum}" for rule in REJECTING_RULES]
        # The pair is fixed before resampling, so that the interval is that of an ordinary difference.
        best, *_, worst = sorted(systems, key=lambda system: observed(errors.draws[system]))
        words = f"{errors.rejected[quorum]:.0f}% rejected"
        contrasts.append(errors.contrast(best, worst, Within.around_zero, f"best v worst rule, {words}", words))
    text = "The rules converge at some rejection rate"
    return Statement("rules-converge", errors.data, text, "Figure 1, from one run.", contrasts, needs="any")


def _about_two_systems(errors: Errors) -> list[Statement]:
    published = "{together}% v {distorting}% and {non_distorting}%, on 223,125 digits.".format(**FINAL_PAIR_ERROR)
    members = [
        errors.contrast("pair/average", f"pair/{scaling}", words=f"v {scaling.replace('_', '-')}")
        for scaling in ("distorting", "non_distorting")
    ]
    large = errors.contrast("init/probability", "one_large/best")
    return [
        Statement("pair-beats-members", errors.data, "The final two-net system beats both members", published, members),
        Statement(
            "beats-one-large-net",
            errors.data,
            "A committee beats one net with as many weights",
            "The paper does not test this.",
            [large],
        ),
    ]
