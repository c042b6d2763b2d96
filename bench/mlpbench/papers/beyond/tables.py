"""The study across the UCI suite: its verdicts, and how they hold up in its parts."""

from mlpbench.benchmark.output.compare_tables import failure_notes, splits_of
from mlpbench.core.records.record import Record
from mlpbench.core.wording import counted, listed
from mlpbench.papers import claim_tables
from mlpbench.papers.names import PAPERS
from mlpbench.report.cells import p_value
from mlpbench.report.table import TextTable

UNCORRECTED = (
    "Each is an effect with its 95% interval, and above 0 favours the claim. They are not corrected for their number."
)


def beyond_tables(record: Record) -> list[TextTable]:
    if not any(claim.evidence.tests for claim in record.claims):
        return [claim_tables.one_dataset_table(record, listed(record.settings["sources"]))]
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
            [
                test.label,
                *claim_tables.effect_cells(test),
                claim_tables.wins_ties_losses(test),
                p_value(test.p),
                claim_tables.verdict_of(test),
            ]
            for test in claim.evidence.tests
        ]
    headers = ["", "effect", "95% interval", "W/T/L", "p", "verdict"]
    notes = ["p is uncorrected. Only the verdict on all sets follows the corrected one.", *claim_tables.glossary(rows)]
    return [TextTable("Every test of the study", headers, rows, notes)] if len(rows) > len(record.claims) else []


def verdicts_table(record: Record) -> TextTable:
    datasets = len(record.settings["sources"])
    judged = [claim for claim in record.claims if claim.evidence.tests]
    planned = [claim for claim in judged if claim.role == "primary"]
    groups = {name: [claim for claim in planned if claim.paper == paper] for paper, name in PAPERS.items()}
    groups["Asked afterwards, and uncorrected"] = [claim for claim in judged if claim not in planned]
    rows = [row for name, claims in groups.items() if claims for row in ([name], *map(claim_tables.across_row, claims))]
    notes = [
        "An effect is the mean gain in accuracy points across datasets, and W/T/L counts those that it wins, ties and "
        "loses. The margin is half a point.",
        "The planned test, Student's t, gives the interval, p and the verdict. Wilcoxon's was added afterwards, "
        "because a few datasets have far larger effects than the rest. Both have Holm's correction over the planned "
        "claims.",
        *claim_tables.glossary(rows),
        "Continued training, label smoothing and the constant λ each select from as many candidates as MLP_ST.",
        "The smoothed process, experts and committee get more candidates than their rivals, and a teacher or more "
        "training, so a gain there need not come from the emphasis.",
        "The effects of independence are slopes: points for 0.1 less correlation between members' errors. The gain is "
        "the committee's lead over its best member, so it can grow while both get worse.",
        *failure_notes(record),
    ]
    if most := record.settings.get("max_training_rows"):
        notes.append(f"A run learns from at most {most:,} rows, and tests all of its fold.")
    if datasets < claim_tables.PLANNED_SETS:
        notes.append(f"This is part of the study, which has {claim_tables.PLANNED_SETS} datasets.")
    title = f"The papers' claims on {counted(datasets, 'dataset')} ({splits_of(record)})"
    verdicts = claim_tables.tally(claim.evidence.tests[0] for claim in planned)
    lead = f"Of {counted(len(planned), 'planned claim')}, the verdict is {verdicts}."
    return TextTable(title, claim_tables.ACROSS_HEADERS, rows, notes, lead, "beyond")


def parts_table(record: Record, title: str, labels: tuple[str, ...]) -> TextTable:
    rows = []
    for claim in (one for one in record.claims if one.role == "primary"):
        by_label = {test.label: " ".join(claim_tables.effect_cells(test)) for test in claim.evidence.tests}
        rows.append([claim.text, *(by_label.get(label, "-") for label in labels)])
    notes = [UNCORRECTED]
    if "log-loss" in labels:
        notes.append(
            "The paper's two are Ionosphere and Tic-tac-toe. The log-loss is in nats saved. No method is tuned for "
            "it, and a linear output can give a probability of nearly zero, which it punishes hard."
        )
    return TextTable(title, ["", *labels], rows, notes)
