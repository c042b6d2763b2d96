"""The study across the UCI suite: its verdicts, and how they hold up in its parts."""

from mlpbench.records.record import Claim, Record, Test
from mlpbench.render.cells import p_value, signed, span
from mlpbench.render.compare import failure_notes, splits_of
from mlpbench.render.names import PAPERS
from mlpbench.render.table import TextTable
from mlpbench.wording import counted, listed

PLANNED_SETS = 40
UNCORRECTED = (
    "Each is an effect with its 95% interval, and above 0 favours the claim. They are not corrected for their number."
)


def beyond_tables(record: Record) -> list[TextTable]:
    if not any(claim.evidence.tests for claim in record.claims):
        return [_one_dataset(record)]
    return [
        verdicts_table(record),
        parts_table(record, "Two classes and many, in accuracy points", ("two classes", "many classes")),
        parts_table(record, "Other views of the same runs", ("evaluation half", "without the paper's two", "log-loss")),
    ]


def beyond_details(record: Record) -> list[TextTable]:
    rows: list[list[str]] = []
    for claim in record.claims:
        rows.append([claim.text])
        rows += [
            [test.label, *_effect(test), _tally(test), p_value(test.p), test.verdict] for test in claim.evidence.tests
        ]
    headers = ["", "effect", "95% interval", "W/T/L", "p", "verdict"]
    notes = ["p is uncorrected. Only the verdict on all sets follows the corrected one."]
    return [TextTable("Every test of the study", headers, rows, notes)] if len(rows) > len(record.claims) else []


def verdicts_table(record: Record) -> TextTable:
    datasets = len(record.settings["sources"])
    rows: list[list[str]] = []
    for paper, name in PAPERS.items():
        claims = [claim for claim in record.claims if claim.paper == paper and claim.evidence.tests]
        rows += [[name]] if claims else []
        for claim in claims:
            test = claim.evidence.tests[0]
            rows.append([claim.text, *_effect(test), _tally(test), p_value(test.p_holm), claim.verdict])
    notes = [
        "An effect is the mean gain in accuracy points across datasets. Its interval and its p are both Student's t, "
        "and p has Holm's correction over the whole table. The margin for “close” and “not supported” is half a point.",
        "Continued training, label smoothing and the constant λ each select from as many candidates as MLP_ST.",
        "The smoothed process, experts and committee get more candidates than their rivals, and a teacher or more "
        "training, so a gain there need not come from the emphasis.",
        "The last effect is a slope: the gain over the best member for 0.1 less correlation between members' errors.",
        *failure_notes(record),
    ]
    if most := record.settings.get("max_training_rows"):
        notes.append(f"A run learns from at most {most:,} rows, and tests all of its fold.")
    if datasets < PLANNED_SETS:
        notes.append(f"This is part of the study, which has {PLANNED_SETS} datasets.")
    title = f"The papers' claims on {counted(datasets, 'dataset')} ({splits_of(record)})"
    headers = ["", "effect", "95% interval", "W/T/L", "p", "verdict"]
    return TextTable(title, headers, rows, notes, _answer(record.claims), "beyond")


def parts_table(record: Record, title: str, labels: tuple[str, ...]) -> TextTable:
    rows = []
    for claim in record.claims:
        by_label = {test.label: " ".join(_effect(test)) for test in claim.evidence.tests}
        rows.append([claim.text, *(by_label.get(label, "-") for label in labels)])
    notes = [UNCORRECTED]
    if "log-loss" in labels:
        notes.append(
            "The paper's two are Ionosphere and Tic-tac-toe. The log-loss is in nats saved. No method is calibrated, "
            "and a linear output can give a probability of nearly zero, which it punishes hard."
        )
    return TextTable(title, ["", *labels], rows, notes)


def _one_dataset(record: Record) -> TextTable:
    effects = {claim.text: record.series[f"effects/{claim.id.partition('/')[0]}"] for claim in record.claims}
    rows = [[text, signed(values[0][1]) if values else "-"] for text, values in effects.items()]
    lead = "The dataset is the unit of evidence, so one dataset gives effects but no verdicts."
    return TextTable(
        f"{listed(record.settings['sources'])}: effects in accuracy points", ["", "effect"], rows, lead=lead
    )


def _answer(claims: list[Claim]) -> str:
    verdicts = [claim.verdict for claim in claims]
    order = ("holds", "reversed", "not supported", "inconclusive")
    counts = [f"{verdict} for {verdicts.count(verdict)}" for verdict in order if verdict in verdicts]
    return f"Of {counted(len(claims), 'claim')}, the verdict is {listed(counts)}."


def _effect(test: Test) -> list[str]:
    return [signed(test.estimate), span(test.interval)]


def _tally(test: Test) -> str:
    return f"{test.wins}/{test.ties}/{test.losses}"
