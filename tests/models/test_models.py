"""`train`, `predict` and the model file."""

import io
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlpbench import (
    AutoCommitteeClassifier,
    BackpropClassifier,
    CommitteeClassifier,
    InputError,
    SoftTargetClassifier,
    load_dataset,
    load_model,
    save_model,
)
from support import FIXTURES

PETS = FIXTURES / "pets.csv"
RELEASED = FIXTURES / "model-1"
MODEL = RELEASED / "auto_committee.model"


def table(outcome):
    assert outcome.code == 0, outcome.err
    return pd.read_csv(io.StringIO(outcome.out), dtype={"predicted": str}, keep_default_na=False)


@pytest.mark.parametrize("name", ["auto_committee", "mlp", "committee"])
def test_models_of_format_1_open_and_answer_as_they_did(cli, name):
    expected = pd.read_csv(RELEASED / f"{name}.csv")
    pd.testing.assert_frame_equal(table(cli("predict", RELEASED / f"{name}.model", PETS)), expected, rtol=1e-5)


@pytest.mark.parametrize("method", ["auto_committee", "mlp_st", "edr", "features/vote"])
def test_a_trained_model_answers_alike_in_python_and_on_the_command_line(cli, method):
    trained = cli("train", PETS, "--out", "m", "--method", method)
    assert (trained.code, "held-out accuracy" in trained.out) == (0, True), trained.err
    predicted, frame = cli("predict", "m", PETS), pd.read_csv(PETS)
    answers = table(predicted)
    accuracy = 100 * (answers["predicted"] == frame["kind"]).mean()
    assert accuracy > 80
    assert f"Accuracy: {accuracy:.2f}%" in predicted.err
    assert load_model("m").predict(frame).tolist() == answers["predicted"].tolist()
    np.testing.assert_allclose(load_model("m").predict_proba(frame), answers.iloc[:, 1:], rtol=1e-9)


def test_columns_match_by_name_and_a_row_alone_is_answered_as_among_many(cli):
    frame, among_many = pd.read_csv(PETS), table(cli("predict", MODEL, PETS))
    frame[["coat", "length", "weight"]].assign(note="x")[4:5].to_csv("one.csv", index=False)
    alone = cli("predict", MODEL, "one.csv")
    assert (table(alone).iloc[0].tolist(), alone.err) == (among_many.iloc[4].tolist(), "")
    Path("units.csv").write_text("COAT,Length,Weight\n,-,-\nshort,41.0,3801.8\n")
    outcome = cli("predict", MODEL, "units.csv")
    assert table(outcome).iloc[1].tolist() == among_many.iloc[0].tolist()
    assert "1 row with no value at all, first on line 2" in outcome.err
    frame.drop(columns="weight").to_csv("less.csv", index=False)
    cli("predict", MODEL, "less.csv").refused("lacks 'weight'")


def test_new_rows_are_read_as_the_training_file_was(cli):
    rows = [f"{1000 + 60 * n},{n % 2}0;{('007', 'x')[n % 2]};{('=low', '01')[n > 19]}" for n in range(40)]
    Path("train.csv").write_text("\n".join(["price;code;y", *rows]))
    assert cli("train", "train.csv", "--out", "m", "--text", "code").code == 0
    Path("new.csv").write_text("price;code\n3.300;007\n")  # thousands, and a code that looks like a number
    outcome = cli("predict", "m", "new.csv")
    assert (table(outcome)["predicted"].tolist(), outcome.err) == (["01"], "")
    Path("new.csv").write_text("price;code\n1.010;y\n")
    outcome = cli("predict", "m", "new.csv")
    assert (table(outcome)["predicted"].tolist(), "training lacked" in outcome.err) == (["'=low"], True)


def test_unsure_rows_stay_unanswered_and_are_counted(cli):
    top = load_model(MODEL).predict_proba(PETS).max(axis=1)
    outcome = cli("predict", MODEL, PETS, "--reject-below", np.median(top))
    unanswered = table(outcome)["predicted"] == ""
    assert (unanswered == (top < np.median(top))).all()
    assert f"Left unanswered: {unanswered.sum()} of {len(top)} rows" in outcome.err


