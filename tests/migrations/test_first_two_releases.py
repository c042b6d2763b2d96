"""What was written against a release, or stored with it, keeps working. Each release's own code made its fixtures."""

import inspect
import io
import json
import pickle
import re
import shlex
import shutil
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest

import mlpbench
from mlpbench.cli import cli as commands
from support import FIXTURES, assert_opens_whole, lost_keys, runs_of

FORMAT_1 = FIXTURES / "format-1"
FORMAT_2 = FIXTURES / "format-2"
RERUNS = {
    (home, name): rerun
    for home in (FORMAT_1 / "reruns", FORMAT_2)
    for name, rerun in json.loads((home / "commands.json").read_text()).items()
    if name not in ("compare-dates", "beyond")  # a corrected misread, and a study that `check` runs below
}
FLOAT32 = 1e-6  # in which the first recipe's kernel answered
ANSWERS_2 = json.loads((FORMAT_2 / "estimators/answers.json").read_text())
ANSWERS = json.loads((FORMAT_1 / "estimators/answers.json").read_text())
INTERFACES = {home.name: json.loads((home / "interface.json").read_text()) for home in (FORMAT_1, FORMAT_2)}


@pytest.mark.parametrize(("home", "name"), RERUNS, ids=lambda part: getattr(part, "name", part))
def test_a_released_command_runs_again_into_its_folder_and_keeps_its_numbers_and_keys(cli, home, name):
    shutil.copytree(home, ".", dirs_exist_ok=True)
    folder = Path(RERUNS[home, name]["folder"])
    folder.mkdir(parents=True)
    shutil.copy(f"{name}.json", folder / "result.json")
    old = json.loads((folder / "result.json").read_text())

    new = cli(*shlex.split(RERUNS[home, name]["command"]), "--format", "json", "--quiet", "--out", folder).json

    assert json.loads((folder / "result.json").read_text()) == new
    for (dataset, method, metric), runs in runs_of(old).items():
        if method != "auto_committee":  # which may get better
            assert runs_of(new)[dataset, method, metric] == (
                pytest.approx(runs, rel=1e-4) if metric in ("auc", "log_loss") else runs
            )
    assert lost_keys(old, new) == set()
    columns = RERUNS[home, name]["csv_columns"]
    assert cli("show", folder, "--format", "csv").out.splitlines()[0].split(",")[: len(columns)] == columns


@pytest.mark.parametrize("name", ["compare", "compare-classes", "compare-test", "sweep"])
def test_a_released_record_of_a_users_file_passes_check(cli, monkeypatch, name):
    monkeypatch.chdir(FORMAT_1 / "reruns")
    outcome = cli("check", f"{name}.json")
    assert outcome.code == 0, outcome.out


@pytest.mark.parametrize("name", ANSWERS)
def test_a_released_pickle_predicts_as_it_did(name):
    estimator = pickle.loads((FORMAT_1 / f"estimators/{name}.pickle").read_bytes())
    x = pd.read_csv(FORMAT_1 / "reruns/trees.csv").drop(columns="kind")
    if not hasattr(estimator, "feature_names_in_"):
        x = x.to_numpy()
    assert estimator.predict(x).tolist() == ANSWERS[name]["predict"]
    np.testing.assert_allclose(estimator.predict_proba(x), ANSWERS[name]["predict_proba"], atol=1e-11)
    assert estimator.get_params()["max_epochs"] == 30
    assert estimator.fit(x, np.arange(len(x)) % 2).classes_.tolist() == [0, 1]


@pytest.mark.parametrize("name", ["compare", "compare-groups", "compare-twins", "suite", "beyond"])
def test_a_record_of_format_2_opens_whole_and_passes_check(cli, monkeypatch, name):
    monkeypatch.chdir(FORMAT_2)
    assert_opens_whole(
        cli("show", f"{name}.json", "--format", "json").json, json.loads(Path(f"{name}.json").read_text())
    )
    outcome = cli("check", f"{name}.json")
    if name in ("compare-groups", "compare-twins"):
        outcome.refused("only an earlier recipe of auto_committee", "--update")
    else:
        assert outcome.code == 0, outcome.out


def test_a_record_of_a_table_that_was_misread_fails_check(cli, monkeypatch):
    monkeypatch.chdir(FORMAT_2)
    outcome = cli("check", "compare-dates.json")
    assert outcome.code == 1
    assert "dated.csv: checksum" in outcome.out
    assert "now read differently" in outcome.out


