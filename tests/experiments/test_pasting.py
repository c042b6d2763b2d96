"""Tables and figures that go into a paper."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from mlpbench import format_record, read_record
from mlpbench.benchmark.output.plots import suite_figures
from mlpbench.experiments.documents import LAYOUTS
from mlpbench.papers.tables import part
from mlpbench.report.latex import as_latex
from mlpbench.report.table import TextTable
from support import FIXTURES, ROOT

RESULTS = ROOT / "results"
NAMES = TextTable("Продажи 東京", ["name", "N_T"], [["BRAIN_TUMOR", "LOAN_STATUS"], ["Évry ðą 🙂", "MLP_ST_2"]])


def test_a_users_name_is_no_symbol_of_ours():
    assert r"BRAIN\_TUMOR & LOAN\_STATUS" in as_latex(NAMES)
    assert ("name & $N_T$" in as_latex(NAMES), r"MLP\_ST\_2" in as_latex(NAMES)) == (True, True)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_kind_of_record_compiles_and_stays_on_the_page():
    folders = ("table1", "sweep-quick", "all", "beyond", "independence", "suite", "medium-regression", "speed")
    records = [*(read_record(RESULTS / name) for name in folders), read_record(FIXTURES / "format-3/compare.json")]
    records += [part(records[2], name) for name in ("figures", "claims", "audit")]
    assert {record.experiment for record in records} == set(LAYOUTS)
    body = "\n\\clearpage\n".join([as_latex(NAMES), *(format_record(one, "latex", detail=True) for one in records)])
    page = rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{body}\end{{document}}"
    Path("all.tex").write_text(page, encoding="utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"], capture_output=True)
    log = done.stdout.decode("latin-1")
    assert done.returncode == 0, log[-2000:]
    assert re.findall(r"Overfull.*|Float too large.*", log) == []


def test_show_gives_just_the_methods_asked_for_with_the_whole_records_ranks(cli):
    chosen = ("show", RESULTS / "medium-regression", "--method", "catboost", "--method", "auto_committee")
    rows = [line.split(" & ")[0] for line in cli(*chosen, "--format", "latex").out.splitlines() if " & " in line]
    assert rows[:4] == ["method", "catboost", r"auto\_committee", "dataset"]
    whole = cli(*chosen[:2]).out
    (line,) = (one.split() for one in cli(*chosen).out.splitlines() if one.startswith("catboost"))
    assert line in [one.split() for one in whole.splitlines()]
    assert {cell["method"] for cell in cli(*chosen, "--format", "json").json["cells"]} == {"catboost", "auto_committee"}
    assert "<table>" in cli(*chosen, "--format", "html").out
    assert "logistic" not in cli("show", FIXTURES / "format-3/compare.json", "--method", "edr").out
    cli(*chosen, "--method", "nobody").refused("nobody", "catboost")
    cli("show", RESULTS / "table1", "--method", "mlp").refused("compare or suite")


def test_the_figure_of_ranks_shows_every_pair_that_the_tests_cannot_tell_apart():
    record = read_record(RESULTS / "suite")
    ranks, (panel,) = record.ranking.mean_ranks, suite_figures(record)["critical-difference"].axes
    rings = {(x, row) for line in panel.lines if "rival" in line.get_label() for x, row in line.get_xydata().tolist()}
    alike = [(one.a, one.b) for one in record.ranking.pairs if one.p_holm >= 0.05 and {one.a, one.b} <= ranks.keys()]
    assert rings == {(ranks[a], list(ranks).index(b)) for pair in alike for a, b in (pair, pair[::-1])} != set()


@pytest.mark.parametrize(("metric", "rule"), [("log_loss", "init/average"), ("accuracy", "init/probability")])
def test_the_output_average_stands_for_a_committee_where_probabilities_are_judged(cli, metric, rule):
    for command in (("show", RESULTS / "medium-classification"), ("suite", "uci/iris", "uci/wine", "--stored")):
        ranked = cli(*command, "--metric", metric, "--format", "json").json["ranking"]["mean_ranks"]
        assert [name for name in ranked if name.startswith("init/")] == [rule]
