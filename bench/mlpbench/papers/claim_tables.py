"""Claims with their verdicts and evidence. A record has four words for a verdict; the interval often says more."""

from collections import Counter
from collections.abc import Iterable

from mlpbench.core.records.record import Claim, Record, Test
from mlpbench.core.stats.verdicts import WORST_TO_BEST
from mlpbench.core.wording import counted, listed
from mlpbench.papers.names import PAPERS, PROTOCOLS, dataset_name, method_name, parameter_name
from mlpbench.report.cells import distinct, find, p_value, signed, span, spread, without_repeats
from mlpbench.report.table import TextTable

_UNITS = {
    "smoothing": "Effects are in accuracy points (for epochs, a ratio). The margin is 1 point, and 0.5 on Ripley.",
    "committees": "Effects are in per cent of the error. The margin is {margin:g}.",
}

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


def claims_tables(record: Record) -> list[TextTable]:
    """The primary claims with their evidence, and then the verdicts on the others."""
    return [*primary_tables(record), *(verdict_table(record, paper) for paper in _papers(record))]


def claims_details(record: Record) -> list[TextTable]:
    tables = [evidence_table(record, paper, protocol) for paper in _papers(record) for protocol in PROTOCOLS]
    return tables + ([sensitivity_table(record)] if find(record.cells, metric="change") else [])


def primary_tables(record: Record) -> list[TextTable]:
    papers = distinct(claim.paper for claim in record.claims if claim.role == "primary")
    return [primary_table(record, paper) for paper in papers]


def primary_table(record: Record, paper: str) -> TextTable:
    protocol = record.settings.get("protocol", "paper")
    (other,) = set(PROTOCOLS) - {protocol}
    claims = [claim for claim in _claims(record, paper) if claim.role == "primary"]
    rows = []
    for statement, group in _by_statement(claims).items():
        rows.append([statement])
        for claim in group:
            elsewhere = {test.label: verdict_of(test) for test in _tests(claim, other)}
            rows += [
                [
                    _subject(claim, test),
                    verdict_of(test),
                    *_effect(test),
                    p_value(test.p_holm),
                    elsewhere.get(test.label, "waits"),
                ]
                for test in _tests(claim, protocol)
            ]
            if not _tests(claim, protocol):
                rows.append([dataset_name(claim.data), "waits", "", "", "", verdict_under(claim, other)])
    notes = [
        _units(claims),
        "Intervals are plain 95% ones. A verdict follows p, which has Holm's correction within this table. These "
        "claims were made the primary ones after results had been seen.",
        *glossary(rows),
    ]
    headers = ["", "verdict", "effect", "95% interval", "p", PROTOCOLS[other]]
    title = f"{PAPERS[paper]}: the primary claims ({_runs(record, paper)}, {PROTOCOLS[protocol]})"
    return TextTable(title, headers, rows, notes, _tally(paper, claims, protocol))


def verdict_table(record: Record, paper: str) -> TextTable:
    """The exploratory claims, or all of them in a record that names no primary ones."""
    claims = _claims(record, paper)
    others = [claim for claim in claims if claim.role != "primary"]
    rows = [
        [statement, dataset_name(claim.data), *(verdict_under(claim, name) for name in PROTOCOLS)]
        for statement, group in _by_statement(others).items()
        for claim in group
    ]
    notes = ["A claim of several comparisons takes their worst verdict.", *glossary(rows)]
    if others[0].role:
        notes.append("These verdicts are not corrected for their number, so expect a few to be wrong.")
    if waits := distinct(command for claim in claims for command in claim.evidence.waits_for):
        notes.append(f"waits: the claim needs a finished full sweep. Run {'; '.join(waits)}.")
    notes += record.notes.get("committee claims" if paper == "committees" else "claims sweeps", [])
    title = f"{PAPERS[paper]}: {'exploratory verdicts' if others[0].role else 'verdicts'} ({_runs(record, paper)})"
    return TextTable(title, ["claim", "data", "calibrated", "plain"], without_repeats(rows, 1), notes)


def evidence_table(record: Record, paper: str, protocol: str) -> TextTable:
    claims = _claims(record, paper)
    rows, published = [], []
    for statement, group in _by_statement([claim for claim in claims if _tests(claim, protocol)]).items():
        rows.append([statement])
        rows += [
            [_subject(claim, test), test.ours, *_effect(test), p_value(test.p), verdict_of(test)]
            for claim in group
            for test in _tests(claim, protocol)
        ]
        published.append(f"{statement}. {_published(group)}")
    how = "Intervals are plain 95% ones, and p is uncorrected; a primary claim's verdict follows its corrected p."
    if claims[0].evidence.revision == 1:
        how = "Intervals are widened by Holm's correction within this table, to well above 95%."
    notes = [how, _units(claims), *glossary(rows), *(published if protocol == "paper" else [])]
    title = f"{PAPERS[paper]}: evidence under the {PROTOCOLS[protocol]}"
    return TextTable(title, ["", "ours", "effect", "interval", "p", "verdict"], rows, notes)


