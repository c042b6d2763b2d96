import csv
import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mlpbench import read_record
from mlpbench.core.runner.runner import Runner
from mlpbench.data.datasets.load import load_digits, load_table
from mlpbench.methods.smoothing.grid import GRIDS
from mlpbench.nets.net import Schedule
from mlpbench.papers.committees import digits
from mlpbench.papers.committees.protocol import DigitSplit, committee_setup
from mlpbench.papers.paper import SweepSpace
from mlpbench.papers.smoothing.protocol import search_of, smoothing_setup
from support import ROOT, runs_of, same_weights, spawn

SMALL = ("reproduce", "table1", "--paper", "smoothing", "--runs", "3", "--format", "json")


def test_numbers_depend_on_the_seed_and_on_nothing_else(cli):
    one, two = (runs_of(cli(*SMALL, "--jobs", jobs).json) for jobs in (1, 2))
    assert one == two
    assert len(one) == 12
    assert runs_of(cli(*SMALL, "--seed", 1).json) != one
    alone = runs_of(cli(*SMALL, "--dataset", "ionosfera", "--runs", 2).json)
    assert alone == {name: runs[:2] for name, runs in one.items() if name[0] == "ionosphere"}


def test_calibrated_cells_say_so_under_the_paper_protocol_alone(cli):
    record = cli(*SMALL).json
    calibrated = {(cell["dataset"], cell["method"]) for cell in record["cells"] if cell["verdict"] == "calibrated"}
    assert calibrated == {("ripley", "mlp"), ("tictactoe", "mlp")} | {
        (name, "edr") for name in ("ripley", "ionosphere", "tictactoe")
    }
    assert list(record["origins"]["smoothing"].values()).count("calibrated") == 4
    plain = cli(*SMALL, "--protocol", "plain", "--dataset", "tictactoe")
    assert "calibrated" not in plain.out.lower()
    assert plain.json["cells"][0]["mean"] > 95  # one-hot coding makes the problem easy


def test_one_run_gives_strict_json_and_no_verdict(cli):
    cell = cli(*SMALL, "--runs", 1, "--dataset", "ionosphere").json["cells"][0]
    assert (cell["std"], cell["verdict"]) == (None, None)


def test_changing_the_test_labels_changes_no_net_and_no_selection():
    table = load_table("ionosphere")
    flipped = replace(table, labels=np.where(table.is_test, 1 - table.labels, table.labels))
    setup, space = smoothing_setup("ionosphere", "paper").but(edr_r=(2, 3)), SweepSpace.around(GRIDS["quick"])
    honest, altered = (search_of(data, setup, space, 2, 0).run(Runner()) for data in (table, flipped))
    for method, found in honest.items():
        for score in ("validation_error", "best_epoch"):
            np.testing.assert_array_equal(found.score(score), altered[method].score(score))
        np.testing.assert_array_equal(found.ranking.order, altered[method].ranking.order)
        np.testing.assert_allclose(found.score("test_accuracy") + altered[method].score("test_accuracy"), 100)


def test_changing_the_digits_test_labels_changes_no_member(monkeypatch):
    setup = committee_setup("nist", "paper").but(
        split=DigitSplit(train=300, validation=200, easy=200), schedule=Schedule(0.5, 3)
    )

    def committee():
        return digits.Population(setup, 1, 0, Runner()).study(lambda trained: trained, "codes")[0]

    honest, nist = committee(), load_digits("nist")
    parts = [honest.run.rows(part) for part in ("train", "validation", "easy", "hard")]
    assert len(np.unique(np.concatenate(parts))) == 700 + 34_051
    labels = nist.labels.copy()
    labels[np.concatenate(parts[2:])] = 0
    monkeypatch.setattr(digits, "load_digits", lambda _: replace(nist, labels=labels))
    assert all(same_weights(a.net, b.net) for a, b in zip(honest.members, committee().members, strict=True))
    assert len({member.code.words.tobytes() for member in honest.members}) == 5


def test_the_mlp_lands_near_the_figures_of_an_independent_implementation(cli):
    ours = runs_of(cli(*SMALL, "--runs", 10).json)
    independent = {"ripley": (90.34, 0.65), "ionosphere": (90.62, 1.24), "tictactoe": (68.80, 4.42)}
    for dataset, (mean, std) in independent.items():
        assert np.mean(ours[dataset, "mlp", "accuracy"]) == pytest.approx(mean, abs=3 * std / 10**0.5)


