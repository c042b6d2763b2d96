"""The study of committees trained for independence: its verdicts, each system's error, and what λ does."""

from statistics import fmean
from typing import NamedTuple

import numpy as np

from mlpbench.core.arrays import FloatArray
from mlpbench.core.records.record import Claim, Record
from mlpbench.core.wording import counted
from mlpbench.papers import claim_tables
from mlpbench.papers.names import dataset_name
from mlpbench.report.cells import find, p_value, value_of
from mlpbench.report.table import TextTable

MEASURES = {"error": "committee's error %", "member_error": "members' error %", "error_correlation": "correlation"}
SYSTEMS = {
    "one_net": "one net",
    "one_large_net": "one net as large as five",
    "init/average": "five nets trained apart",
    "ncl_uncoupled/average": "five nets at λ = 0, best of as many starts",
    "ncl_of_2/average": "NCL, two nets",
    "ncl_of_3/average": "NCL, three nets",
    "ncl/average": "NCL, five nets",
}
ABOUT_NCL = (
    "NCL, negative correlation learning, is our reading of the committee paper's proposal to train for independence. "
    "At λ = 0 each of five nets learns alone; at λ = 1 only their average has to be right."
)
ABOUT_EFFECTS = (
    "An effect is in points of test error, or for the correlation in its own unit, and above 0 favours the claim. For "
    "“most of the gain”, it is what so few members gain over one net, minus what the rest of the five add."
)


class Data(NamedTuple):
    """The tables taken together, or the digits."""

    name: str
    datasets: list[str]
    couplings: list[float]
    claims: list[Claim]  # those that have a test

    def curve(self, record: Record, measure: str) -> FloatArray:
        """By λ, the mean over the datasets that have the measure; NaN if none has."""
        curves = [record.series[name] for one in self.datasets if (name := f"{measure}/{one}") in record.series]
        return np.mean(curves, axis=0) if curves else np.full(len(self.couplings), np.nan)


def data_of(record: Record) -> list[Data]:
    settings, judged = record.settings, [claim for claim in record.claims if claim.evidence.tests]
    found = []
    if tables := settings["tables"]:
        name = counted(len(tables), "UCI set") if len(tables) > 1 else tables[0]
        found.append(Data(name, tables, settings["couplings"], [claim for claim in judged if claim.data == "uci"]))
    if settings["digits"]:
        hard = f"{settings['digits']['dataset']}/hard"
        claims = [claim for claim in judged if claim.data == hard]
        found.append(Data(dataset_name(hard), [hard], settings["digit_couplings"], claims))
    return found


def independence_tables(record: Record) -> list[TextTable]:
    return [*(verdicts_table(record, data) for data in data_of(record)), systems_table(record)]


def independence_details(record: Record) -> list[TextTable]:
    return [_coupling_table(record, data) for data in data_of(record)]


def verdicts_table(record: Record, data: Data) -> TextTable:
    if not data.claims:
        return claim_tables.one_dataset_table(record, data.name)
    return _on_tables(record, data) if data.claims[0].data == "uci" else _on_digits(record, data)


def systems_table(record: Record) -> TextTable:
    def mean_error(system: str, data: Data) -> str:
        cells = find(record.cells, method=system, metric="error")
        return f"{fmean(cell.mean for cell in cells if cell.dataset in data.datasets):.2f}"

    every = data_of(record)
    rows = [[words, *(mean_error(system, data) for data in every)] for system, words in SYSTEMS.items()]
    notes = [
        ABOUT_NCL,
        "Committees answer by their output average, and NCL selects λ on validation rows. The one net is the best on "
        "those rows: of three sizes and two rates on a table, and of the five nets trained apart on the digits.",
    ]
    return TextTable("Mean test error %", ["", *(data.name for data in every)], rows, notes)


def _on_tables(record: Record, data: Data) -> TextTable:
    rows, settings = [claim_tables.across_row(claim) for claim in data.claims], record.settings
    notes = [
        ABOUT_EFFECTS,
        "W/T/L counts the datasets won, tied and lost. Student's t across datasets gives the interval, p and the "
        f"verdict. It and Wilcoxon's p have Holm's correction over this table. {_margins(data)}",
        *claim_tables.glossary(rows),
        f"A run learns from at most {settings['max_training_rows']:,} rows, and tests all of its fold.",
    ]
    if len(data.datasets) < claim_tables.PLANNED_SETS:
        notes.append(f"This is part of the study, which has {claim_tables.PLANNED_SETS} datasets.")
    title = f"Training for independence on {data.name} ({settings['folds']} folds)"
    return TextTable(title, claim_tables.ACROSS_HEADERS, rows, notes, _answer(record, data), "independence")


def _on_digits(record: Record, data: Data) -> TextTable:
    tests = {str(claim.statement): claim.evidence.tests[0] for claim in data.claims}
    rows = [
        [text, *claim_tables.effect_cells(test), p_value(test.p_holm), claim_tables.verdict_of(test)]
        for text, test in tests.items()
    ]
    notes = [
        *([] if len(record.settings["tables"]) > 1 else [ABOUT_EFFECTS]),
        f"Intervals allow for both runs and test rows, and the correlation's for runs. p has Holm's correction over "
        f"this table. {_margins(data)}",
        *claim_tables.glossary(rows),
    ]
    title = f"Training for independence on the {data.name} ({counted(record.settings['digit_runs'], 'run')})"
    headers = ["", "effect", "95% interval", "p", "verdict"]
    return TextTable(title, headers, rows, notes, _answer(record, data), "independence-digits")


def _coupling_table(record: Record, data: Data) -> TextTable:
    selected = [coupling for one in data.datasets for coupling in record.series[f"selected/{one}"]]
    curves = np.column_stack([data.curve(record, measure) for measure in MEASURES])
    rows = [
        [value_of(coupling), *("-" if np.isnan(one) else f"{one:.2f}" for one in means), str(selected.count(coupling))]
        for coupling, means in zip(data.couplings, curves, strict=True)
    ]
    notes = ["Means on test rows. The correlation is that of two members' mistakes, averaged over the pairs."]
    return TextTable(f"What λ does on {data.name}", ["λ", *MEASURES.values(), "runs that select it"], rows, notes)


def _answer(record: Record, data: Data) -> str:
    """Whether it helps, and whether λ did what it is meant to."""
    (test,) = (claim.evidence.tests[0] for claim in data.claims if claim_tables.key_of(claim) == "beats-uncoupled")
    low, high = test.interval
    answer = (
        f"Does it help to train nets together to err differently (NCL)? On the {data.name}, the verdict is "
        f"“{claim_tables.verdict_of(test)}”: against nets that each learn alone, it gains "
        f"{test.estimate:z.2f} points, with a 95% interval of {low:z.2f} to {high:z.2f}."
    )
    correlations = data.curve(record, "error_correlation")
    if np.isnan(correlations).any():
        return answer
    return (
        f"{answer} The correlation of the members' errors goes from {correlations[0]:.2f} at λ = 0 to "
        f"{correlations[-1]:.2f} at λ = {value_of(data.couplings[-1])}."
    )


def _margins(data: Data) -> str:
    margins = {test.unit: test.margin for claim in data.claims for test in claim.evidence.tests}
    of_correlation = f", and {margins['correlation']:g} for the correlation" if "correlation" in margins else ""
    return f"The margin is {margins['points']:g} points{of_correlation}."
