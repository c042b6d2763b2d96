"""Write the docs' generated tables from results/. With --check, only report those that are out of date."""

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from mlpbench.papers.registry import papers
from mlpbench.records.record import Record, read_record
from mlpbench.render.cells import find, part, spread
from mlpbench.render.claims import verdict_table
from mlpbench.render.speed import speed_tables
from mlpbench.render.table import TextTable, as_markdown
from mlpbench.render.table1 import committee_details as committee_table
from mlpbench.render.table1 import smoothing_details as smoothing_table

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"(<!-- table: ([\w -]+) -->\n).*?(<!-- end -->)", re.DOTALL)
MACHINES = {"Zen 3": "speed-zen3", "Zen 4": "speed-zen4", "Zen 5": "speed-zen5", "Xeon": "speed-xeon"}


@cache
def record(name: str) -> Record:
    return read_record(ROOT / "results" / name)


def headline() -> TextTable:
    methods, rows = ("mlp", "mlp_st", "mlp_continued", "edr"), []
    for dataset in ("ripley", "ionosphere", "tictactoe"):
        cells = [find(record("table1").cells, dataset=dataset, method=method)[0] for method in methods]
        rows.append([dataset, "ours", *(spread(cell) + "†" * (cell.verdict == "calibrated") for cell in cells)])
        rows.append(["", "published", *(spread(cell.published) for cell in cells)])
    return TextTable("", ["test accuracy %", "", *methods], rows)


def grids() -> TextTable:
    rows = []
    for sweep in record("table1-full").sweeps:
        assert sweep.published
        tests = (f"{ranked.test_accuracy:.2f}" for ranked in (sweep.top[0], sweep.published, sweep.omniscient))
        rows.append([sweep.dataset, *tests, f"{sweep.published.rank:,}", f"{sweep.ties:,}"])
    headers = [
        "test accuracy %",
        "our winner",
        "published optimum",
        "omniscient",
        "published optimum's rank",
        "settings in first place",
    ]
    return TextTable("", headers, rows)


def gains() -> TextTable:
    rows = []
    for claim in record("all").claims:
        key, _, data = claim.id.partition("/")
        if (
            key in ("beats-mlp", "beats-mlp-selected", "beats-continued", "beats-continued-selected", "beats-restarts")
            and data != "ripley"
        ):
            shown = {
                test.protocol: "{:+.2f} [{:+.2f}, {:+.2f}]".format(test.estimate, *test.interval)
                for test in claim.evidence.tests
            }
            rows.append([data, claim.evidence.tests[0].label, shown["paper"], shown.get("plain", "not run")])
    return TextTable("", ["data", "difference in points", "paper", "plain"], rows)


def audit() -> TextTable:
    cells, rows = part(record("all"), "audit").cells, []
    for choice in dict.fromkeys(cell.params["varied"] for cell in find(cells, paper="smoothing")):
        method, row = {"stop_on": "mlp_st", "edr_r": "edr"}.get(str(choice), "mlp"), []
        for dataset in ("ripley", "ionosphere", "tictactoe"):
            found = find(cells, dataset=dataset, method=method, metric="accuracy")
            means = [cell.mean for cell in found if cell.params["varied"] == choice]
            row.append(f"{min(means):.1f} to {max(means):.1f}" if means else "-")
        rows.append([str(choice), method, *row])
    return TextTable("", ["choice varied", "accuracy % of", "ripley", "ionosphere", "tictactoe"], rows)


def averages() -> TextTable:
    table = committee_table(record("table1"))
    return replace(table, rows=[row for row in table.rows if row[2] in ("best", "average")])


def across_machines(table: int) -> Iterator[tuple[Sequence[str], ...]]:
    """Each row of one of `speed`'s tables, as every machine has it."""
    return zip(*(speed_tables(record(name))[table].rows for name in MACHINES.values()), strict=True)


def epoch_times() -> TextTable:
    rows = [[*same[0][:2], *(f"{time} ({ratio}×)" for *_, time, ratio in same)] for same in across_machines(0)]
    return TextTable("", ["shape", "µs an epoch (over ours)", *MACHINES], rows)


def speed() -> TextTable:
    rows = [[*same[0][:2], *(row[2] for row in same), same[0][3]] for same in across_machines(1)]
    return TextTable("", ["quantity", "on", *MACHINES, "unit"], rows)


def protocol(paper: str) -> TextTable:
    (choices,) = (one.choices for one in papers() if one.name == paper)
    rows = [[choice.setting, choice.value, choice.origin, choice.plain_value] for choice in choices]
    return TextTable("", ["setting", "paper", "origin", "plain, where it differs"], rows)


TABLES = {
    "headline": headline,
    "full search": lambda: smoothing_table(record("table1-full")),
    "grids": grids,
    "gains": gains,
    "audit": audit,
    "averages": averages,
    "smoothing claims": lambda: verdict_table(part(record("all"), "claims"), "smoothing"),
    "committee claims": lambda: verdict_table(part(record("all"), "claims"), "committees"),
    "smoothing protocol": lambda: protocol("smoothing"),
    "committee protocol": lambda: protocol("committees"),
    "epoch times": epoch_times,
    "speed": speed,
}


def fill(page: str) -> str:
    def block(match: re.Match[str]) -> str:
        return f"{match[1]}\n{as_markdown(replace(TABLES[match[2]](), notes=()), title=False)}\n\n{match[3]}"

    return BLOCK.sub(block, page)


if __name__ == "__main__":
    pages = {path: path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}
    stale = [path for path, page in pages.items() if fill(page) != page]
    if stale and "--check" in sys.argv:
        sys.exit(f"Out of date: {', '.join(path.name for path in stale)}. Run `nox -s docs`.")
    for path in stale:
        path.write_text(fill(pages[path]), encoding="utf-8")
