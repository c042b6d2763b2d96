"""What users stored with the fourth release keeps working. Its own code made the fixtures."""

import io
import json
import pickle
import re
import shlex

import pandas as pd
import pytest
from sklearn.base import clone

import mlpbench
from support import FIXTURES, assert_holds, assert_opens_whole

HOME = FIXTURES / "format-4"


def stored(name):
    return json.loads((HOME / name).read_text(encoding="utf-8"))


COMMANDS, ESTIMATORS = stored("commands.json"), stored("estimators/answers.json")

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # of unseen categories, and another scikit-learn


@pytest.mark.parametrize("name", COMMANDS)
def test_a_record_opens_whole_and_keeps_its_task_and_splits_under_check(cli, monkeypatch, name):
    then = stored(f"{name}.json")
    for source in (then["settings"].get("file"), *then["settings"].get("sources", {}).values()):
        (source or {}).pop("counts_are_classes", None)  # which now holds the task that it had
    assert_opens_whole(cli("show", HOME / f"{name}.json", "--format", "json").json, then)
    assert cli("show", HOME / f"{name}.json", "--detail").code == 0
    monkeypatch.chdir(HOME)
    outcome = cli("check", f"{name}.json")
    assert outcome.code == 0, outcome.out + outcome.err


@pytest.mark.parametrize("table", ["seasons", "cohorts", "marks"])
def test_those_tables_are_read_otherwise_today(cli, monkeypatch, tmp_path, table):
    monkeypatch.chdir(HOME)
    now = cli(*shlex.split(COMMANDS[f"compare-{table}"]), "--format", "json", "--out", tmp_path / "now").json
    assert now["provenance"]["data"] != stored(f"compare-{table}.json")["provenance"]["data"]


def test_a_sweep_gives_the_same_file(cli):
    assert cli(*shlex.split(COMMANDS["sweep"]), "--out", "now").code == 0
    was = pd.read_csv(HOME / "sweep.csv.gz")
    pd.testing.assert_frame_equal(pd.read_csv("now/sweep.csv.gz")[was.columns], was, rtol=1e-9)


@pytest.mark.parametrize("name", ["sales", "seasons", "shops"])
def test_a_model_answers_as_it_did_and_after_saving_it_again(cli, name):
    mlpbench.save_model(mlpbench.load_model(HOME / f"models/{name}.model"), "again.model")
    then = pd.read_csv(HOME / f"models/{name}.csv")
    for model in (HOME / f"models/{name}.model", "again.model"):
        printed = cli("predict", model, HOME / f"{name}-new.csv", *(("--interval", 0.8) * ("lower" in then))).out
        pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(printed)), then, rtol=1e-9)


def test_explain_tells_of_an_earlier_models_trend(cli):
    printed = " ".join(cli("explain", HOME / "models/sales.model", HOME / "sales-new.csv").out.split())
    assert float(re.search(r"the answers rise by (\S*) a year", printed)[1]) == pytest.approx(6, abs=0.3)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_pickle_answers_as_it_did_and_can_be_pickled_and_fitted_again(name):
    entry, estimator = ESTIMATORS[name], pickle.loads((HOME / f"estimators/{name}.pickle").read_bytes())
    old, new = (pd.read_csv(HOME / f"{entry['table']}{part}.csv") for part in ("", "-new"))
    for one in (estimator, pickle.loads(pickle.dumps(estimator))):
        for call, then in entry["answers"].items():
            assert_holds(getattr(one, call)(new[entry["columns"]][:20]).tolist(), then, call)
    if name != "model":
        assert len(clone(estimator).fit(old[entry["columns"]], old.iloc[:, -1]).predict(new[entry["columns"]])) == len(
            new
        )


def test_a_pickle_of_a_record_is_the_record_of_its_file():
    record = pickle.loads((HOME / "record.pickle").read_bytes())
    assert mlpbench.format_record(record) == mlpbench.format_record(mlpbench.read_record(HOME / "sweep.json"))
