"""A claim's test where the dataset is the unit of evidence. Student's t decides, and Wilcoxon's test stands by it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mlpbench.benchmark.statistics.ranks import TIE_DIGITS, wilcoxon_p
from mlpbench.core.records.record import Claim, Evidence, Test
from mlpbench.core.stats.intervals import Estimate, holm
from mlpbench.core.stats.verdicts import REVISION, Assertion

ALL_SETS = "all sets"


class Effect(NamedTuple):
    """On one dataset. Above 0 is in the claim's favour."""

    value: float
    weight: float = 1.0


@dataclass(frozen=True)
class SignedRanks:
    """The effects as Wilcoxon's test sees them, which knows no weights."""

    values: Sequence[float]

    def p_against(self, null: float) -> float:
        return wilcoxon_p((np.array(self.values) - null).round(TIE_DIGITS))


@dataclass(frozen=True, eq=False)
class AcrossDatasets:
    """An assertion about the effects on two datasets or more."""

    label: str
    effects: Sequence[Effect]
    assertion: Assertion
    unit: str

    @cached_property
    def values(self) -> list[float]:
        return [effect.value for effect in self.effects]

    @cached_property
    def estimate(self) -> Estimate:
        return Estimate.of_weighted_mean(self.values, [effect.weight for effect in self.effects])

    @cached_property
    def p(self) -> float:
        return self.assertion.p(self.estimate)

    @cached_property
    def p_wilcoxon(self) -> float:
        return self.assertion.p(SignedRanks(self.values))

    def test(self, p_holm: float | None = None, p_wilcoxon_holm: float | None = None) -> Test:
        values = np.round(self.values, TIE_DIGITS)
        return Test(
            protocol="plain",
            label=self.label,
            ours=f"{len(values)} datasets",
            estimate=self.estimate.value,
            interval=self.estimate.interval,
            unit=self.unit,
            margin=self.assertion.margin,
            asserts=self.assertion.name,
            p=self.p,
            p_holm=p_holm,
            p_wilcoxon=self.p_wilcoxon,
            p_wilcoxon_holm=p_wilcoxon_holm,
            wins=int((values > 0).sum()),
            ties=int((values == 0).sum()),
            losses=int((values < 0).sum()),
            verdict=self.assertion.verdict(self.estimate, self.p if p_holm is None else p_holm),
        )


def corrected_tests(family: Mapping[str, AcrossDatasets]) -> dict[str, Test]:
    """With Holm's correction over the family, for each of the two tests."""
    by_t = holm([one.p for one in family.values()])
    by_ranks = holm([one.p_wilcoxon for one in family.values()])
    return {key: family[key].test(*adjusted) for key, *adjusted in zip(family, by_t, by_ranks, strict=True)}


def claim_across(key: str, paper: str, text: str, published: str, tests: list[Test]) -> Claim:
    """A claim on the UCI sets, which its first test decides. One dataset gives no test."""
    verdict = tests[0].verdict if tests else "inconclusive"
    return Claim(
        id=f"{key}/uci",
        paper=paper,
        text=text,
        statement=text,
        data="uci",
        role="primary",
        verdict=verdict,
        evidence=Evidence(published=published, tests=tests, verdicts={"plain": verdict}, revision=REVISION),
    )
