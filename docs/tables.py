"""Write the docs' generated tables from results/. With --check, only report those that are out of date."""

import csv
import re
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.stats import ttest_1samp

from mlpbench.benchmark.output.suite_tables import cpu_seconds, per_cent, suite_tables
from mlpbench.benchmark.stored.files import PEERS
from mlpbench.core.metrics import TASKS
from mlpbench.core.records.record import Record, read_record
from mlpbench.papers.beyond.tables import beyond_tables
from mlpbench.papers.claim_tables import primary_table, sensitivity_table
from mlpbench.papers.committees.tables import committee_table, misses_table
from mlpbench.papers.independence.tables import independence_tables
from mlpbench.papers.names import CHOICES, dataset_name, method_name
from mlpbench.papers.registry import papers
from mlpbench.papers.selection.tables import selection_tables
from mlpbench.papers.smoothing.tables import smoothing_table
from mlpbench.papers.tables import part
from mlpbench.report.cells import find, signed, span, without_repeats
from mlpbench.report.table import TextTable, as_markdown
from mlpbench.speed.tables import speed_tables

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"(<!-- table: ([\w -]+) -->\n).*?(<!-- end -->)", re.DOTALL)
FLATTERING = ("medium/wall-robot", "medium/maternal-health", "medium/website-phishing")  # a series, or mostly repeats
BESIDE = ("our loss", "sets won", "our CPU time over its")
DATASETS = ("ripley", "ionosphere", "tictactoe")


@cache
def record(name: str) -> Record:
    return read_record(ROOT / "results" / name)


def claims() -> Record:
    return part(record("all"), "claims")


def two_averages() -> TextTable:
    rows = []
    for test in ("easy", "hard"):
        by_id = {claim.id: claim for claim in claims().claims}
        by_average = [
            [one for one in by_id[f"{key}/nist-1992/{test}"].evidence.tests if one.protocol == "paper"]
            for key in ("output-average-beats-product", "average-beats-product", "product-beats-vote")
        ]
        for tests in zip(*by_average, strict=True):
            effects = (f"{signed(one.estimate, 1)} {span(one.interval, 1)}" for one in tests)
            rows.append([f"{test}, {tests[0].words}", *effects])
    return TextTable(
        "", ["% of error", "output average v product", "probability average v product", "product v vote"], rows
    )


def audit() -> TextTable:
    cells, rows = record("audit").cells, []
    for choice in dict.fromkeys(cell.params["varied"] for cell in find(cells, paper="smoothing")):
        method, row = {"stop_on": "mlp_st", "second_patience": "mlp_st", "edr_r": "edr"}.get(str(choice), "mlp"), []
        for dataset in DATASETS:
            found = find(cells, dataset=dataset, method=method, metric="accuracy")
            means = [cell.mean for cell in found if cell.params["varied"] == choice]
            row.append(f"{min(means):.1f} to {max(means):.1f}" if means else "-")
        rows.append([CHOICES[str(choice)], method_name(method), *row])
    return TextTable("", ["choice varied", "accuracy % of", *map(dataset_name, DATASETS)], rows)


def speed() -> TextTable:
    return speed_tables(record("speed"))[1]


def epoch_times() -> TextTable:
    """The times that `speed` prints, turned to have a row for each shape."""
    peers = ["c", "jax", "torch", "torch.compile", "fann", "numba loop", "scikit-learn"]
    headers = ["shape", "our trainer", "µs an epoch", *peers]
    rows = []
    for shape, trainer, _, time, ratio in speed_tables(record("speed"))[0].rows:
        if shape:  # named only on its first row, which is ours
            rows.append([shape, trainer, time, *["-"] * len(peers)])
        else:
            rows[-1][headers.index(trainer)] = f"{ratio}×"
    return TextTable("", headers, rows)


def protocol(paper: str) -> TextTable:
    (choices,) = (one.choices for one in papers() if one.name == paper)
    rows = [[choice.setting, choice.value, choice.origin, choice.plain_value] for choice in choices]
    return TextTable("", ["setting", "paper", "origin", "plain, where it differs"], rows)


def by_dataset(of: Record, method: str, metric: str) -> dict[str, float]:
    return {cell.dataset: cell.mean for cell in find(of.cells, method=method, metric=metric)}


def log_ratios(of: Record, method: str, other: str) -> np.ndarray:
    ours, theirs = (by_dataset(of, name, of.settings["metric"]) for name in (method, other))
    return np.log([ours[dataset] / theirs[dataset] for dataset in ours])


def in_per_cent(logs: np.ndarray) -> str:
    low, high = map(per_cent, ttest_1samp(logs, 0).confidence_interval())
    return f"{signed(per_cent(logs.mean()), 1)}% {span((low, high), 1)}"


def beside_peers() -> TextTable:
    rows = []
    for task in TASKS:
        run = record(f"auto-committee/{task}")
        for number, peer in enumerate(PEERS):
            rows.append(["" if number else task, peer, *beside(run, "auto_committee", peer)])
    return TextTable("", ["task", "peer", *BESIDE], rows)


def beside(run: Record, method: str, other: str) -> list[str]:
    logs, time = log_ratios(run, method, other), cpu_seconds(run, method) / cpu_seconds(run, other)
    return [in_per_cent(logs), f"{(logs < 0).sum()} of {len(logs)}", f"{time:.2f}"]


