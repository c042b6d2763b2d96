"""What a claim asserts about an effect, the verdict that an estimate gives it, and the claims of a record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, Protocol

from mlpbench.core.records.record import ALPHA, Asserted, Claim, ClaimVerdict, Evidence, Test
from mlpbench.core.stats.intervals import Estimate, holm

WORST_TO_BEST: tuple[ClaimVerdict, ...] = ("reversed", "not supported", "inconclusive", "holds")

# Raise it when a correction moves intervals or verdicts: `check` then judges an old record by its runs alone.
REVISION = 2


class Testable(Protocol):
    def p_against(self, null: float) -> float:
        """Two-sided."""


@dataclass(frozen=True)
class Beats:
    """The effect is above 0. One that lies within the margin is too small to matter."""

    name: ClassVar[Asserted] = "beats"
    margin: float

    def p(self, effect: Testable) -> float:
        return effect.p_against(0)

    def verdict(self, effect: Estimate, p: float) -> ClaimVerdict:
        if p < ALPHA:
            return "holds" if effect.value > 0 else "reversed"
        low, high = effect.interval
        return "not supported" if -self.margin <= low and high <= self.margin else "inconclusive"


@dataclass(frozen=True)
class AtLeast:
    """The effect is no worse than minus the margin."""

    name: ClassVar[Asserted] = "at least"
    margin: float

    def p(self, effect: Testable) -> float:
        return effect.p_against(-self.margin)

    def verdict(self, effect: Estimate, p: float) -> ClaimVerdict:
        if p >= ALPHA:
            return "inconclusive"
        return "holds" if effect.value > -self.margin else "reversed"


@dataclass(frozen=True)
class Within:
    """The effect lies in a range: two one-sided tests, at 2.5% each so that they agree with the 95% interval."""

    name: ClassVar[Asserted] = "within"
    low: float
    high: float

    @classmethod
    def around_zero(cls, margin: float) -> "Within":
        return cls(-margin, margin)

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2

    def p(self, effect: Testable) -> float:
        return max(effect.p_against(self.low), effect.p_against(self.high))

    def verdict(self, effect: Estimate, p: float) -> ClaimVerdict:
        if p >= ALPHA:
            return "inconclusive"
        return "holds" if self.low < effect.value < self.high else "not supported"


Assertion = Beats | AtLeast | Within


@dataclass(frozen=True, eq=False)
class Contrast:
    """One comparison. Its effect is the first side's advantage."""

    label: str  # for programs; it never changes
    words: str  # what tells it from its claim's other contrasts, for people
    ours: str
    effect: Estimate
    unit: str
    assertion: Assertion


@dataclass(frozen=True, eq=False)
class Statement:
    """A claim on one set of test rows, under one protocol."""

    key: str
    data: str
    text: str
    published: str
    contrasts: list[Contrast] = field(default_factory=list)
    needs: Literal["all", "any"] = "all"
    is_primary: bool = False
    waits_for: str | None = None

    @property
    def id(self) -> str:
        return f"{self.key}/{self.data}"


def overall(verdicts: Sequence[ClaimVerdict], needs: Literal["all", "any"]) -> ClaimVerdict:
    """The worst verdict where every contrast must hold, the best where one will do."""
    pick = min if needs == "all" else max
    return pick(verdicts, key=WORST_TO_BEST.index)


def judge_claims(paper: str, by_protocol: Mapping[str, Sequence[Statement]], leading_protocol: str) -> list[Claim]:
    tests: dict[Contrast, Test] = {}
    by_id: dict[str, dict[str, Statement]] = {}
    for protocol, statements in by_protocol.items():
        tests |= _tests(statements, protocol)
        for statement in statements:
            by_id.setdefault(statement.id, {})[protocol] = statement
    return [_claim(paper, versions, tests, leading_protocol) for versions in by_id.values()]


def _tests(statements: Sequence[Statement], protocol: str) -> dict[Contrast, Test]:
    """The primary contrasts are one family for Holm's correction. The others are exploratory, and uncorrected."""
    p = {contrast: contrast.assertion.p(contrast.effect) for one in statements for contrast in one.contrasts}
    primary = [contrast for one in statements if one.is_primary for contrast in one.contrasts]
    adjusted = dict(zip(primary, holm([p[contrast] for contrast in primary]), strict=True))
    return {
        contrast: Test(
            protocol=protocol,
            label=contrast.label,
            words=contrast.words,
            ours=contrast.ours,
            estimate=contrast.effect.value,
            interval=contrast.effect.interval,
            unit=contrast.unit,
            margin=contrast.assertion.margin,
            asserts=contrast.assertion.name,
            p=p[contrast],
            p_holm=adjusted.get(contrast),
            verdict=contrast.assertion.verdict(contrast.effect, adjusted.get(contrast, p[contrast])),
        )
        for contrast in p
    }


def _claim(paper: str, versions: dict[str, Statement], tests: dict[Contrast, Test], leading_protocol: str) -> Claim:
    first = next(iter(versions.values()))
    verdicts = {
        protocol: overall([tests[contrast].verdict for contrast in statement.contrasts], statement.needs)
        for protocol, statement in versions.items()
        if statement.contrasts
    }
    evidence = Evidence(
        published=first.published,
        tests=[tests[contrast] for statement in versions.values() for contrast in statement.contrasts],
        verdicts=verdicts,
        protocols_disagree=len(set(verdicts.values())) > 1,
        waits_for=[statement.waits_for for statement in versions.values() if statement.waits_for],
        revision=REVISION,
    )
    return Claim(
        id=first.id,
        paper=paper,
        text=f"{first.text} ({first.data})",
        statement=first.text,
        data=first.data,
        role="primary" if first.is_primary else "exploratory",
        verdict=verdicts.get(leading_protocol, "inconclusive"),
        evidence=evidence,
    )
