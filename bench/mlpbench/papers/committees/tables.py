"""The committee paper's Table 1: in its own shape, and cell by cell."""

from mlpbench.core.records.record import AgainstControl, Record
from mlpbench.papers.cell_tables import MARKS_NOTE, marked, scope, tally, unmarked
from mlpbench.papers.names import ENSEMBLES, dataset_name, rule_name
from mlpbench.report.cells import distinct, find, span, spread
from mlpbench.report.controls import controls_table, mark_of, marks_note
from mlpbench.report.table import TextTable

LETTERS = {"A": "init", "B": "codes", "C": "subsets"}
PRINTED_RULES = ("average", "product", "vote")
ONE_RUN_NOTE = "The paper has one run, so a cell is consistent if our 95% interval for one run holds it."
MEMBERS_NOTE = f"The five nets differ in: {'; '.join(f'{key}, {ENSEMBLES[name]}' for key, name in LETTERS.items())}."
DIGITS_NOTES = {
    "nist-1992": "These are the paper's own digits (nist-1992), from a coarser rendering than its authors had.",
    "nist": "The digits are a substitute: MNIST, drawn from the same two NIST collections as the paper's.",
}


def committee_controls(record: Record) -> list[TextTable]:
    """A rule's row names its members, so that one sentence can judge it on all."""
    letters = {ensemble: letter for letter, ensemble in LETTERS.items()}
    controls = [one for one in record.controls if one.paper == "committees"]
    if not controls:
        return []
    is_one_set = len({one.dataset for one in controls}) == 2

    def by_rule(one: AgainstControl) -> AgainstControl:
        ensemble, _, rule = one.method.partition("/")
        test = one.dataset.partition("/")[2] if is_one_set else dataset_name(one.dataset)
        return one.but(method=rule, dataset=f"{letters[ensemble]} {test}")

    title = f"Your rules against the probability average of the same nets: error % ({scope(record)})"
    note = f"{MEMBERS_NOTE} The intervals resample the runs, and on the hard test its writers or digits too."
    in_order = sorted(map(by_rule, controls), key=lambda one: one.dataset)
    return [controls_table(in_order, title, str, lambda _: "the probability average", note)]


def committee_table(record: Record, dataset: str) -> TextTable:
    columns = [(letter, test) for letter in LETTERS for test in ("easy", "hard")]
    reductions = find(record.cells, metric="error_reduction")
    rows, shown = [], []
    for rule in PRINTED_RULES:
        row = [
            find(reductions, dataset=f"{dataset}/{test}", method=f"{LETTERS[letter]}/{rule}")[0]
            for letter, test in columns
        ]
        rows.append([rule_name(rule), "ours", *(marked(cell, f"{cell.mean:z.0f}") for cell in row)])
        rows.append(["", "published", *(unmarked(spread(cell.published, 0)) for cell in row)])
        shown += row
    verdicts = {(one.dataset, one.method): one.verdict for one in record.controls if one.paper == "committees"}
    labels = distinct(method.partition("/")[2] for _, method in verdicts)
    for rule in ["probability", *labels] if labels else []:
        places = [(f"{dataset}/{test}", f"{LETTERS[letter]}/{rule}") for letter, test in columns]
        means = {place: find(reductions, dataset=place[0], method=place[1])[0].mean for place in places}
        figures = [f"{mean:z.0f}{mark_of(verdicts.get(place))}" for place, mean in means.items()]
        rows.append([rule_name(rule), "yours" if rule in labels else "control", *figures])
    notes = [MEMBERS_NOTE, MARKS_NOTE, ONE_RUN_NOTE, *[marks_note("the probability average")] * bool(labels)]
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
        rows.append([rule_name(rule), spread(error), *judged])
    notes = [
        "The reduction is in per cent of the error of the best member, which is chosen on validation rows.",
        f"{ONE_RUN_NOTE} It prints no figure for the weighted and the probability average.",
        *record.notes.get("committees", []),
    ]
    headers = ["rule", "error %", "reduction", "published", "one run, 95%", "verdict"]
    return TextTable(f"Committees of five nets ({scope(record)})", headers, rows, notes, label="committee-cells")
