import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from mlpbench import read_record
from mlpbench.core.fingerprint import PACKAGE
from mlpbench.core.records.record import FORMAT_VERSION
from support import FIXTURES, TINY_SWEEP, assert_opens_whole, spawn

FORMAT_1 = FIXTURES / "format-1"
EXPERIMENTS = ("table1", "sweep", "figures", "claims", "audit", "all", "compare")
RECORD = Path("here/result.json")


@pytest.fixture
def edit(cli):
    """Makes a small record, and returns a way to change it."""
    cli(*TINY_SWEEP, "--out", "here")

    def change(how):
        record = json.loads(RECORD.read_text())
        how(record)
        RECORD.write_text(json.dumps(record))

    return change


def shift(record, points):
    cell = record["cells"][0]
    cell.update(runs=[run + points for run in cell["runs"]], mean=cell["mean"] + points)


@pytest.mark.parametrize("name", [*EXPERIMENTS, "speed"])
def test_a_format_1_record_of_each_experiment_opens_whole(cli, name):
    path = FORMAT_1 / f"{name}.json"
    stored = json.loads(path.read_text())
    shown = cli("show", path, "--format", "json").json
    assert_opens_whole(shown, stored)
    assert read_record(path).to_frame()["mean"].tolist() == [cell["mean"] for cell in stored["cells"]]
    for form in ("table", "markdown", "latex", "csv"):
        assert cli("show", path, "--format", form).out.count("\n") > 3


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_a_format_1_record_of_each_experiment_still_repeats(cli, monkeypatch, name):
    monkeypatch.chdir(FIXTURES)
    outcome = cli("check", FORMAT_1 / f"{name}.json")
    assert outcome.code == 0, outcome.out


def test_the_report_holds_every_figure_and_needs_no_other_file(cli):
    page = cli("show", FORMAT_1 / "all.json", "--format", "html", "--figures", "drawn").out
    assert page.count('src="data:image/png') == page.count("src=") == len(list(Path("drawn").glob("*.pdf"))) == 6
    assert "http" not in page.split("base64,")[0]
    assert "verdicts" in page


def test_a_format_1_sweep_file_has_the_columns_of_a_new_one(edit):
    old, new = (pd.read_csv(folder / "sweep.csv.gz") for folder in (FORMAT_1, Path("here")))
    assert new[old.columns].equals(old)


@pytest.mark.parametrize("points", [0.3, -0.3])
def test_a_rise_fails_as_a_fall_does(cli, edit, points):
    edit(lambda record: shift(record, points))
    outcome = cli("check", RECORD, "--junit", "report.xml")
    old = read_record(RECORD).cells[0].mean
    assert outcome.code == 1
    assert f"ripley mlp accuracy: mean {old:.4f} -> {old - points:.4f}" in outcome.out
    failed = [case.get("name") for case in ElementTree.parse("report.xml").iter("testcase") if len(case)]
    assert failed == ["smoothing ripley mlp accuracy"]
    assert [cli("check", RECORD, "--tolerance", tolerance).code for tolerance in (0.2, 0.4)] == [1, 0]


def test_exact_means_run_by_run(cli, edit):
    edit(lambda record: record["cells"][1]["runs"].reverse())
    assert [cli("check", RECORD, *more).code for more in ((), ("--tolerance", 0))] == [1, 0]


@pytest.mark.parametrize(
    ("how", "said"),
    [
        (lambda record: record["cells"].append(record["cells"][0] | {"method": "svm"}), "missing from the new run"),
        (lambda record: record["provenance"]["data"].update(ripley="0" * 64), "data ripley"),
    ],
)
def test_a_missing_cell_or_changed_data_fails_at_any_tolerance(cli, edit, how, said):
    edit(how)
    outcome = cli("check", RECORD, "--tolerance", 100)
    assert (outcome.code, said in outcome.out) == (1, True)


def test_what_only_the_new_run_has_is_no_drift(cli, edit):
    edit(lambda record: (record["cells"].pop(), record["cells"][0]["params"].clear()))
    outcome = cli("check", RECORD)
    assert (outcome.code, "also measures 1 thing" in outcome.out) == (0, True)
    edit(lambda record: record["cells"][0]["params"].update(n=99))
    assert "params.n 99 ->" in cli("check", RECORD).out