@pytest.fixture
def first_recipe(tmp_path):
    """A suite of mlp, init and the strong committee's first recipe, as the second release recorded it."""
    shutil.copy(FORMAT_2 / "farms.csv", tmp_path)
    return json.loads((FORMAT_2 / "suite.json").read_text())


def test_check_judges_all_but_an_earlier_recipe_and_update_renews_that(cli, first_recipe):
    Path("old.json").write_text(json.dumps(first_recipe))
    outcome = cli("check", "old.json")
    assert (outcome.code, "Not checked: 12 cells and the ranking" in outcome.out) == (0, True), outcome.out
    first_recipe["cells"][0]["runs"][0] += 1
    Path("moved.json").write_text(json.dumps(first_recipe))
    assert cli("check", "moved.json").code == 1
    assert "Updated" in cli("check", "old.json", "--update").out
    assert "Not checked" not in cli("check", "old.json").out
    assert mlpbench.read_record("old.json").settings["recipe"] > 1


def test_check_refuses_a_record_of_nothing_but_an_earlier_recipe(cli, first_recipe):
    first_recipe["cells"] = [cell for cell in first_recipe["cells"] if cell["method"] == "auto_committee"]
    Path("old.json").write_text(json.dumps(first_recipe))
    cli("check", "old.json").refused("nothing can be checked", "--update")


@pytest.mark.parametrize("name", ["farms", "dated", "marked", "switches"])
def test_a_model_of_the_second_release_answers_as_it_did(cli, name):
    printed = cli("predict", FORMAT_2 / f"models/{name}.model", FORMAT_2 / f"{name}.csv").out
    expected = pd.read_csv(FORMAT_2 / f"models/{name}.csv")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(printed)), expected, rtol=1e-9, atol=FLOAT32)


def test_a_pickle_of_a_loaded_model_answers_as_it_did():
    model = pickle.loads((FORMAT_2 / "models/marked.pickle").read_bytes())
    expected = pd.read_csv(FORMAT_2 / "models/marked.csv").iloc[:, 1:]
    np.testing.assert_allclose(model.predict_proba(FORMAT_2 / "marked.csv"), expected, rtol=1e-9)


@pytest.mark.parametrize("name", ANSWERS_2)
def test_a_pickle_of_the_second_release_predicts_as_it_did(name):
    estimator = pickle.loads((FORMAT_2 / f"estimators/{name}.pickle").read_bytes())
    dated = pd.read_csv(FORMAT_2 / "dated.csv", parse_dates=["sown"]).drop(columns="crop")
    numbers = dated[["acres", "rain"]].fillna(600)
    tables = {"dated": dated, "farms": dated.drop(columns="sown"), "numbers": numbers, "array": numbers.to_numpy()}
    x = tables[ANSWERS_2[name]["table"]]
    assert estimator.predict(x).tolist() == ANSWERS_2[name]["predict"]
    np.testing.assert_allclose(estimator.predict_proba(x), ANSWERS_2[name]["predict_proba"], atol=FLOAT32)
    assert estimator.fit(x, np.arange(len(x)) % 2).classes_.tolist() == [0, 1]


@pytest.mark.parametrize("release", INTERFACES)
def test_every_released_option_keeps_its_default_and_its_choices(release):
    for name, released in INTERFACES[release]["options"].items():
        command, flag = name.split(" ", 1)
        parameters = commands.commands[command].params
        if flag.startswith("argument"):
            parameter = parameters[int(flag.split()[1])]
            assert isinstance(parameter, click.Argument)
        else:
            (parameter,) = (one for one in parameters if flag in (*one.opts, *one.secondary_opts))
        default = parameter.to_info_dict()["default"]
        assert (default if isinstance(default, str | int | float) else None) == released["default"], name
        assert (parameter.required, parameter.multiple) == (released["required"], released["multiple"]), name
        assert set(released["choices"]) <= set(getattr(parameter.type, "choices", ())), name


@pytest.mark.parametrize("release", INTERFACES)
def test_every_released_signature_keeps_its_order_and_defaults(release):
    for name, released in INTERFACES[release]["signatures"].items():
        parameters = inspect.signature(getattr(mlpbench, name)).parameters.values()
        now = [[one.name, one.kind.name, re.sub(r" at 0x\w+", "", repr(one.default))] for one in parameters]
        positional = [one for one in released if one[1] == "POSITIONAL_OR_KEYWORD"]
        assert now[: len(positional)] == positional, name
        assert [one for one in released if one not in now] == [], name
        assert [one for one in now if one not in released and one[2] == repr(inspect.Parameter.empty)] == [], name
