"""A paper's statements under each protocol to the claims of a record."""

from collections.abc import Mapping, Sequence

from mlpbench.records.record import Claim, Evidence, Test
from mlpbench.stats.verdicts import Contrast, Statement, holm, overall


def judge_claims(paper: str, by_protocol: Mapping[str, Sequence[Statement]], leading_protocol: str) -> list[Claim]:
    tests: dict[Contrast, Test] = {}
    by_id: dict[str, dict[str, Statement]] = {}
    for protocol, statements in by_protocol.items():
        tests |= holm([contrast for statement in statements for contrast in statement.contrasts], protocol)
        for statement in statements:
            by_id.setdefault(statement.id, {})[protocol] = statement
    claims = []
    for versions in by_id.values():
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
        )
        verdict = verdicts.get(leading_protocol, "inconclusive")
        claims.append(Claim(id=first.id, paper=paper, text=first.text, verdict=verdict, evidence=evidence))
    return claims
