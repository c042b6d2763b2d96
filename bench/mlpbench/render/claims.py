"""Claims with their verdicts and evidence."""

from mlpbench.records.record import Claim, Record
from mlpbench.render.cells import distinct, find, span, without_repeats
from mlpbench.render.table import TextTable

PAPERS = {"smoothing": "Target smoothing", "committees": "Committees"}
PROTOCOLS = ("paper", "plain")


def claims_tables(record: Record) -> list[TextTable]:
    papers = distinct(claim.paper for claim in record.claims)
    evidence = [evidence_table(record, paper, protocol) for paper in papers for protocol in PROTOCOLS]
    return [*evidence, *(verdict_table(record, paper) for paper in papers)]


def verdict_table(record: Record, paper: str) -> TextTable:
    claims = [claim for claim in record.claims if claim.paper == paper]
    rows = [
        [
            *_subject(claim),
            *(claim.evidence.verdicts.get(name, "waits") for name in PROTOCOLS),
            "!" * claim.evidence.protocols_disagree,
        ]
        for claim in _by_statement(claims)
    ]
    waits = distinct(command for claim in claims for command in claim.evidence.waits_for)
    notes = ["! marks a claim on which the two protocols disagree."]
    notes += [f"waits: the claim needs a finished full sweep. Run {'; '.join(waits)}."] if waits else []
    notes += record.notes.get("committee claims" if paper == "committees" else "claims sweeps", [])
    runs = len(find(record.cells, paper=paper)[0].runs)
    return TextTable(
        f"{PAPERS[paper]}: verdicts ({runs} runs)",
        ["claim", "data", *PROTOCOLS, ""],
        without_repeats(rows, 1),
        notes,
    )


def evidence_table(record: Record, paper: str, protocol: str) -> TextTable:
    rows = []
    published: dict[str, dict[str, str]] = {}
    for claim in _by_statement([claim for claim in record.claims if claim.paper == paper]):
        key, _, data = claim.id.partition("/")
        tests = [test for test in claim.evidence.tests if test.protocol == protocol]
        if tests and key not in published:
            rows.append([f"{key}:", "", "", "", ""])
        for test in tests:
            published.setdefault(key, {})[data] = claim.evidence.published
            digits = 1 if paper == "committees" else 2
            # A claim's own name says what a lone contrast compares.
            label = f"{data} {test.label}" if len(tests) > 1 else data
            rows.append(
                [
                    f". {label}",
                    test.ours,
                    f"{test.estimate:+.{digits}f}",
                    span(test.interval, digits),
                    test.verdict,
                ]
            )
    notes = [
        "Intervals: 95%, from a paired bootstrap over runs and test rows, with Holm's correction within this table.",
        "Effects are in per cent of the error, with a margin of equivalence of 10."
        if paper == "committees"
        else "Effects are in accuracy points (epochs: a ratio), with a margin of equivalence of 1 (Ripley: 0.5).",
    ]
    if protocol == PROTOCOLS[0]:
        notes += [f"Published, {key}: {_published(by_data)}" for key, by_data in published.items()]
    headers = ["claim and contrast", "ours", "effect", "interval", "verdict"]
    return TextTable(f"{PAPERS[paper]}: evidence under the {protocol} protocol", headers, rows, notes)


def _published(by_data: dict[str, str]) -> str:
    if len(set(by_data.values())) == 1:
        return next(iter(by_data.values()))
    return " ".join(f"{data}: {text}" for data, text in by_data.items() if not data.endswith("/mixture"))


def _subject(claim: Claim) -> tuple[str, str]:
    return claim.text.rpartition(" (")[0] or claim.text, claim.id.partition("/")[2]


def _by_statement(claims: list[Claim]) -> list[Claim]:
    keys = distinct(claim.id.partition("/")[0] for claim in claims)
    return sorted(claims, key=lambda claim: keys.index(claim.id.partition("/")[0]))
