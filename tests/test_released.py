"""What was written against the first release, or stored with it, keeps working. Its code made these fixtures."""

import inspect
import json
import pickle
import shlex
import shutil
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest

import mlpbench
from mlpbench.cli import cli as commands
from support import FIXTURES, runs_of

FORMAT_1 = FIXTURES / "format-1"
RERUNS = json.loads((FORMAT_1 / "reruns/commands.json").read_text())
ANSWERS = json.loads((FORMAT_1 / "estimators/answers.json").read_text())
INTERFACE = json.loads((FORMAT_1 / "interface.json").read_text())


def keys_of(value, path=""):
    """The path of every key at any depth."""
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, path)}
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in {f"{path}/{key}", *keys_of(item, f"{path}/{key}")}}
    return set()


@pytest.mark.parametrize("name", RERUNS)
def test_a_released_command_runs_again_into_its_folder_and_keeps_its_numbers_and_keys(cli, name):
    shutil.copytree(FORMAT_1 / "reruns", ".", dirs_exist_ok=True)
    folder = Path(RERUNS[name]["folder"])
    folder.mkdir(parents=True)
    shutil.copy(f"{name}.json", folder / "result.json")
    old = json.loads((folder / "result.json").read_text())

    new = cli(*shlex.split(RERUNS[name]["command"]), "--format", "json", "--quiet").json

    assert list(Path("runs").iterdir()) == [folder]
    assert json.loads((folder / "result.json").read_text()) == new
    assert runs_of(old).items() <= runs_of(new).items()
    assert keys_of(old) - keys_of(new) == set()
    columns = RERUNS[name]["csv_columns"]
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


def test_every_released_option_keeps_its_default_and_its_choices():
    for name, released in INTERFACE["options"].items():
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


@pytest.mark.parametrize("name", INTERFACE["signatures"])
def test_every_released_signature_keeps_its_order_and_defaults(name):
    released = INTERFACE["signatures"][name]
    parameters = list(inspect.signature(getattr(mlpbench, name)).parameters.values())
    assert [[one.name, one.kind.name, repr(one.default)] for one in parameters[: len(released)]] == released
    assert all(one.default is not one.empty for one in parameters[len(released) :])