def sensitivity_table(record: Record) -> TextTable:
    changes = [cell for cell in find(record.cells, metric="change") if cell.params["protocol"] == "paper"]
    rows = [
        [
            f"{method_name(str(cell.params['of']))}, {parameter_name(str(cell.params['parameter']))}",
            str(cell.params["side"]),
            signed(cell.mean),
            span(cell.interval),
            signed(cell.published.mean) if cell.published else "-",
        ]
        for cell in changes
    ]
    notes = ["The paper's changes are means of ten runs, with no spread given. We read them as changes of accuracy."]
    for cell in find(record.cells, dataset="ripley", method="mlp_st_published_omniscient"):
        notes.append(
            f"Under the {PROTOCOLS[str(cell.params['protocol'])]}, the paper's omniscient setting scores "
            f"{spread(cell)} here, against its {spread(cell.published)}: {cell.verdict}."
        )
    title = f"Ripley: change in test accuracy when one parameter moves a step ({PROTOCOLS['paper']})"
    return TextTable(title, ["parameter", "step", "ours", "95% interval", "published"], without_repeats(rows, 1), notes)


def _papers(record: Record) -> list[str]:
    return distinct(claim.paper for claim in record.claims)


def _claims(record: Record, paper: str) -> list[Claim]:
    return [claim for claim in record.claims if claim.paper == paper]


def _by_statement(claims: list[Claim]) -> dict[str, list[Claim]]:
    groups: dict[str, list[Claim]] = {}
    for claim in claims:
        groups.setdefault(claim.statement, []).append(claim)
    return groups


def _tests(claim: Claim, protocol: str) -> list[Test]:
    return [test for test in claim.evidence.tests if test.protocol == protocol]


def _subject(claim: Claim, test: Test) -> str:
    data = dataset_name(claim.data)
    if len(_tests(claim, test.protocol)) == 1:
        return data  # the claim itself says what a lone contrast compares
    return f"{data}, {test.words or test.label}"


def _effect(test: Test) -> list[str]:
    digits = 1 if test.unit.startswith("%") else 2
    return [signed(test.estimate, digits), span(test.interval, digits)]


def _runs(record: Record, paper: str) -> str:
    return counted(len(find(record.cells, paper=paper)[0].runs), "run")


def _units(claims: list[Claim]) -> str:
    margin = next((test.margin for claim in claims for test in claim.evidence.tests), 0)
    return _UNITS[claims[0].paper].format(margin=margin)


def _tally(paper: str, claims: list[Claim], protocol: str) -> str:
    tests = [test for claim in claims for test in _tests(claim, protocol)]
    return f"{PAPERS[paper]}: of {counted(len(tests), 'primary comparison')}, the verdict is {tally(tests)}."


def _published(claims: list[Claim]) -> str:
    """What the paper offers for a statement, once if that is the same on all data."""
    if len({claim.evidence.published for claim in claims}) == 1:
        return f"Published: {claims[0].evidence.published}"
    shown = [claim for claim in claims if claim.data != "ripley/mixture"]
    return " ".join(f"Published, {dataset_name(claim.data)}: {claim.evidence.published}" for claim in shown)


PLANNED_SETS = 40
ACROSS_HEADERS = ("", "effect", "95% interval", "W/T/L", "p", "Wilcoxon", "verdict")


def across_row(claim: Claim) -> list[str]:
    """The deciding test, with the corrected p-values where it has them."""
    test = claim.evidence.tests[0]
    p_values = (test.p, test.p_wilcoxon) if test.p_holm is None else (test.p_holm, test.p_wilcoxon_holm)
    return [claim.text, *effect_cells(test), wins_ties_losses(test), *map(p_value, p_values), verdict_of(test)]


def effect_cells(test: Test) -> list[str]:
    return [signed(test.estimate), span(test.interval)]


def wins_ties_losses(test: Test) -> str:
    return f"{test.wins}/{test.ties}/{test.losses}"


def key_of(claim: Claim) -> str:
    return claim.id.partition("/")[0]


def one_dataset_table(record: Record, dataset: str) -> TextTable:
    effects = {claim.text: record.series[f"effects/{key_of(claim)}"] for claim in record.claims if claim.data == "uci"}
    rows = [[text, signed(values[0][1]) if values else "-"] for text, values in effects.items()]
    lead = "The dataset is the unit of evidence, so one dataset gives effects but no verdicts."
    notes = ["Above 0 favours the claim. Effects on accuracy are in points."]
    return TextTable(f"{dataset}: each claim's effect", ["", "effect"], rows, notes, lead)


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