def test_single_digit_nets_err_as_those_of_an_independent_implementation_do(cli):
    ours = runs_of(cli("reproduce", "table1", "--paper", "committees", "--runs", 1, "--format", "json").json)
    for test, (low, high) in {"easy": (2.0, 5.3), "hard": (8.0, 14.0)}.items():
        for ensemble in ("init", "codes", "subsets"):
            (best,), (vote,) = (ours[f"nist-1992/{test}", f"{ensemble}/{rule}", "error"] for rule in ("best", "vote"))
            assert low < best < high
            assert ours[f"nist-1992/{test}", f"{ensemble}/vote", "error_reduction"] == [
                pytest.approx(100 * (1 - vote / best))
            ]


@pytest.mark.parametrize(
    ("arguments", "option"),
    [
        ("reproduce table1 --dataset ripley --runs 2 --sweep nope.json", "--sweep nope.json"),
        (f"reproduce figures --dataset ripley --runs 1 --protocol plain --sweep {ROOT}/results/table1-full", "--sweep"),
        ("sweep --dataset ripley --grid quick --dry-run --out here", "--out"),
        (f"show {ROOT}/results/table1 --figures here", "--figures"),
        (f"inspect {ROOT}/datasets/ripley.csv --sheet first", "--sheet"),
    ],
    ids=lambda value: value.split()[0],
)
def test_an_option_that_does_nothing_says_so(cli, arguments, option):
    outcome = cli(*arguments.split())
    (warning,) = (line for line in outcome.err.splitlines() if "does nothing" in line)
    assert (outcome.code, warning.startswith(f"Warning: {option}")) == (0, True)


def test_claims_name_the_sweep_that_they_found_lying_about(cli):
    shutil.copytree(ROOT / "results/table1-full", "runs/stray")
    printed = cli("reproduce", "claims", "--dataset", "ionosphere", "--runs", 2, "--out", "here").out
    assert "runs/stray/result.json" in printed
    assert read_record("here").settings["sweep_records"] == {"ionosphere/paper": "runs/stray/result.json"}


def test_a_changed_copy_of_settings_is_validated():
    with pytest.raises(ValueError, match="holdout"):
        smoothing_setup("ripley", "plain").but(holdout=2)
    with pytest.raises(ValueError, match="holdot"):
        smoothing_setup("ripley", "plain").but(holdot=0.1)


@pytest.mark.parametrize("form", ["table", "markdown", "latex", "csv", "json", "html"])
def test_show_prints_what_the_experiment_printed(cli, form):
    printed = cli(*SMALL, "--dataset", "ripley", "--out", "here", "--format", form)
    assert "90.35" in printed.out
    assert cli("show", "here/result.json", "--format", form).out == printed.out


@pytest.mark.parametrize("path", sorted(ROOT.glob("results/*/result.json")), ids=lambda path: path.parent.name)
def test_committed_records_fit_a_terminal_and_make_even_csv(cli, path):
    assert 40 < max(map(len, cli("show", path).out.splitlines())) <= 100
    rows = list(csv.reader(io.StringIO(cli("show", path, "--format", "csv").out)))
    assert {len(row) for row in rows} == {len(rows[0])}
    if (record := read_record(path)).experiment != "claims":  # whose rows are its claims' comparisons
        assert len(rows) == len(record.cells) + 1


