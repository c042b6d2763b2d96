"""Verdicts as people read them. A record has four words; the interval and the margin often say more."""

from collections import Counter
from collections.abc import Iterable

from mlpbench.core.records.record import Claim, Test
from mlpbench.core.stats.verdicts import WORST_TO_BEST
from mlpbench.core.wording import listed

# From worst to best for the claim, each with its meaning where that is not plain.
_MEANINGS = {
    "reversed": "",
    "reversed, but small": "a loss, but under the margin",
    "seems reversed": "the interval lies below 0, but the corrected p does not pass",
    "ruled out": "the effect lies outside the claimed range",
    "not supported": "the effect is shown to be under the margin, or outside the claimed range",
    "little or no gain": "a gain of the margin is ruled out",
    "inconclusive": "the interval is too wide to say",
    "seems real, but small": "the interval lies between 0 and the margin, but the corrected p does not pass",
    "seems real": "the interval lies above 0, but the corrected p does not pass",
    "real, but small": "real, but under the margin",
    "holds": "",
}


def verdict_of(test: Test) -> str:
    """A record that does not say what its test asserts keeps its own word."""
    if test.asserts == "within" and test.verdict == "not supported":
        return "ruled out"
    if test.asserts != "beats":
        return test.verdict
    low, high = test.interval
    is_small = -test.margin <= low and high <= test.margin
    if test.verdict == "holds":
        return "real, but small" if is_small else "holds"
    if test.verdict == "reversed":
        return "reversed, but small" if is_small else "reversed"
    if low > 0:
        return "seems real, but small" if is_small else "seems real"
    if high < 0:
        return "seems reversed"
    return "little or no gain" if high <= test.margin else "inconclusive"


def verdict_under(claim: Claim, protocol: str) -> str:
    """The worst of the comparisons that count: where one will do, those that fared worse than the claim do not."""
    if protocol not in claim.evidence.verdicts:
        return "waits"
    counting = WORST_TO_BEST[WORST_TO_BEST.index(claim.evidence.verdicts[protocol]) :]
    tests = [test for test in claim.evidence.tests if test.protocol == protocol and test.verdict in counting]
    return min(map(verdict_of, tests), key=list(_MEANINGS).index)


def glossary(rows: Iterable[Iterable[str]]) -> list[str]:
    """A note on the verdicts that stand in a table's rows, if any needs one."""
    used = {cell for row in rows for cell in row}
    meanings = [f"“{word}”: {meaning}" for word, meaning in reversed(_MEANINGS.items()) if meaning and word in used]
    return [f"Verdicts. {'; '.join(meanings)}."] if meanings else []


def tally(tests: Iterable[Test]) -> str:
    counts = Counter(map(verdict_of, tests))
    return listed(f"“{word}” for {counts[word]}" for word in reversed(_MEANINGS) if word in counts)
