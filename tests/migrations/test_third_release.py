"""What users stored with the third release keeps working. Its own code made the fixtures, and only public names are
used here, so these tests hold wherever the modules and classes move."""

import inspect
import io
import json
import pickle
import re
import shlex
import shutil
from pathlib import Path

import click
import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone

import mlpbench
from support import FIXTURES, assert_holds, assert_opens_whole, lost_keys, runs_of

HOME = FIXTURES / "format-3"


def stored(name):
    return json.loads((HOME / name).read_text(encoding="utf-8"))


COMMANDS = stored("commands.json")
SCALED_DOWN = ["figures-nist", "audit-nist", "independence"]  # smaller than any command makes them
SLOW_TO_CHECK = ["claims-nist"]  # however small its nets, it resamples all the hard digits many times
MODELS = stored("models/commands.json")
ESTIMATORS = stored("estimators/answers.json")
OBJECTS = stored("objects/answers.json")
INTERFACE = stored("interface.json")

FITTED_ATTRIBUTES = """
    classes_ n_features_in_ feature_names_in_ best_params_ best_epoch_ validation_score_ training_curve_
    validation_curve_ weights_ best_member_ shares_ oof_proba_ oof_prediction_ oof_score_ oof_log_loss_ oof_rmse_
"""

# Pickles may be opened under another scikit-learn than the one that made them.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture(autouse=True)
def users_own_module(monkeypatch):
    monkeypatch.syspath_prepend(HOME / "estimators")


def unpickled(name):
    return joblib.load(HOME / name) if name.endswith(".joblib") else pickle.loads((HOME / name).read_bytes())


def rows_of(entry, part=""):
    """An estimator's training rows and targets, or with "-new" the rows that it answered."""
    table = pd.read_csv(HOME / f"{entry['table']}{part}.csv", parse_dates=entry["dates"])
    x = table[entry["columns"]]
    return (x.to_numpy() if entry["as_array"] else x), table[entry["target"]]