def test_another_experiments_files_are_never_overwritten(cli):
    cli(*SMALL, "--dataset", "ripley", "--out", "here")
    before = Path("here/result.json").read_bytes()
    cli(*SMALL, "--dataset", "ripley", "--out", "here", "--seed", 1).refused("different experiment", "--out")
    assert Path("here/result.json").read_bytes() == before
    assert cli(*SMALL, "--dataset", "ripley", "--out", "here").code == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("reproduce table1 --dataset iris", "choose from ripley"),
        ("reproduce table1 --paper smoothing --dataset nist", "--paper"),
        ("reproduce table1 --runs 0", "--runs"),
        ("reproduce table2", "table1"),
        ("reproduce claims --runs 1", "at least 2"),
        ("reproduce claims --search full", "--sweep"),
        ("sweep --dataset nist", "digits"),
        ("sweep --dataset ripley --mu 1,x", "--mu"),
        ("sweep --dataset ripley --alpha1 0", "alpha1"),
        ("sweep --dataset ripley --learning-rate nan", "--learning-rate"),
        ("sweep --dataset ripley --runs 1000", "limit"),
        ("sweep --dataset ripley --target 0", "--target"),
        ("sweep --dataset absent.csv", "absent.csv"),
        ("show absent.json", "absent.json"),
        ("compare absent.csv", "absent.csv"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_folder(cli, arguments, cause):
    cli(*arguments.split()).refused(cause)
    assert not Path("runs").exists()


def test_a_pipe_gets_no_progress_bar_and_help_imports_nothing_heavy():
    outcome = spawn(*SMALL, "--dataset", "ripley")
    assert json.loads(outcome.out)["experiment"] == "table1"
    assert "nets" not in outcome.err
    imported = spawn("--help", PYTHONPROFILEIMPORTTIME="1").err
    assert "click" in imported
    assert "numpy" not in imported


def test_a_claim_waits_for_a_full_sweep_and_uses_one_that_is_named(cli):
    claims = ("reproduce", "claims", "--dataset", "ionosphere", "--runs", 2, "--format", "json", "--out", "here")

    def selected(record):
        return next(claim for claim in record["claims"] if claim["id"] == "beats-mlp-selected/ionosphere")

    waiting = selected(cli(*claims).json)
    assert (waiting["verdict"], waiting["evidence"]["tests"]) == ("inconclusive", [])
    assert waiting["evidence"]["waits_for"][0] == "mlpbench sweep --dataset ionosphere"
    record = cli(*claims, "--sweep", ROOT / "results/table1-full").json
    assert selected(record)["evidence"]["waits_for"] == ["mlpbench sweep --dataset ionosphere --protocol plain"]
    ours = {
        cell["method"]: cell["runs"]
        for cell in record["cells"]
        if cell["metric"] == "accuracy" and cell["params"]["protocol"] == "paper"
    }
    swept = {
        cell.method: cell.runs[:2]
        for cell in read_record(ROOT / "results/table1-full").cells
        if cell.dataset == "ionosphere"
    }
    assert (ours["mlp_st_selected"], ours["mlp_selected"]) == (swept["mlp_st"], swept["mlp"])
    cli(*claims, "--sweep", ROOT / "results/sweep-quick").refused("full grid")
    cli(*claims).refused("a full sweep that this run lacks", "--sweep")
    assert cli(*claims, "--sweep", ROOT / "results/table1-full").json["cells"] == record["cells"]


def test_the_audit_varies_one_choice_around_table_1(cli):
    cells = cli("audit", "--dataset", "tictactoe", "--runs", 2, "--format", "json", "--out", "here").json["cells"]
    table = runs_of(cli(*SMALL, "--dataset", "tictactoe", "--runs", 2).json)
    scores = [cell for cell in cells if cell["metric"] == "accuracy"]
    unchanged = [cell for cell in scores if cell["params"]["is_protocol"]]
    assert len(unchanged) == 8 * 4
    assert all(cell["runs"] == table["tictactoe", cell["method"], "accuracy"] for cell in unchanged)
    moved = {
        (cell["params"]["varied"], cell["method"])
        for cell in scores
        if cell["runs"] != table["tictactoe", cell["method"], "accuracy"]
    }
    assert {choice for choice, _ in moved} == {cell["params"]["varied"] for cell in scores}
    assert {method for choice, method in moved if choice in ("edr_r", "stop_on")} == {"edr", "mlp_st"}
    assert Path("here/audit.png").read_bytes().startswith(b"\x89PNG")


def test_reading_a_table_or_a_record_from_python_does_without_the_compiler():
    code = "import mlpbench as m, sys; m.read_table('ripley'); m.format_record(m.read_record(sys.argv[1]))"
    command = [sys.executable, "-X", "importtime", "-c", code, ROOT / "results" / "table1"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert ("pandas" in imported, "llvmlite" in imported) == (True, False)
