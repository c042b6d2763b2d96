import csv
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest

from support import runs_of

QUICK = ("--runs", 3, "--max-epochs", 40, "--format", "json")
RULES = ("best", "average", "weighted", "probability", "product", "vote")
DEFAULTS = {"mlp", "mlp_st", "mlp_continued", "edr", "label_smoothing", "majority", "logistic", "forest", "boosting"}
DEFAULTS |= {"auto_committee"} | {f"{nets}/{rule}" for nets in ("init", "subsets") for rule in RULES}


def write_blobs(name, classes, sizes=(60, 30), seed=0, header=("x", "z", "y")):
    rng, labels = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        rows = [
            [f"{3 * label + rng.normal():.4f}", f"{3 * (label % 2) + rng.normal():.4f}", classes[label]]
            for label in labels
        ]
        csv.writer(file).writerows([header, *rows])


def cells_of(record, metric):
    return {cell["method"]: cell for cell in record["cells"] if cell["metric"] == metric}


def test_every_method_runs_and_is_judged_against_the_mlp(cli):
    write_blobs("data.csv", "ab")
    outcome = cli("compare", "data.csv", *QUICK, "--out", "here")
    accuracy, balanced, difference = (
        cells_of(outcome.json, name) for name in ("accuracy", "balanced_accuracy", "difference")
    )
    assert set(accuracy) == DEFAULTS == set(outcome.json["methods"])
    assert (accuracy["majority"]["mean"], balanced["majority"]["mean"]) == (pytest.approx(200 / 3), 50)
    assert accuracy["mlp"]["mean"] > 90
    np.testing.assert_allclose(
        difference["edr"]["runs"], np.subtract(accuracy["edr"]["runs"], accuracy["mlp"]["runs"]), atol=1e-9
    )
    assert (difference["majority"]["verdict"], difference["logistic"]["verdict"]) == ("hurts", "cannot tell")
    assert "90 rows, 2 features" in outcome.err
    assert Path("here/differences.pdf").exists()


def test_the_record_shows_the_values_that_were_really_used(cli):
    write_blobs("data.csv", "ab")
    record = cli("compare", "data.csv", "--method", "forest", *QUICK, "--out", "here").json
    rates = [run["learning_rate"] for run in record["series"]["selected/mlp"]]
    assert (rates, record["settings"]["setup"]["schedule"]["learning_rate"]) == ([0.01] * 3, 0.01)
    assert (record["settings"]["methods"], record["methods"]["forest"]["fixed"]["n_estimators"]) == (
        ["mlp", "forest"],
        100,
    )
    assert "scikit-learn" in record["provenance"]["versions"]
    assert re.search(r"Selected most often: mlp n=\d+ learning_rate=0.01 \(\d of 3", cli("show", "here").out)


def test_methods_lists_each_name_and_whether_it_runs_by_default(cli):
    listed = cli("methods", "--format", "json").json
    assert {row["name"] for row in listed if row["runs"] == "by default"} == DEFAULTS


def test_runs_that_agree_exactly_still_get_an_interval(cli):
    write_blobs("data.csv", "ab")
    tied = [
        cell
        for cell in cells_of(cli("compare", "data.csv", *QUICK).json, "difference").values()
        if not any(cell["runs"])
    ]
    assert tied
    # t(0.975, 2) × one of 18 test rows × sqrt(1/3 + 18/72)
    assert all(cell["interval"] == pytest.approx([-18.257, 18.257], abs=1e-3) for cell in tied)


def test_label_spellings_change_no_number_and_are_kept(cli):
    numbers = []
    for classes in (("A", "B"), ("0", "1"), ("1", "-1"), ("2", "4"), ("zebra", "dog")):
        write_blobs("data.csv", classes)
        record = cli("compare", "data.csv", *QUICK, "--runs", 1).json
        assert record["series"]["classes"] == list(classes)
        numbers.append(runs_of(record))
    assert all(found == numbers[0] for found in numbers)


