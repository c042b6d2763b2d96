"""No command destroys a file."""

import shutil
from pathlib import Path

import pytest

import mlpbench
from support import FIXTURES, ROOT, TINY_SWEEP

MODEL, ROWS = FIXTURES / "format-3/models/mlp-orchards.model", FIXTURES / "format-3/orchards-new.csv"
CHEAP = ("--method", "logistic", "--baseline", "majority", "--folds", 2)


@pytest.fixture
def refuses(cli, monkeypatch):
    def run(file, *command):
        before = Path(file).read_bytes()
        with monkeypatch.context() as patch:
            patch.setattr("mlpbench.core.experiment.Experiment.run", lambda *_: pytest.fail("it trained"))
            cli(*command).refused(Path(file).name, "not overwritten")
        assert Path(file).read_bytes() == before

    return run


@pytest.fixture
def data():
    return shutil.copy(ROOT / "datasets/ionosphere.csv", "data.csv")


def test_output_replaces_no_model_record_data_or_protected_file(cli, refuses, data):
    cli("compare", data, *CHEAP, "--out", "here")
    shutil.copy(MODEL, "other.model")
    shutil.copy(FIXTURES / "format-1/sweep.json", "other.json")
    cli("predict", MODEL, ROWS, "--output", "protected.csv")
    Path("protected.csv").chmod(0o444)
    for file in ("other.model", "other.json", "here/result.json", data, "protected.csv"):
        refuses(file, "predict", MODEL, ROWS, "--output", file)
        refuses(file, "show", "here", "--output", file)
    refuses("other.json", "show", "here", "--format", "json", "--output", "other.json")


def test_output_replaces_what_it_wrote_and_predict_nothing_else(cli, refuses):
    record = FIXTURES / "format-1/compare.json"
    for _ in range(2):
        assert cli("predict", MODEL, ROWS, "--output", "answers.csv").code == 0
        assert cli("show", record, "--format", "latex", "--output", "table.tex", "--figures", "drawn").code == 0
        assert cli("show", record, "--format", "json", "--output", "copy.json").code == 0
        assert cli("explain", MODEL, ROWS, "--out", "why").code == 0
    refuses("table.tex", "predict", MODEL, ROWS, "--output", "table.tex")
    for file, command in [
        ("drawn/differences.pdf", ("show", record, "--figures", "drawn")),
        ("why/effects.png", ("explain", MODEL, ROWS, "--out", "why")),
    ]:
        Path(file).write_text("mine")
        refuses(file, *command)


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("report.html", ("compare", "uci/iris", "--format", "html")),
        ("differences.png", ("compare", "uci/iris")),
        ("predictions.csv.gz", ("compare", "uci/iris")),
        ("uci-iris/predictions.csv.gz", ("suite", "uci/iris")),
        ("sweep.csv.gz", TINY_SWEEP),
        ("grid-ripley-mu-alpha.pdf", TINY_SWEEP),
        ("sweep-ripley/sweep.csv.gz", ("reproduce", "table1", "--search", "full", "--dataset", "ripley")),
        ("audit.png", ("audit", "--dataset", "ripley")),
    ],
)
def test_a_users_own_file_in_the_folder_is_refused_before_any_training(refuses, file, command):
    path = Path("u", file)
    path.parent.mkdir(parents=True)
    path.write_text("mine")
    refuses(path, *command, "--out", "u")


def test_a_file_of_ours_that_is_now_the_input_is_refused(cli, refuses):
    cli("compare", "uci/iris", *CHEAP, "--out", "u")
    Path("u/result.json").unlink()
    options = ("--target", "label", "--ignore", "p_Iris-setosa", "--out", "u")
    refuses("u/predictions.csv.gz", "compare", "u/predictions.csv.gz", *CHEAP, *options[:2], *options[-2:])


def test_a_protected_record_or_model_stays(cli, refuses, data):
    cli("compare", data, *CHEAP, "--out", "here")
    shutil.copy(MODEL, "kept.model")
    for file in ("here/result.json", "kept.model"):
        Path(file).chmod(0o444)
    refuses("here/result.json", "compare", data, *CHEAP, "--out", "here")
    refuses("here/result.json", "check", "here", "--update")
    refuses("kept.model", "train", data, "--out", "kept.model")
    with pytest.raises(mlpbench.InputError, match="write-protected"):
        mlpbench.save_model(mlpbench.load_model(MODEL), "kept.model")
