"""The committee paper's Table 1: in its own shape, and cell by cell."""

from mlpbench.core.records.record import Record
from mlpbench.papers.cell_tables import MARKS_NOTE, marked, scope, tally, unmarked
from mlpbench.papers.names import ENSEMBLES, RULES, dataset_name
from mlpbench.report.cells import find, span, spread
from mlpbench.report.table import TextTable

LETTERS = {"A": "init", "B": "codes", "C": "subsets"}
PRINTED_RULES = ("average", "product", "vote")
ONE_RUN_NOTE = "The paper has one run, so a cell is consistent if our 95% interval for one run holds it."
MEMBERS_NOTE = f"The five nets differ in: {'; '.join(f'{key}, {ENSEMBLES[name]}' for key, name in LETTERS.items())}."
DIGITS_NOTES = {
    "nist-1992": "These are the paper's own digits (nist-1992), from a coarser rendering than its authors had.",
    "nist": "The digits are a substitute: MNIST, drawn from the same two NIST collections as the paper's.",
}


def committee_table(record: Record, dataset: str) -> TextTable:
    columns = [(letter, test) for letter in LETTERS for test in ("easy", "hard")]
    reductions = find(record.cells, metric="error_reduction")
    rows, shown = [], []
    for rule in PRINTED_RULES:
        row = [
            find(reductions, dataset=f"{dataset}/{test}", method=f"{LETTERS[letter]}/{rule}")[0]
            for letter, test in columns
        ]
        rows.append([RULES[rule], "ours", *(marked(cell, f"{cell.mean:z.0f}") for cell in row)])
        rows.append(["", "published", *(unmarked(spread(cell.published, 0)) for cell in row)])
        shown += row
    notes = [MEMBERS_NOTE, MARKS_NOTE, ONE_RUN_NOTE]
    notes += [DIGITS_NOTES[dataset]] if dataset in DIGITS_NOTES else []
    title = f"Committees on {dataset_name(dataset)}: % of the best member's error removed ({scope(record)})"
    headers = ["", "", *(f"{letter} {test}" for letter, test in columns)]
    return TextTable(title, headers, rows, notes, tally(shown), f"committees-{dataset}")


def committee_details(record: Record) -> TextTable:
    rows = []
    for error in find(record.cells, paper="committees", metric="error"):
        ensemble, _, rule = error.method.partition("/")
        (gain,) = find(record.cells, dataset=error.dataset, method=error.method, metric="error_reduction")
        judged = [spread(gain, 0), spread(gain.published, 0), span(gain.interval, 0, (-100, 100)), gain.verdict or "-"]
        if rule == "best":
            rows.append([f"Varied {ENSEMBLES[ensemble]} ({ensemble}), on {dataset_name(error.dataset)}"])
            judged = [""] * len(judged)
        rows.append([RULES[rule], spread(error), *judged])
    notes = [
        "The reduction is in per cent of the error of the best member, which is chosen on validation rows.",
        f"{ONE_RUN_NOTE} It prints no figure for the weighted and the probability average.",
        *record.notes.get("committees", []),
    ]
    headers = ["rule", "error %", "reduction", "published", "one run, 95%", "verdict"]
    return TextTable(f"Committees of five nets ({scope(record)})", headers, rows, notes, label="committee-cells")
