"""What people read."""

import re

import numpy as np
import pytest

from mlpbench import read_record
from mlpbench.core.records import record as records
from mlpbench.papers.claim_tables import verdict_of
from mlpbench.papers.smoothing.plots import without_stripes
from mlpbench.report.cells import signed, span
from support import FIXTURES, ROOT

RESULTS = ROOT / "results"


def test_table_1_has_the_papers_shapes_on_one_screen(cli):
    brief = cli("show", RESULTS / "table1").out
    lines = [" ".join(line.split()) for line in brief.splitlines()]
    assert len(lines) <= 50
    assert {"MLP MLP_ST EDR continued training", "A easy A hard B easy B hard C easy C hard"} <= set(lines)
    assert {"published 90.35 ± 0.58 90.60 ± 0.34 90.25 ± 0.40 -", "published 17 11 64 28 38 27"} <= set(lines)
    assert "The committee paper gives 18 numbers. We match 9 of them and fall below 6." in brief
    detail = cli("show", RESULTS / "table1", "--detail").out
    assert (detail.startswith(brief), "N_ST 8, N_T 12, μ 1.6" in detail) == (True, True)


@pytest.mark.parametrize("form", ["table", "html", "csv"])
@pytest.mark.parametrize("name", ["table1", "all"])
def test_show_keeps_to_one_paper(cli, name, form):
    shown = cli("show", RESULTS / name, "--paper", "committees", "--format", form).out
    assert ("hard" in shown, "ripley" in re.sub(r'base64,[^"]*', "", shown).lower()) == (True, False)


def test_latex_has_booktabs_labels_symbols_and_no_code_names(cli):
    latex = cli("show", RESULTS / "table1", "--format", "latex").out
    assert [latex.count(part) for part in (r"\toprule", r"\caption{", r"\label{tab:")] == [2, 2, 2]
    assert (r"MLP$_{ST}$" in latex, r"\_" in latex, latex.isascii()) == (True, False, True)


def test_a_sweep_leads_with_its_winner_and_ends_with_its_notes(cli):
    first, *_, last = paragraphs = cli("show", RESULTS / "sweep-quick").out.split("\n\n")
    assert (first.startswith("The winner"), "best MLP" in first.replace("\n", " ")) == (True, True)
    assert [one for one in paragraphs if one.startswith("- ")] == [last]


def test_a_sweep_opens_with_its_controls_score(cli):
    opening = " ".join(cli("show", RESULTS / "sweep-quick").out.split("\n\n")[0].split())
    (control,) = (cell for cell in read_record(RESULTS / "sweep-quick").cells if cell.method == "mlp_continued")
    assert f"against {control.mean:.2f}% for its control" in opening


@pytest.mark.parametrize(
    ("asserts", "interval", "recorded", "words"),
    [
        ("beats", (0.04, 0.28), "holds", "real, but small"),
        ("beats", (0.04, 0.28), "not supported", "seems real, but small"),
        ("beats", (0.13, 0.77), "holds", "holds"),
        ("beats", (0.13, 0.77), "inconclusive", "seems real"),
        ("beats", (-0.66, 0.13), "inconclusive", "little or no gain"),
        ("beats", (-0.2, 0.2), "not supported", "little or no gain"),
        ("beats", (-0.2, 0.6), "inconclusive", "inconclusive"),
        ("beats", (-0.3, -0.1), "not supported", "seems reversed"),
        ("beats", (-0.3, -0.1), "reversed", "reversed, but small"),
        ("within", (-0.66, 0.13), "inconclusive", "inconclusive"),
        ("within", (0.6, 0.9), "not supported", "ruled out"),
        ("at least", (-0.2, -0.1), "holds", "holds"),
        (None, (0.04, 0.28), "not supported", "not supported"),
    ],
)
def test_a_verdict_is_put_in_words_that_fit_its_interval(asserts, interval, recorded, words):
    test = records.Test(
        protocol="plain", label="", ours="", estimate=0, interval=interval, unit="", margin=0.5, verdict=recorded
    )
    assert verdict_of(test.but(asserts=asserts)) == words


def test_the_report_opens_with_verdicts_and_folds_its_details(cli):
    page = cli("show", RESULTS / "all", "--format", "html").out
    assert re.findall("<h2>(.*?)</h2>", page) == ["Summary of verdicts", "Papers", "Figures", "Details"]
    assert page.count("<figcaption>") == page.count("<img") == 12
    assert "mlp_st_selected" not in page
    assert page.index("A committee trains several nets") < page.index("<nav") < page.index("<h2>")
    links = re.findall('href="#(.*?)"', page)
    assert len(links) > 12
    assert set(links) <= set(re.findall(' id="(.*?)"', page))


def test_no_committed_claim_waits_and_both_controls_are_reported():
    record = read_record(RESULTS / "all")
    assert [claim.id for claim in record.claims if set(claim.evidence.verdicts) != {"paper", "plain"}] == []
    assert {"mlp_continued_selected", "mlp_continued_best"} <= {cell.method for cell in record.cells}


def test_check_judges_the_runs_under_claims_whose_statistics_were_corrected(cli):
    outcome = cli("check", FIXTURES / "format-1/claims.json")
    assert (outcome.code, "corrected the statistics" in outcome.out) == (0, True)


def test_bins_that_no_accuracy_can_fall_in_are_closed_and_a_real_gap_stays():
    counts, edges = without_stripes(
        np.array([[1], [0], [2], [3], [0], [4], [0], [0], [0], [0], [0], [5]]), np.arange(13)
    )
    assert counts.ravel().tolist() == [1, 2, 3, 4, 0, 0, 0, 0, 0, 5]
    assert edges.tolist() == [0, 1.5, 3, 4.5, 6, 7, 8, 9, 10, 11, 12]


def test_print_shows_no_negative_zero_and_no_impossible_interval():
    assert (signed(-0.001), span((-130, 0.004), possible=(-100, 100))) == ("0.00", "[-100.00, 0.00]")