def test_the_rerun_takes_the_recorded_settings_and_no_checkpoint(cli, edit):
    edit(lambda record: record["settings"]["setup"]["schedule"].update(patience=2))
    assert cli("check", RECORD).code == 1
    assert cli("check", RECORD, "--update").code == 0
    assert cli("check", RECORD).code == 0
    assert read_record(RECORD).settings["setup"]["schedule"]["patience"] == 2


@pytest.mark.parametrize(
    ("how", "said"),
    [
        (lambda record: record.update(format_version=FORMAT_VERSION + 1), "newer"),
        (lambda record: record.pop("format_version"), "format_version"),
        (lambda record: record.pop("cells"), "cells"),
        (lambda record: record.pop("settings"), "settings"),
        (lambda record: record.update(experiment="os.system"), "os.system"),
        (lambda record: record["cells"][0].update(mean=float("nan")), "NaN"),
        (lambda record: record["cells"][0].update(runs="high"), "cells.0.runs"),
        (lambda record: record["cells"].append(record["cells"][0]), "2 times"),
        (lambda record: record["settings"].update(runs=-1), "runs"),
        (lambda record: record["settings"]["setup"].update(dataset="iris"), "iris"),
        (lambda record: record["settings"]["space"].update(mlp_sizes=[]), "mlp_sizes"),
        (lambda record: record["settings"]["space"]["grid"].update(mu=[9]), "mu"),
    ],
)
def test_a_damaged_or_newer_record_is_refused_and_left_alone(cli, edit, how, said):
    edit(how)
    before = RECORD.read_bytes()
    cli("check", RECORD, "--update").refused(said)
    assert RECORD.read_bytes() == before


@pytest.mark.parametrize("content", [b"", b'{"format_version": 1, "cel', b"[1]", b"\x80\x04pickle"])
def test_a_file_that_is_no_record_is_refused(cli, content):
    Path("odd.json").write_bytes(content)
    for command in ("check", "show"):
        cli(command, "odd.json").refused("odd.json", "not a record")


@pytest.mark.parametrize(
    ("file", "was", "becomes", "moves", "stays"),
    [
        (
            "methods/smoothing/emphasized.py",
            "distance <= 0, alpha1, alpha2",
            "distance <= 0, alpha2, alpha1",
            "mlp_st acc",
            "mlp acc",
        ),
        ("methods/ensembles/rules.py", "np.log(p).sum(axis=0)", "np.log(p).max(axis=0)", "init/product", "init/vote"),
        (
            "kernels/online/stopping.py",
            'entry["best_epoch"] >= patience',
            'entry["best_epoch"] >= patience // 5',
            "mlp_st acc",
            "data",
        ),
    ],
    ids=["equation 2", "a combination rule", "the stopping rule"],
)
def test_the_gate_turns_red_when_the_method_changes(tmp_path_factory, file, was, becomes, moves, stays):
    shared = tmp_path_factory.getbasetemp() / "mutant"  # one place for all, so unchanged kernels compile once
    source = shutil.copytree(PACKAGE, shared / "mlpbench", dirs_exist_ok=True) / file
    text = source.read_text(encoding="utf-8")
    assert was in text
    source.write_text(text.replace(was, becomes), encoding="utf-8")
    outcome = spawn("check", FORMAT_1 / "table1.json", PYTHONPATH=str(shared), NUMBA_CACHE_DIR=str(shared))
    assert (outcome.code, moves in outcome.out, stays in outcome.out) == (1, True, False), outcome.out + outcome.err


def test_two_hidden_units_in_a_pass_give_the_same_numbers(tmp_path):
    """As AVX-512 takes them. The generic CPU below takes one."""
    with (shutil.copytree(PACKAGE, tmp_path / "mlpbench") / "kernels/simd/cpu.py").open(
        "a", encoding="utf-8"
    ) as source:
        source.write("UNITS_PER_PASS = 2\n")
    outcome = spawn("check", FORMAT_1 / "table1.json", PYTHONPATH=str(tmp_path), NUMBA_CACHE_DIR=str(tmp_path))
    assert (outcome.code, "Compiling" in outcome.err) == (0, True), outcome.out + outcome.err


def test_a_generic_cpu_with_no_writable_cache_gives_the_same_numbers(tmp_path):
    Path("a-file").touch()
    outcome = spawn(
        "check", FORMAT_1 / "table1.json", NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(tmp_path / "a-file")
    )
    assert outcome.code == 0, outcome.out + outcome.err
    assert "no writable cache" in outcome.err