def plain(value):
    """As JSON holds it. The keys of `shares_` are named tuples, which go by their values."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(tuple(key)) if isinstance(key, tuple) else key: plain(item) for key, item in value.items()}
    return value


def answers_of(estimator, x):
    """Its answers, and the attributes that its docstring names."""
    calls = [name for name in ("predict", "predict_proba", "rejects") if hasattr(estimator, name)]
    found = {name: getattr(estimator, name)(x) for name in calls}
    found |= {name: getattr(estimator, name) for name in FITTED_ATTRIBUTES.split() if hasattr(estimator, name)}
    nets = [estimator.net_] if hasattr(estimator, "net_") else []
    nets += [member.net for member in getattr(estimator, "members_", ())]
    if hasattr(estimator, "classifier_"):
        if estimator.learner is None:
            nets.append(estimator.classifier_.net)
        else:
            found["regressor"] = type(estimator.classifier_.regressor).__name__
    found["nets"] = [[net.hidden_weights, net.output_weights] for net in nets]
    return plain(found)


def parameters_of(estimator):
    """Functions and other estimators go by their names."""
    given = plain(estimator.get_params(deep=False))
    return json.loads(json.dumps(given, default=lambda one: getattr(one, "__name__", type(one).__name__)))


def moved_with_scikit_learn(record):
    """The methods that may have."""
    return (
        set() if record["provenance"]["versions"].get("scikit-learn") == sklearn.__version__ else {"forest", "boosting"}
    )


def assert_same_csv(printed, name):
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(printed)), pd.read_csv(HOME / name), rtol=1e-9)


@pytest.mark.parametrize("name", [*COMMANDS, *SCALED_DOWN, *SLOW_TO_CHECK])
def test_a_record_opens_whole(cli, name):
    assert_opens_whole(cli("show", HOME / f"{name}.json", "--format", "json").json, stored(f"{name}.json"))
    assert cli("show", HOME / f"{name}.json", "--detail").code == 0
    if name in COMMANDS:
        columns = COMMANDS[name]["csv_columns"]
        header = cli("show", HOME / f"{name}.json", "--format", "csv").out.splitlines()[0]
        assert header.split(",")[: len(columns)] == columns


@pytest.mark.parametrize("name", [*COMMANDS, *SCALED_DOWN])
def test_a_record_passes_check(cli, monkeypatch, name):
    monkeypatch.chdir(HOME)
    outcome = cli("check", f"{name}.json", "--format", "json")
    if outcome.code == 1:
        moved = {score["method"] for score in json.loads(outcome.out)["scores"] if score["old"] != score["new"]}
        assert set() < moved <= moved_with_scikit_learn(stored(f"{name}.json"))
        assert "version of scikit-learn has changed" in outcome.out
    else:
        assert outcome.code == 0, outcome.out + outcome.err


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "table1-nist"])  # too slow to train twice
def test_a_command_runs_again_into_its_folder_and_keeps_its_numbers_and_keys(cli, name):
    for table in HOME.glob("*.csv"):
        shutil.copy(table, ".")
    folder = Path(COMMANDS[name]["folder"])
    folder.mkdir(parents=True)
    shutil.copy(HOME / f"{name}.json", folder / "result.json")
    old = stored(f"{name}.json")

    command = shlex.split(COMMANDS[name]["command"])
    if {"takings.csv", "repeats.csv"} & set(command) and "--keep-twins-together" not in command:
        command += ["--no-time", "--split-twins"]  # the changelog's step for these tables
    new = cli(*command, "--format", "json", "--quiet", "--out", folder).json

    assert lost_keys(old, new) == set()
    new_runs = runs_of(new)
    for (dataset, method, metric), runs in runs_of(old).items():
        if method not in ("auto_committee", *moved_with_scikit_learn(old)):  # the committee may get better
            assert new_runs[dataset, method, metric] == pytest.approx(runs, rel=1e-4), (dataset, method, metric)
    if name == "sweep":
        was = pd.read_csv(HOME / "sweep.csv.gz")
        pd.testing.assert_frame_equal(pd.read_csv(folder / "sweep.csv.gz")[was.columns], was, rtol=1e-9)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_answers_as_it_did_and_after_saving_it_again(cli, name):
    mlpbench.save_model(mlpbench.load_model(HOME / f"models/{name}.model"), "again.model")
    for model in (HOME / f"models/{name}.model", "again.model"):
        assert_same_csv(cli("predict", model, HOME / MODELS[name]["rows"]).out, f"models/{name}.csv")


@pytest.mark.filterwarnings("ignore::UserWarning")  # of identifiers and unseen categories
@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_answers_as_it_did_and_can_be_pickled_and_fitted_again(name):
    entry, estimator = ESTIMATORS[name], unpickled(f"estimators/{name}")
    x, _ = rows_of(entry, "-new")
    assert type(estimator) is getattr(mlpbench, entry["class"])
    assert_holds(parameters_of(estimator), entry["parameters"])
    is_ours_alone = getattr(estimator, "learner", None) is None
    if entry["answers"]:  # an unfitted one has none
        assert_holds(answers_of(estimator, x), entry["answers"])
        assert_holds(answers_of(pickle.loads(pickle.dumps(estimator)), x), entry["answers"])
    if entry["answers"] and is_ours_alone:
        mlpbench.save_model(estimator, "saved.model")
        call = "predict_proba" if "predict_proba" in entry["answers"] else "predict"
        assert_holds(plain(getattr(mlpbench.load_model("saved.model"), call)(x)), entry["answers"][call])

    if not is_ours_alone:  # scikit-learn cannot clone what another version of it pickled
        estimator.learner = type(estimator.learner)()
    assert parameters_of(clone(estimator)) == parameters_of(estimator)
    refitted = answers_of(estimator.fit(*rows_of(entry)), x)
    assert_holds(answers_of(pickle.loads(pickle.dumps(estimator)), x), refitted)
    if entry["answers"] and is_ours_alone and not entry["class"].startswith("AutoCommittee"):  # which may get better
        assert_holds(refitted, entry["answers"])


@pytest.mark.parametrize("name", OBJECTS["saved"])
def test_a_model_that_python_saved_keeps_its_answers_and_the_type_of_its_labels(name):
    entry, model = ESTIMATORS[OBJECTS["saved"][name]], mlpbench.load_model(HOME / f"objects/{name}")
    then = {key: entry["answers"][key] for key in ("predict", "predict_proba", "classes_")}
    assert_holds(answers_of(model, rows_of(entry, "-new")[0]), then)


@pytest.mark.filterwarnings("ignore::UserWarning")  # of unseen categories
@pytest.mark.parametrize("name", OBJECTS["models"])
def test_a_pickle_of_a_loaded_model_answers_as_it_did(cli, name):
    model, rows = unpickled(f"objects/{name}.pickle"), HOME / MODELS[name]["rows"]
    assert type(model) is type(mlpbench.load_model(HOME / f"models/{name}.model"))
    for one in (model, pickle.loads(pickle.dumps(model))):
        for key, then in OBJECTS["models"][name].items():
            assert_holds(plain(getattr(one, key)(rows) if key.startswith("predict") else getattr(one, key)), then, key)
    mlpbench.save_model(model, "saved.model")
    assert_same_csv(cli("predict", "saved.model", rows).out, f"models/{name}.csv")


@pytest.mark.parametrize("name", OBJECTS["records"])
def test_a_pickle_of_a_record_is_the_record_of_its_file(name):
    record, file = unpickled(f"objects/{name}.pickle"), OBJECTS["records"][name]
    opened = mlpbench.read_record(HOME / file)
    assert type(record) is type(opened)
    for one in (record, pickle.loads(pickle.dumps(record))):
        assert_holds(json.loads(mlpbench.format_record(one, "json")), stored(file))
    assert mlpbench.format_record(record, detail=True) == mlpbench.format_record(opened, detail=True)
    pd.testing.assert_frame_equal(record.to_frame(), opened.to_frame())


def test_a_pickle_of_a_dataset_is_that_dataset():
    then, now = unpickled("objects/iris.pickle"), mlpbench.load_dataset("uci/iris")
    assert type(then) is type(now)
    for one in (then, pickle.loads(pickle.dumps(then))):
        for name in ("name", "X", "y", "is_test", "feature_names", "X_train", "y_train", "X_test", "y_test"):
            np.testing.assert_array_equal(getattr(one, name), getattr(now, name))


def test_pickles_of_public_functions_and_classes_are_those_functions_and_classes():
    pickled = unpickled("objects/names.pickle")
    assert list(pickled) == INTERFACE["names"]
    assert [name for name, one in pickled.items() if one is not getattr(mlpbench, name)] == []


@pytest.mark.parametrize("name", OBJECTS["rules"])
def test_a_pickle_of_a_target_rule_gives_the_same_targets(name):
    entry = OBJECTS["rules"][name]
    soft = unpickled(f"objects/{name}.pickle")(np.array(entry["target"]), np.array(entry["auxiliary"]))
    assert_holds(plain(soft), entry["soft"])


@pytest.mark.parametrize("name", OBJECTS["errors"])
def test_a_pickle_of_an_error_keeps_its_class_and_message(name):
    error = unpickled(f"objects/{name}.pickle")
    assert (type(error), str(error)) == (getattr(mlpbench, name), OBJECTS["errors"][name])


def test_every_public_name_stays():
    assert set(INTERFACE["names"]) <= set(mlpbench.__all__)


def test_every_option_keeps_its_default_and_its_choices(cli, monkeypatch):
    groups, run = [], click.Group.main

    def noting(group, *arguments, **options):
        groups.append(group)
        return run(group, *arguments, **options)

    monkeypatch.setattr(click.Group, "main", noting)
    assert cli("--help").code == 0
    (group,) = groups
    for name, released in INTERFACE["options"].items():
        command, flag = name.split(" ", 1)
        parameters = group.get_command(click.Context(group), command).params
        if flag.startswith("argument"):
            parameter = parameters[int(flag.split()[1])]
            assert isinstance(parameter, click.Argument)
        else:
            (parameter,) = (one for one in parameters if flag in (*one.opts, *one.secondary_opts))
        default = parameter.to_info_dict()["default"]
        assert (default if isinstance(default, str | int | float) else None) == released["default"], name
        assert (parameter.required, parameter.multiple) == (released["required"], released["multiple"]), name
        assert set(released["choices"]) <= set(getattr(parameter.type, "choices", ())), name


def test_every_signature_keeps_its_order_and_defaults():
    for name, released in INTERFACE["signatures"].items():
        parameters = inspect.signature(getattr(mlpbench, name)).parameters.values()
        now = [[one.name, one.kind.name, re.sub(r" at 0x\w+", "", repr(one.default))] for one in parameters]
        positional = [one for one in released if one[1] == "POSITIONAL_OR_KEYWORD"]
        assert now[: len(positional)] == positional, name
        assert [one for one in released if one not in now] == [], name
        assert [one for one in now if one not in released and one[2] == repr(inspect.Parameter.empty)] == [], name


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_new_pickle_names_no_inner_class():
    class Noting(pickle.Unpickler):
        def find_class(self, module, name):
            found = super().find_class(module, name)
            if module.startswith("mlpbench"):
                named.add(found)
            return found

    named = set()
    paths = [*(f"estimators/{name}" for name in ESTIMATORS), *(f"objects/{name}.pickle" for name in OBJECTS["models"])]
    for path in paths:
        Noting(io.BytesIO(pickle.dumps(unpickled(path)))).load()
    public = {getattr(mlpbench, name) for name in mlpbench.__all__}
    assert named - public == {type(mlpbench.load_model(HOME / f"models/{next(iter(MODELS))}.model"))}


def test_a_pickle_of_a_later_format_is_refused():
    estimator = mlpbench.BackpropClassifier()
    with pytest.raises(mlpbench.InputError, match="newer"):
        estimator.__setstate__(estimator.__getstate__() | {"format_version": 99})