def test_with_more_classes_every_method_runs_too(cli):
    write_blobs("data.csv", "abc", (30, 30, 30))
    record = cli("compare", "data.csv", *QUICK).json
    assert set(cells_of(record, "accuracy")) == DEFAULTS
    assert cells_of(record, "accuracy")["init/product"]["mean"] > 85
    assert cells_of(record, "accuracy")["mlp_st"]["mean"] > 85


def test_a_fixed_test_files_labels_select_nothing(cli):
    write_blobs("data.csv", "ab")
    records = []
    for classes in ("ab", "ba"):
        write_blobs("test.csv", classes, (10, 10), seed=1)
        records.append(cli("compare", "data.csv", "--test", "test.csv", *QUICK).json)
    first, second = (
        {key: its for key, its in one["series"].items() if key.startswith(("selected/", "ties/"))} for one in records
    )
    assert first == second != {}
    honest, flipped = (cells_of(record, "accuracy") for record in records)
    assert all(np.add(honest[method]["runs"], flipped[method]["runs"]).tolist() == [100] * 3 for method in honest)


def test_check_notices_a_changed_file_and_finds_it_from_elsewhere(cli, monkeypatch):
    write_blobs("data.csv", "ab")
    cli("compare", "data.csv", *QUICK, "--out", "here")
    monkeypatch.chdir("here")
    assert cli("check", "result.json").code == 0
    write_blobs("../data.csv", "ab", seed=1)
    changed = cli("check", "result.json", "--tolerance", 100)
    assert (changed.code, "data data.csv" in changed.out) == (1, True)


def test_a_table_with_most_rows_in_classes_of_under_five_is_refused(cli):
    write_blobs("data.csv", "ab", (4, 4))
    cli("compare", "data.csv").refused("too small")
    write_blobs("data.csv", "ab", (5, 4))
    assert cli("compare", "data.csv", *QUICK).code == 0


def test_divergence_names_the_rate_and_prints_no_accuracy(cli):
    Path("data.csv").write_text("x,y\n" + "1,a\n2,a\n8,b\n9,b\n" * 5)
    outcome = cli("compare", "data.csv", "--learning-rate", 1e6, "--runs", 1)
    assert (outcome.code, outcome.out, "learning rate 1e+06" in outcome.err) == (1, "", True)


def test_users_text_stays_text_in_every_format(cli):
    name = "=a$^$_&.csv"
    write_blobs(name, ("<b>&", "=1+1|\x1b[2J_%"), header=("@x", "[z](u)", "\\y"))
    assert cli("compare", name, *QUICK, "--out", "here").code == 0
    for command in (("show", "here"), ("inspect", name)):
        shown = {form: cli(*command, "--format", form).out for form in ("table", "html", "latex", "markdown", "csv")}
        assert "\x1b" not in shown["table"]
        assert ("<b>" in shown["html"], "&lt;b&gt;&amp;" in shown["html"]) == (False, True)
        assert r"$<$b$>$\&" in shown["latex"]
        assert r"2J\_\%" in shown["latex"]
        assert r"\<b\>\&" in shown["markdown"]
        assert r"=1+1\|" in shown["markdown"]
        cells = [cell for row in csv.reader(io.StringIO(shown["csv"])) for cell in row]
        assert [cell for cell in cells if cell.startswith(("=", "@"))] == []
        assert any(cell.startswith("'=") for cell in cells)


def test_a_long_name_wraps_and_labels_that_look_like_numbers_stay_as_they_are(cli):
    write_blobs("data.csv", ("1,000", "1e3x"), header=("x" * 150, "z", "y"))
    shown = cli("inspect", "data.csv").out
    assert max(map(len, shown.splitlines())) <= 100
    assert "\n1,000 " in shown


def test_tied_votes_are_counted(cli):
    outcome = cli("compare", "uci/glass", "--method", "subsets/vote", "--runs", 2, "--max-epochs", 30, "--out", "run")
    tied = json.loads(Path("run/result.json").read_text())["series"]["tied_votes/subsets/vote"]
    assert 0 < sum(tied) < 43
    assert f"subsets/vote {sum(tied)}." in " ".join((outcome.out + cli("show", "run", "--detail").out).split())
