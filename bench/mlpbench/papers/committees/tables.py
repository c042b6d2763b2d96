"""The committee paper's table, and those of its audit."""

from collections import Counter

from mlpbench.core.records.record import AgainstControl, Cell, Record
from mlpbench.core.stats.intervals import prediction_interval
from mlpbench.core.wording import counted, listed
from mlpbench.papers import names
from mlpbench.papers.committees.published import SINGLE_NET_ERROR
from mlpbench.report.cells import distinct, find, span, spread, without_repeats
from mlpbench.report.controls import controls_table, mark_of, marks_note
from mlpbench.report.table import TextTable

LETTERS = {"A": "init", "B": "codes", "C": "subsets"}
PRINTED_RULES = ("average", "product", "vote")
ONE_RUN_NOTE = "The paper has one run, so a cell is consistent if our 95% interval for one run holds it."
MEMBERS_NOTE = (
    f"The five nets differ in: {'; '.join(f'{key}, {names.ENSEMBLES[name]}' for key, name in LETTERS.items())}."
)
TESTS_NOTE = "The easy test is like the training digits, and the hard test is by another kind of writer."
DIGITS_NOTES = {
    "nist-1992": "These are the paper's digits, of NIST's 1992 contest, in a coarser rendering than its authors had.",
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
        test = one.dataset.partition("/")[2] if is_one_set else names.dataset_name(one.dataset)
        return one.but(method=rule, dataset=f"{letters[ensemble]} {test}")

    title = f"Your rules against the probability average of the same nets: error % ({names.plan(record)})"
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
        rows.append([names.rule_name(rule), "ours", *(names.marked(cell, f"{cell.mean:z.0f}") for cell in row)])
        rows.append(["", "published", *(names.unmarked(spread(cell.published, 0)) for cell in row)])
        shown += row
    verdicts = {(one.dataset, one.method): one.verdict for one in record.controls if one.paper == "committees"}
    labels = distinct(method.partition("/")[2] for _, method in verdicts)
    for rule in ["probability", *labels] if labels else []:
        places = [(f"{dataset}/{test}", f"{LETTERS[letter]}/{rule}") for letter, test in columns]
        means = {place: find(reductions, dataset=place[0], method=place[1])[0].mean for place in places}
        figures = [f"{mean:z.0f}{mark_of(verdicts.get(place))}" for place, mean in means.items()]
        rows.append([names.rule_name(rule), "yours" if rule in labels else "control", *figures])
    notes = [MEMBERS_NOTE, TESTS_NOTE, names.MARKS_NOTE, ONE_RUN_NOTE]
    notes += [marks_note("the probability average")] if set(verdicts.values()) - {"cannot tell"} else []
    notes += [DIGITS_NOTES[dataset]] if dataset in DIGITS_NOTES else []
    title = f"Committees on {names.dataset_name(dataset)}: % of the best member's error removed ({names.plan(record)})"
    headers = ["", "", *(f"{letter} {test}" for letter, test in columns)]
    return TextTable(title, headers, rows, notes, names.tally(shown, "committee"), f"committees-{dataset}")


def committee_details(record: Record) -> TextTable:
    rows = []
    for error in find(record.cells, paper="committees", metric="error"):
        ensemble, _, rule = error.method.partition("/")
        (gain,) = find(record.cells, dataset=error.dataset, method=error.method, metric="error_reduction")
        judged = [spread(gain, 0), spread(gain.published, 0), span(gain.interval, 0, (-100, 100)), gain.verdict or "-"]
        if rule == "best":
            rows.append([f"Varied {names.ENSEMBLES[ensemble]} ({ensemble}), on {names.dataset_name(error.dataset)}"])
            judged = [""] * len(judged)
        rows.append([names.rule_name(rule), spread(error), *judged])
    notes = [
        "The reduction is in per cent of the error of the best member, which is chosen on validation rows.",
        f"{ONE_RUN_NOTE} It prints no figure for the weighted and the probability average.",
        *record.notes.get("committees", []),
    ]
    headers = ["rule", "error %", "reduction", "published", "one run, 95%", "verdict"]
    return TextTable(f"Committees of five nets ({names.plan(record)})", headers, rows, notes, label="committee-cells")


def printed_reductions(record: Record, dataset: str) -> dict[tuple[str, str], list[Cell]]:
    """By the rule and the column of the paper's table, that cell under each variation."""
    reductions = find(record.cells, metric="error_reduction")
    return {
        (rule, f"{letter} {test}"): find(reductions, dataset=f"{dataset}/{test}", method=f"{ensemble}/{rule}")
        for rule in PRINTED_RULES
        for letter, ensemble in LETTERS.items()
        for test in ("easy", "hard")
    }


def reaches_published(cell: Cell) -> bool:
    """Whether our 95% interval for one run holds the paper's figure."""
    if cell.std is None or cell.published is None:
        return False
    low, high = prediction_interval(cell)
    return low <= cell.published.mean <= high


def explains_miss(changed: Cell, ours: Cell) -> bool:
    """Scattered runs widen the interval until it holds anything, so the mean must come nearer too."""
    if changed.published is None:
        return False
    published = changed.published.mean
    return reaches_published(changed) and abs(changed.mean - published) < abs(ours.mean - published)


def misses_table(record: Record, dataset: str) -> TextTable:
    """The published figures that the protocol misses, and the changes that would reach them."""
    rows, reached = [], list[list[str]]()
    for (rule, column), cells in printed_reductions(record, dataset).items():
        ours = next((cell for cell in cells if cell.params["is_protocol"]), None)
        if ours is None or ours.std is None or reaches_published(ours):
            continue
        means = [cell.mean for cell in cells]
        reaching = [
            f"{names.varied_choice(cell)} {names.varied_value(cell)}" for cell in cells if explains_miss(cell, ours)
        ]
        reached.append(reaching)
        figures = [spread(ours.published, 0), f"{ours.mean:z.0f}", f"{min(means):z.0f} to {max(means):z.0f}"]
        rows.append([f"{names.rule_name(rule)}, {column}", *figures, "; ".join(reaching) or "none"])
    lead = (
        f"On {names.dataset_name(dataset)} we miss {counted(len(rows), 'published figure')}, calibrated ones included. "
        f"Changing one unstated choice reaches {sum(map(bool, reached))} of them, and no single change reaches "
        f"more than {max(Counter(change for its in reached for change in its).values(), default=0)}."
    )
    notes = [
        "A change reaches a figure if our mean comes nearer, and our 95% interval for one run then holds it. Many "
        "changes are tried on the same test digits, so this shows what could explain a miss, and not what the "
        "authors did."
    ]
    headers = ["cell", "published", "ours", "range of our means", "changes that reach it"]
    title = f"Audit of {names.dataset_name(dataset)}: the misses, in % of the best member's error removed"
    return TextTable(title, headers, rows, notes, lead)


def digits_table(record: Record, dataset: str) -> TextTable:
    """The paper's table under each variation."""
    by_cell, rows = printed_reductions(record, dataset), []
    columns = distinct(column for _, column in by_cell)
    for rule in PRINTED_RULES:
        its = [
            {(names.varied_choice(one), names.varied_value(one)): one for one in by_cell[rule, column]}
            for column in columns
        ]
        published = [spread(next(iter(cells.values())).published, 0) if cells else "-" for cells in its]
        rows += [[names.rule_name(rule)], ["published", "", *published]]
        for variation in distinct(variation for cells in its for variation in cells):
            rows.append(
                [*variation, *(f"{cells[variation].mean:z.0f}" if variation in cells else "-" for cells in its)]
            )
    notes = [names.STAR, MEMBERS_NOTE]
    tied = [cell.mean for cell in find(record.cells, metric="tied") if cell.dataset.startswith(f"{dataset}/")]
    if tied:
        notes.append(
            "A tied vote goes by validation rank or by mean probability; or it gets no answer, which is no error "
            f"(rejected) or is one (wrong). Votes are tied on {min(tied):.1f} to {max(tied):.1f}% of the digits."
        )
    for test, (lowest, highest) in SINGLE_NET_ERROR.items():
        if singles := find(record.cells, dataset=f"{dataset}/{test}", method="init/members"):
            ours = listed(f"{cell.mean:.1f}% with {names.varied_value(cell)} units" for cell in singles)
            notes.append(f"On the {test} test a single net errs {ours}; the paper's err {lowest} to {highest}%.")
    title = f"Audit of {names.dataset_name(dataset)}: % of the best member's error removed"
    return TextTable(title, ["choice", "value", *columns], without_repeats(rows, 1), notes)


def code_length_gains(record: Record) -> list[Cell]:
    gains = find(record.cells, method="codes/average", metric="error_reduction")
    return [cell for cell in gains if cell.params["varied"] == "code_bits"]


def code_length_table(record: Record) -> TextTable:
    rows = []
    for gain in code_length_gains(record):
        errors = names.same_variation(find(record.cells, dataset=gain.dataset, metric="error"), gain)
        scores = [spread(errors["codes/best"]), spread(errors["codes/average"]), spread(gain, 0)]
        rows.append([names.dataset_name(gain.dataset), names.varied_value(gain), *scores, spread(gain.published, 0)])
    headers = ["test", "bits", "best member's error %", "average's error %", "reduction %", "published"]
    runs = len(find(record.cells, paper="committees")[0].runs)
    rows = without_repeats(sorted(rows, key=lambda row: row[0]), 1)
    notes = [names.STAR, *record.notes.get("code length", [])]
    return TextTable(f"Audit of the code length ({runs} runs)", headers, rows, notes)
