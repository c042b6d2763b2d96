"""What the tables of both studies across the UCI suite share."""

from mlpbench.core.records.record import Claim, Record, Test
from mlpbench.papers.verdict_words import verdict_of
from mlpbench.report.cells import p_value, signed, span
from mlpbench.report.table import TextTable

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
