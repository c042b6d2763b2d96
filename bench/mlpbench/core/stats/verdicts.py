"""What a claim asserts about an effect, and the verdict that an estimate gives it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, Protocol

from mlpbench.core.records.record import ALPHA, Asserted, ClaimVerdict
from mlpbench.core.stats.intervals import Estimate

WORST_TO_BEST: tuple[ClaimVerdict, ...] = ("reversed", "not supported", "inconclusive", "holds")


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
