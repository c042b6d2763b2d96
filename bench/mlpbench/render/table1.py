"""Table 1 of each paper: in the paper's own shape, and cell by cell."""

from collections import Counter
from collections.abc import Sequence

from mlpbench.records.record import Cell, Record
from mlpbench.render.cells import distinct, find, scope, setting_in_symbols, span, spread, without_repeats
from mlpbench.render.names import ENSEMBLES, RULES, dataset_name, method_name
from mlpbench.render.table import BLANK_MARK, TextTable
from mlpbench.wording import counted, listed

SMOOTHING_COLUMNS = ("mlp", "mlp_st", "edr", "mlp_continued")
LETTERS = {"A": "init", "B": "codes", "C": "subsets"}
PRINTED_RULES = ("average", "product", "vote")

MARKS = {"consistent": "=", "above": "↑", "below": "↓", "calibrated": "†"}
MARKS_NOTE = "Ours is: = consistent with the paper's, ↑ above, ↓ below; † calibrated on it, so no evidence."
WELCH_NOTE = "Welch's test at 5%: consistent means that the two cannot be told apart."
ONE_RUN_NOTE = "The paper has one run, so a cell is consistent if our 95% interval for one run holds it."
MEMBERS_NOTE = f"The five nets differ in: {'; '.join(f'{key}, {ENSEMBLES[name]}' for key, name in LETTERS.items())}."
DIGITS_NOTES = {
    "nist-1992": "These are the paper's own digits (nist-1992), from a coarser rendering than its authors had.",
    "nist": "The digits are a substitute: MNIST, drawn from the same two NIST collections as the paper's.",
}


def table1_tables(record: Record) -> list[TextTable]:
    tables = [smoothing_table(record)] if find(record.cells, paper="smoothing") else []
    digits = distinct(cell.dataset.partition("/")[0] for cell in find(record.cells, paper="committees"))
    return tables + [committee_table(record, dataset) for dataset in digits]


def table1_details(record: Record) -> list[TextTable]:
    return [table for table in (smoothing_details(record), committee_details(record)) if table.rows]


def tally(cells: Sequence[Cell]) -> str:
    verdicts = Counter(cell.verdict for cell in cells if cell.published)
    if None in verdicts:
        return "One run gives no spread, and so no verdicts."
    fates = {
        "consistent": f"match {verdicts['consistent']} of them",
        "below": f"fall below {verdicts['below']}",
        "above": f"exceed {verdicts['above']}",
    }
    ours = listed(words for verdict, words in fates.items() if verdicts[verdict] or verdict == "consistent")
    answer = f"The paper gives {counted(verdicts.total(), 'number')}. We {ours}."
    if calibrated := verdicts["calibrated"]:
        answer += f" We calibrated settings on the other {calibrated}, which is no evidence."
    return answer


def smoothing_table(record: Record) -> TextTable:
    cells = find(record.cells, paper="smoothing", metric="accuracy")
    rows = []
    for dataset in distinct(cell.dataset for cell in cells):
        row = [find(cells, dataset=dataset, method=method)[0] for method in SMOOTHING_COLUMNS]
        rows.append([dataset_name(dataset), "ours", *(_marked(cell, spread(cell)) for cell in row)])
        rows.append(["", "published", *(_unmarked(spread(cell.published)) for cell in row)])
    notes = [
        MARKS_NOTE,
        f"Mean ± standard deviation. {WELCH_NOTE}",
        "Continued training is our control: MLP_ST's second training, on unsmoothed targets.",
        "EDR, error-dependent repetition, is our reconstruction.",
    ]
    headers = ["", "", *map(method_name, SMOOTHING_COLUMNS)]
    return TextTable(_smoothing_title(record), headers, rows, notes, tally(cells), "smoothing")


def committee_table(record: Record, dataset: str) -> TextTable:
    columns = [(letter, test) for letter in LETTERS for test in ("easy", "hard")]
    reductions = find(record.cells, metric="error_reduction")
    rows, shown = [], []
    for rule in PRINTED_RULES:
        row = [
            find(reductions, dataset=f"{dataset}/{test}", method=f"{LETTERS[letter]}/{rule}")[0]
            for letter, test in columns
        ]
        rows.append([RULES[rule], "ours", *(_marked(cell, f"{cell.mean:z.0f}") for cell in row)])
        rows.append(["", "published", *(_unmarked(spread(cell.published, 0)) for cell in row)])
        shown += row
    notes = [MEMBERS_NOTE, MARKS_NOTE, ONE_RUN_NOTE]
    notes += [DIGITS_NOTES[dataset]] if dataset in DIGITS_NOTES else []
    title = f"Committees on {dataset_name(dataset)}: % of the best member's error removed ({scope(record)})"
    headers = ["", "", *(f"{letter} {test}" for letter, test in columns)]
    return TextTable(title, headers, rows, notes, tally(shown), f"committees-{dataset}")


def smoothing_details(record: Record) -> TextTable:
    cells = find(record.cells, metric="accuracy")
    headers = ["dataset", "method", "ours", "published", "difference, 95%", "verdict"]
    rows = [
        [
            dataset_name(cell.dataset),
            method_name(cell.method),
            spread(cell),
            spread(cell.published),
            span(cell.interval),
            cell.verdict or "-",
        ]
        for cell in cells
    ]
    notes = list(record.notes.get("smoothing", []))
    for dataset in distinct(cell.dataset for cell in cells):
        settings = [
            f"{method_name(one.method)}: {setting_in_symbols(one.params)}" for one in find(cells, dataset=dataset)
        ]
        notes.append(f"{dataset_name(dataset)}. {'; '.join(settings)}.")
    if any(cell.published for cell in cells):
        notes.insert(0, WELCH_NOTE)
    else:
        headers, rows = headers[:3], [row[:3] for row in rows]
    return TextTable(_smoothing_title(record), headers, without_repeats(rows, 1), notes, label="smoothing-cells")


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


def _smoothing_title(record: Record) -> str:
    searched = record.experiment == "sweep" or record.settings.get("search") == "full"
    settings = "settings from our search" if searched else "published settings"
    return f"Target smoothing: test accuracy % ({scope(record)}, {settings})"


def _marked(cell: Cell, figure: str) -> str:
    return f"{figure} {MARKS[cell.verdict]}" if cell.verdict else _unmarked(figure)


def _unmarked(figure: str) -> str:
    return figure + BLANK_MARK
