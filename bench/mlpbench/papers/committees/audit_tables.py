"""The audit of the digits, for people."""

from collections import Counter

from mlpbench.core.records.record import Cell, Record
from mlpbench.core.stats.intervals import prediction_interval
from mlpbench.core.wording import counted, listed
from mlpbench.papers.cell_tables import STAR, same_variation, varied_choice, varied_value
from mlpbench.papers.committees.published import SINGLE_NET_ERROR
from mlpbench.papers.committees.tables import LETTERS, MEMBERS_NOTE, PRINTED_RULES
from mlpbench.papers.names import dataset_name, rule_name
from mlpbench.report.cells import distinct, find, spread, without_repeats
from mlpbench.report.table import TextTable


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
        reaching = [f"{varied_choice(cell)} {varied_value(cell)}" for cell in cells if explains_miss(cell, ours)]
        reached.append(reaching)
        figures = [spread(ours.published, 0), f"{ours.mean:z.0f}", f"{min(means):z.0f} to {max(means):z.0f}"]
        rows.append([f"{rule_name(rule)}, {column}", *figures, "; ".join(reaching) or "none"])
    lead = (
        f"On {dataset_name(dataset)} we miss {counted(len(rows), 'published figure')}, calibrated ones included. "
        f"Changing one unstated choice reaches {sum(map(bool, reached))} of them, and no single change reaches "
        f"more than {max(Counter(change for its in reached for change in its).values(), default=0)}."
    )
    notes = [
        "A change reaches a figure if our mean comes nearer, and our 95% interval for one run then holds it. Many "
        "changes are tried on the same test digits, so this shows what could explain a miss, and not what the "
        "authors did."
    ]
    headers = ["cell", "published", "ours", "range of our means", "changes that reach it"]
    title = f"Audit of {dataset_name(dataset)}: the misses, in % of the best member's error removed"
    return TextTable(title, headers, rows, notes, lead)


def digits_table(record: Record, dataset: str) -> TextTable:
    """The paper's table under each variation."""
    by_cell, rows = printed_reductions(record, dataset), []
    columns = distinct(column for _, column in by_cell)
    for rule in PRINTED_RULES:
        its = [{(varied_choice(one), varied_value(one)): one for one in by_cell[rule, column]} for column in columns]
        published = [spread(next(iter(cells.values())).published, 0) if cells else "-" for cells in its]
        rows += [[rule_name(rule)], ["published", "", *published]]
        for variation in distinct(variation for cells in its for variation in cells):
            rows.append(
                [*variation, *(f"{cells[variation].mean:z.0f}" if variation in cells else "-" for cells in its)]
            )
    notes = [STAR, MEMBERS_NOTE]
    tied = [cell.mean for cell in find(record.cells, metric="tied") if cell.dataset.startswith(f"{dataset}/")]
    if tied:
        notes.append(
            "A tied vote goes by validation rank or by mean probability; or it gets no answer, which is no error "
            f"(rejected) or is one (wrong). Votes are tied on {min(tied):.1f} to {max(tied):.1f}% of the digits."
        )
    for test, (lowest, highest) in SINGLE_NET_ERROR.items():
        if singles := find(record.cells, dataset=f"{dataset}/{test}", method="init/members"):
            ours = listed(f"{cell.mean:.1f}% with {varied_value(cell)} units" for cell in singles)
            notes.append(f"On the {test} test a single net errs {ours}; the paper's err {lowest} to {highest}%.")
    title = f"Audit of {dataset_name(dataset)}: % of the best member's error removed"
    return TextTable(title, ["choice", "value", *columns], without_repeats(rows, 1), notes)


def code_length_gains(record: Record) -> list[Cell]:
    gains = find(record.cells, method="codes/average", metric="error_reduction")
    return [cell for cell in gains if cell.params["varied"] == "code_bits"]


def code_length_table(record: Record) -> TextTable:
    rows = []
    for gain in code_length_gains(record):
        errors = same_variation(find(record.cells, dataset=gain.dataset, metric="error"), gain)
        scores = [spread(errors["codes/best"]), spread(errors["codes/average"]), spread(gain, 0)]
        rows.append([dataset_name(gain.dataset), varied_value(gain), *scores, spread(gain.published, 0)])
    headers = ["test", "bits", "best member's error %", "average's error %", "reduction %", "published"]
    runs = len(find(record.cells, paper="committees")[0].runs)
    rows = without_repeats(sorted(rows, key=lambda row: row[0]), 1)
    notes = [STAR, *record.notes.get("code length", [])]
    return TextTable(f"Audit of the code length ({runs} runs)", headers, rows, notes)