def quick_committee() -> TextTable:
    rows = [
        [task, sets, other, *beside(record(name), "auto_committee_quick", other)]
        for task in TASKS
        for sets, name, other in (
            ("all", f"medium-{task}", "lightgbm"),
            ("evaluation half", f"auto-committee/{task}", "lightgbm"),
            ("all", f"medium-{task}", "auto_committee"),
        )
    ]
    return TextTable("", ["task", "sets", "against", *BESIDE], rows)


def intervals() -> TextTable:
    with (ROOT / "results/auto-committee/intervals.csv").open(encoding="utf-8") as file:
        sets = list(csv.DictReader(file))

    def column(method: str, figure: str) -> np.ndarray:
        return np.array([float(one[f"{method}_{figure}"]) for one in sets])

    rows = []
    for method, name in (("full", "auto_committee"), ("quick", "auto_committee_quick"), ("peer", "LightGBM")):
        covered, logs = column(method, "coverage"), np.log(column(method, "width") / column("peer", "width"))
        widths = ["", ""] if method == "peer" else [in_per_cent(logs), f"{(logs < 0).sum()} of {len(logs)}"]
        worst = column(method, "worst_fifth").min()
        rows.append([name, f"{covered.min():.1f} to {covered.max():.1f}", f"{worst:.1f}", *widths])
    return TextTable(
        "", ["model", "rows covered, %", "in the worst fifth", "width against LightGBM's", "narrower on"], rows
    )


def without_flattering_sets() -> TextTable:
    rows = []
    for sets, name in (("evaluation half", "auto-committee/classification"), ("all", "medium-classification")):
        run = record(name)
        is_kept = [dataset not in FLATTERING for dataset in by_dataset(run, "auto_committee", run.settings["metric"])]
        for peer in ("catboost", "lightgbm_tuned", "realmlp"):
            logs = log_ratios(run, "auto_committee", peer)
            parts = [f"{in_per_cent(its)}, {(its < 0).sum()} of {len(its)}" for its in (logs, logs[is_kept])]
            rows.append([sets, peer, *parts])
    return TextTable("", ["sets", "peer", "our log-loss, and sets won", "without those sets"], rows)


def ingredients() -> TextTable:
    names = {
        "no_trees": "trees",
        "no_nets": "nets",
        "no_ramps": "ramps",
        "no_weighting": "weights for the kinds",
        "no_copies": "more than one member of a kind",
    }
    runs = [record(f"auto-committee/ingredients-{task}") for task in TASKS]
    rows = [[words, *(in_per_cent(log_ratios(run, name, "whole")) for run in runs)] for name, words in names.items()]
    return TextTable("", ["without", "log-loss, 9 sets", "RMSE, 7 sets"], rows)


def csv_table(name: str) -> TextTable:
    with (ROOT / "results" / name).open(encoding="utf-8", newline="") as file:
        headers, *rows = csv.reader(file)
    return TextTable(name, headers, without_repeats(rows, 1))


TABLES = {
    "headline": lambda: smoothing_table(record("table1")),
    "committees": lambda: committee_table(record("table1"), "nist-1992"),
    "misses": lambda: misses_table(record("audit"), "nist-1992"),
    "smoothing claims": lambda: primary_table(claims(), "smoothing"),
    "committee claims": lambda: primary_table(claims(), "committees"),
    "sensitivity": lambda: sensitivity_table(claims()),
    "two averages": two_averages,
    "audit": audit,
    "beyond": lambda: beyond_tables(record("beyond"))[0],
    "independence on tables": lambda: independence_tables(record("independence"))[0],
    "independence on digits": lambda: independence_tables(record("independence"))[1],
    "independence errors": lambda: independence_tables(record("independence"))[2],
    "selection": lambda: selection_tables(record("selection"))[0],
    "leaderboard": lambda: suite_tables(record("suite"))[0],
    "medium classification": lambda: suite_tables(record("medium-classification"))[0],
    "medium regression": lambda: suite_tables(record("medium-regression"))[0],
    "peers": beside_peers,
    "quick": quick_committee,
    "intervals": intervals,
    "flattering sets": without_flattering_sets,
    "ingredients": ingredients,
    "smoothing protocol": lambda: protocol("smoothing"),
    "committee protocol": lambda: protocol("committees"),
    "epoch times": epoch_times,
    "speed": speed,
    "commands": lambda: csv_table("commands.csv"),
    "gate": lambda: csv_table("gate.csv"),
}


def fill(page: str) -> str:
    def block(match: re.Match[str]) -> str:
        table = replace(TABLES[match[2]](), notes=(), lead="")
        return f"{match[1]}\n{as_markdown(table, title=False)}\n\n{match[3]}"

    return BLOCK.sub(block, page)


if __name__ == "__main__":
    pages = {path: path.read_text(encoding="utf-8") for path in (*ROOT.glob("docs/*.md"), ROOT / "results/README.md")}
    stale = [path for path, page in pages.items() if fill(page) != page]
    if stale and "--check" in sys.argv:
        sys.exit(f"Out of date: {', '.join(path.name for path in stale)}. Run `nox -s docs`.")
    for path in stale:
        path.write_text(fill(pages[path]), encoding="utf-8")
