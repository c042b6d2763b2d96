"""A paper's statements under each protocol to the claims of a record."""

from collections.abc import Mapping, Sequence

from mlpbench.core.records.record import Claim, Evidence, Test
from mlpbench.core.stats.intervals import holm
from mlpbench.core.stats.verdicts import Contrast, Statement, overall

# Raise it when a correction moves intervals or verdicts: `check` then judges an old record by its runs alone.
REVISION = 2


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
