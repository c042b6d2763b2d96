"""From bootstrap draws to verdicts on claims."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from mlpbench.arrays import FloatArray
from mlpbench.records.record import ClaimVerdict, Interval, Test
from mlpbench.stats.intervals import ALPHA, t_interval


@dataclass(frozen=True, eq=False)
class Contrast:
    """A's advantage over B. `close` asks whether it lies within `margin` of `centre`."""

    label: str
    ours: str
    draws: FloatArray
    runs: int
    unit: str
    margin: float
    kind: Literal["beats", "close", "at_least"] = "beats"
    centre: float = 0.0

    def interval(self, alpha: float) -> Interval:
        return t_interval(float(self.draws[0]), float(self.draws[1:].std(ddof=1)), self.runs - 1, alpha)

    def verdict(self, alpha: float) -> ClaimVerdict:
        low, high = (end - self.centre for end in self.interval(alpha))
        within = -self.margin <= low and high <= self.margin
        if self.kind == "close":
            return (
                "holds" if within else "not supported" if low > self.margin or high < -self.margin else "inconclusive"
            )
        if self.kind == "at_least":
            return "holds" if low >= -self.margin else "reversed" if high < -self.margin else "inconclusive"
        return "holds" if low > 0 else "reversed" if high < 0 else "not supported" if within else "inconclusive"

    def rejects_its_null(self, alpha: float) -> bool:
        verdict = self.verdict(alpha)
        return verdict != "inconclusive" and (self.kind, verdict) != ("beats", "not supported")


@dataclass(frozen=True, eq=False)
class Statement:
    """A claim with its contrasts under one protocol."""

    id: str
    text: str
    published: str
    contrasts: list[Contrast] = field(default_factory=list)
    needs: Literal["all", "any"] = "all"
    waits_for: str | None = None


def holm(contrasts: Sequence[Contrast], protocol: str) -> dict[Contrast, Test]:
    """Holm's steps: judge all at α/m, set aside those that reject their null, and repeat with fewer."""
    open_ = list(contrasts)
    levels: dict[Contrast, float] = {}
    while open_:
        alpha = ALPHA / len(open_)
        settled = [contrast for contrast in open_ if contrast.rejects_its_null(alpha)] or open_
        levels |= dict.fromkeys(settled, alpha)
        open_ = [contrast for contrast in open_ if contrast not in levels]
    return {
        contrast: Test(
            protocol=protocol,
            label=contrast.label,
            ours=contrast.ours,
            estimate=float(contrast.draws[0]),
            interval=contrast.interval(alpha),
            unit=contrast.unit,
            margin=contrast.margin,
            verdict=contrast.verdict(alpha),
        )
        for contrast, alpha in levels.items()
    }


def overall(verdicts: Sequence[ClaimVerdict], needs: Literal["all", "any"]) -> ClaimVerdict:
    """The worst verdict where every contrast must hold, the best where one will do."""
    scale: list[ClaimVerdict] = ["reversed", "not supported", "inconclusive", "holds"]
    return (min if needs == "all" else max)(verdicts, key=scale.index)