def test_a_damaged_or_newer_model_gets_one_line(cli):
    content = MODEL.read_bytes()
    flipped = bytearray(content)
    flipped[len(content) // 2] ^= 1
    for damaged in (b"", content[:-40], bytes(flipped), PETS.read_bytes()):
        Path("m").write_bytes(damaged)
        cli("predict", "m", PETS).refused("damaged")
    with zipfile.ZipFile("m", "w") as archive:
        archive.writestr("model.json", json.dumps({"format_version": 99}))
    cli("predict", "m", PETS).refused("newer", "upgrade")


def test_train_overwrites_nothing_but_a_model_and_saves_only_our_nets(cli):
    Path("notes.txt").write_text("mine")
    cli("train", PETS, "--out", "notes.txt").refused("no model")
    assert Path("notes.txt").read_text() == "mine"
    cli("train", PETS, "--out", "m", "--method", "forest").refused("own nets")


def test_a_workbooks_truth_values_are_a_csv_files(cli):
    frame = pd.DataFrame({"flag": [True, False] * 20, "y": [False, True] * 20})
    frame.to_excel("d.xlsx", index=False)
    frame.to_csv("d.csv", index=False)
    cli("train", "d.xlsx", "--out", "m")
    assert cli("predict", "m", "d.csv").err.startswith("Accuracy: 100.00% on 40 rows with a label.\n")


def test_an_empty_row_and_a_missing_header_are_named(cli):
    Path("gap.csv").write_text("length,weight,coat\n41,3800,short\n,,\n52,5600,short\n,,\n")
    outcome = cli("predict", MODEL, "gap.csv")
    assert len(table(outcome)) == 4
    assert "2 rows with no value at all, first on line 3" in outcome.err
    Path("bare.csv").write_text("41,3800,short\n")
    cli("predict", MODEL, "bare.csv").refused("--no-header")
    assert table(cli("predict", MODEL, "bare.csv", "--no-header"))["predicted"].tolist() == ["cat"]


def test_a_model_of_a_file_without_a_header_takes_such_a_frame(cli):
    pd.read_csv(PETS).to_csv("bare.csv", index=False, header=False)
    cli("train", "bare.csv", "--out", "m", "--method", "mlp")
    model, frame = load_model("m"), pd.read_csv("bare.csv", header=None)
    assert (
        model.predict(frame).tolist() == model.predict(frame[[0, 1, 2]]).tolist() == model.predict("bare.csv").tolist()
    )


def test_train_refits_on_all_the_rows_and_gives_the_estimators_model(cli):
    assert cli("train", PETS, "--out", "m").code == 0
    frame = pd.read_csv(PETS)
    committee = AutoCommitteeClassifier().fit(frame.drop(columns="kind"), frame["kind"])
    np.testing.assert_array_equal(
        load_model("m").predict_proba(PETS), committee.predict_proba(frame.drop(columns="kind"))
    )


def test_train_sets_its_score_beside_the_commonest_answer_and_can_balance_the_classes(cli):
    rng = np.random.default_rng(0)
    is_rare = np.arange(500) % 10 == 0
    pd.DataFrame({"x": rng.normal(size=500) + is_rare, "y": np.where(is_rare, "yes", "no")}).to_csv(
        "d.csv", index=False
    )
    plain, balanced = (cli("train", "d.csv", "--out", "m", *more) for more in ((), ("--class-weight", "balanced")))
    assert "Always answering 'no', the commonest class, scores 90.00%" in plain.out
    assert "AUC is" in plain.out
    found = [float(re.search(r"yes: ([\d.]+)% of 10\n", outcome.out)[1]) for outcome in (plain, balanced)]
    assert found[0] <= 30 < 50 <= found[1]
    cli("train", "d.csv", "--out", "m", "--class-weight", "balanced", "--method", "mlp").refused("takes no weights")


@pytest.mark.parametrize("labels", [[10, 2], [True, False], [2.0, 1.0], ["10", "2"]], ids=str)
def test_a_model_saved_from_python_keeps_its_labels_type_and_opens_on_the_command_line(cli, labels):
    X = pd.read_csv(PETS)
    y = np.where(X.pop("kind") == "cat", *labels)
    committee = AutoCommitteeClassifier().fit(X, y)
    save_model(committee, "m")
    model = load_model("m")
    assert list(map(repr, model.classes_.tolist())) == list(map(repr, sorted(labels)))
    np.testing.assert_array_equal(model.predict_proba(X), committee.predict_proba(X))
    assert table(cli("predict", "m", PETS))["predicted"].tolist() == list(map(str, committee.predict(X)))


@pytest.mark.parametrize("kind", [BackpropClassifier, SoftTargetClassifier, CommitteeClassifier])
def test_a_plain_nets_estimator_is_saved_too(kind):
    data = load_dataset("uci/iris")
    fitted = kind(max_epochs=20).fit(data.X, data.y)
    save_model(fitted, "m")
    np.testing.assert_array_equal(load_model("m").predict_proba(data.X), fitted.predict_proba(data.X))


def test_save_model_refuses_what_is_not_ours_or_not_fitted_and_overwrites_only_a_model():
    with pytest.raises(InputError, match="not a dict"):
        save_model({}, "m")
    with pytest.raises(ValueError, match="not fitted"):
        save_model(AutoCommitteeClassifier(), "m")
    Path("notes.txt").write_text("mine")
    with pytest.raises(InputError, match="no model"):
        save_model(load_model(MODEL), "notes.txt")


def test_train_replaces_a_damaged_model(cli):
    content = MODEL.read_bytes()
    for damaged in (content[:200], content.replace(b"PK\x01\x02", b"XX\x01\x02")):
        Path("m").write_bytes(damaged)
        assert cli("train", PETS, "--out", "m", "--method", "mlp", "--max-epochs", 2).code == 0
        assert load_model("m").method == "mlp"


@pytest.mark.parametrize("method", ["auto_committee", "mlp"])
def test_a_new_model_sorts_its_classes(cli, method):
    frame = pd.read_csv(FIXTURES / "cases/first_label_one.csv")
    frame.assign(y=frame["y"].map({1: 10, 0: 2})).to_csv("d.csv", index=False)
    cli("train", "d.csv", "--out", "m", "--method", method)
    model = load_model("m")
    assert model.classes_.tolist() == ["2", "10"]
    assert ((model.predict_proba(frame)[:, 1] > 0.5) == frame["y"]).mean() > 0.9
    assert ((model.predict(frame) == "10") == frame["y"]).mean() > 0.9
