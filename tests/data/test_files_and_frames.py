"""Files, frames and new rows all come one way: the same table gives the same answers, and each row its own."""

import io
import warnings
from datetime import time
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mlpbench
from mlpbench import AutoCommitteeClassifier, InputError, load_model, save_model
from mlpbench.data.columns.times import date_seconds, duration_seconds, time_seconds
from mlpbench.data.formats import sheet
from mlpbench.data.new_rows import read_new_rows
from mlpbench.data.preprocessing.encoder import Encoder
from mlpbench.data.source import FileSource
from mlpbench.data.training_rows import read_frame
from support import FIXTURES, runs_of

pl = pytest.importorskip("polars")

CASES = FIXTURES / "cases"


def case(name, **options):
    frame = pd.read_csv(CASES / f"{name}.csv", **options)
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def held_out_score(X, y):
    member_fit = len(X) * 2 // 3
    return AutoCommitteeClassifier().fit(X[:member_fit], y[:member_fit]).score(X[member_fit:], y[member_fit:])


def predicted(outcome):
    assert outcome.code == 0, outcome.err
    return pd.read_csv(io.StringIO(outcome.out), dtype={"predicted": str})["predicted"].tolist()


def random_table(seed, rows=60):
    """Every kind of column, each with missing cells or without."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "amount": rng.normal(0, 10.0 ** rng.integers(4), rows).round(2),
            "count": pd.array(rng.integers(5, size=rows), "Int64"),
            "town": rng.choice(["Ayr", "St Ives", "Évry"], rows),
            "flag": pd.array(rng.random(rows) < 0.5, "boolean"),
            "tick": np.where(rng.random(rows) < 0.5, 1.0, np.nan),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D"),
            "moment": pd.Timestamp("2020-01-01", tz="Asia/Tokyo")
            + pd.to_timedelta(rng.integers(10**8, size=rows), "s"),
            "clock": [time(hour, 30) for hour in rng.integers(24, size=rows)],
            "wait": pd.to_timedelta(rng.integers(10 ** rng.integers(3, 7), size=rows), "s"),
            "ref": [f"R-{number}" for number in rng.permutation(rows)],
        }
    )
    frame = frame.mask(rng.random(frame.shape) < rng.choice([0, 0.15], frame.shape[1]))
    frame.assign(y=["p", "q"] * (rows // 2)).to_csv("d.csv", index=False)
    return frame


def forms_of(frame):
    """The table of d.csv as frames hold it."""
    with pd.option_context("future.infer_string", False):  # as in pandas 2
        with_objects = pd.read_csv("d.csv")
    read = [pd.read_csv("d.csv"), with_objects, pd.read_csv("d.csv", dtype=str), pd.read_csv("d.csv").convert_dtypes()]
    local = {"moment": pl.String}  # which polars would convert to UTC
    in_polars = [
        pl.read_csv("d.csv", try_parse_dates=parses, schema_overrides=local).drop("y") for parses in (False, True)
    ]
    typed = [frame, frame.astype(object), frame.astype({"town": "category"}), pl.from_pandas(frame)]
    return [*(one.drop(columns="y") for one in read), *in_polars, *typed]


def inputs_of(table):
    return Encoder.robust(table.columns, table.values)(table.values)


@pytest.mark.parametrize("seed", range(12))
def test_a_table_gives_the_same_inputs_as_a_file_and_as_any_frame(seed):
    frame = random_table(seed)
    file = FileSource(path="d.csv").reading
    assert [one.kind for one in file.table.columns[4:]] == ["number", "date", "date", "time", "duration"]
    for form in forms_of(frame):
        reading = read_frame("X", form, file.table.classes, file.table.labels)
        np.testing.assert_array_equal(inputs_of(reading.table), inputs_of(file.table))
        np.testing.assert_array_equal(read_new_rows(form, file.schema, {}).values, file.table.values)
        np.testing.assert_array_equal(read_new_rows("d.csv", reading.schema, {}).values, reading.table.values)
        assert reading.warnings == file.warnings


@pytest.mark.parametrize("seed", range(12))
def test_a_rows_values_never_depend_on_the_other_rows(seed):
    rng, frame = np.random.default_rng(seed), random_table(seed)
    file = FileSource(path="d.csv").reading
    strangers = frame.assign(town="Rye", count=0.5, day=frame["day"] + pd.Timedelta("3h"), flag=None)
    for size in (1, 1, 5, 20):
        rows = rng.integers(len(frame), size=size)
        some = pd.concat([frame.iloc[rows].astype(object), strangers[: rng.integers(3)].astype(object)])
        some.to_csv("new.csv", index=False)
        for source in (some, "new.csv", pd.read_csv("new.csv")):
            np.testing.assert_array_equal(read_new_rows(source, file.schema, {}).values[:size], file.table.values[rows])


@pytest.mark.filterwarnings("ignore:Column")
def test_the_answers_are_the_same_from_the_command_and_from_frames_and_for_a_row_alone(cli):
    frame = random_table(0)
    assert cli("train", "d.csv", "--out", "m").code == 0
    expected, labels = load_model("m").predict_proba("d.csv"), pd.read_csv("d.csv")["y"]
    for form in (frame, pl.read_csv("d.csv").drop("y")):
        committee = AutoCommitteeClassifier().fit(form, labels)
        np.testing.assert_array_equal(committee.predict_proba(form), expected)
        np.testing.assert_array_equal(committee.predict_proba(form[7:8]), expected[7:8])


def test_one_blank_code_or_one_time_of_day_changes_no_other_answer():
    X, y = case("codes_train", dtype={"shop": "category"})
    X["shop"] = X["shop"].cat.rename_categories(int)
    days, parity = case("four_days", parse_dates=["day"])
    blanked, timed = X.copy(), days.copy()
    blanked.loc[0, "shop"], timed.loc[0, "day"] = None, pd.Timestamp("2024-03-02 09:30")
    for frame, labels, changed in ((X, y, blanked), (days, parity, timed)):
        committee = AutoCommitteeClassifier().fit(frame, labels)
        assert committee.score(frame, labels) > 0.95
        np.testing.assert_array_equal(committee.predict_proba(changed)[1:], committee.predict_proba(frame)[1:])


@pytest.mark.parametrize(
    ("training", "new"),
    [
        ("x,k,y\n" + "1.5,3,a\n2.5,4,b\n" * 5, "x;k\n1,234;3\n"),
        ("x;k;y\n" + "1,5;3;a\n2,5;4;b\n" * 5, "x,k\n1.234,3\n"),
    ],
)
def test_a_number_that_would_be_a_thousand_times_too_large_gets_a_question(cli, training, new):
    Path("d.csv").write_text(training)
    Path("new.csv").write_text(new)
    cli("train", "d.csv", "--out", "m", "--method", "mlp", "--max-epochs", 2)
    cli("predict", "m", "new.csv").refused("line 2", "--decimal")
    settled = read_new_rows("new.csv", load_model("m").schema, {"decimal": "," if ";" in new else "."})
    assert settled.values.tolist() == [[1.234, 3]]


@pytest.mark.parametrize("name", ["spaced_train", "amounts_with_blanks", "marked"])
@pytest.mark.filterwarnings("ignore:.*no value at all")
def test_a_saved_model_reads_a_frame_as_it_reads_its_file(cli, name):
    path, options = CASES / f"{name}.csv", ()
    if name == "marked":
        path, options = Path("d.csv"), ("--missing", -999)
        path.write_text((CASES / "amounts_with_blanks.csv").read_text().replace("\n ,", "\n-999,"))
        assert "-999" in path.read_text()
    cli("train", path, "--out", "m", *options)
    np.testing.assert_array_equal(load_model("m").predict_proba(pd.read_csv(path)), load_model("m").predict_proba(path))


def test_a_category_is_found_in_another_spelling_if_only_one_fits(cli):
    cli("train", CASES / "codes_train.csv", "--text", "shop", "--out", "m")
    assert (predicted(cli("predict", "m", CASES / "codes_new.csv")) == case("codes_new")[1]).mean() >= 0.95
    schema = read_frame("X", pd.DataFrame({"c": ["Red", "ab", "AB"]}), ("p", "q"), np.array([0, 1, 1])).schema
    rows = read_new_rows(pd.DataFrame({"c": ["RED", "Ab", "AB"]}), schema, {})
    np.testing.assert_array_equal(rows.values[:, 0], [0, 3, 2])
    assert "such as 'Ab', in 1 row" in rows.warnings[0]


def test_python_gives_the_warnings_of_the_commands(cli):
    frame = pd.read_csv(FIXTURES / "pets.csv").assign(ref=[f"pet {number}" for number in range(40)])
    frame.to_csv("d.csv", index=False)
    frame.assign(coat="scaly").to_csv("new.csv", index=False)
    printed = cli("train", "d.csv", "--target", "kind", "--out", "m").err + cli("predict", "m", "new.csv").err
    X = frame.drop(columns="kind")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        AutoCommitteeClassifier().fit(X, frame["kind"]).predict(X.assign(coat="scaly"))
        mlpbench.compare(X, frame["kind"], methods=[], baseline="majority")
        load_model("m").predict("new.csv")
    expected = [line.removeprefix("Warning: ") for line in printed.splitlines() if line.startswith("Warning: ")]
    assert len(expected) == 2
    assert [str(one.message) for one in caught] == expected * 2


def test_a_frames_columns_are_matched_by_name_or_refused(cli):
    X, y = case("a_over_b")
    swapped, committee = pl.from_pandas(X[["b", "a"]]), AutoCommitteeClassifier().fit(pl.from_pandas(X), y)
    with pytest.raises(ValueError, match="same order"):
        committee.predict(swapped)
    save_model(committee, "m")
    assert load_model("m").predict(swapped).tolist() == committee.predict(X).tolist()
    Path("new.csv").write_text("a,b,a\n1,2,3\n")
    cli("predict", "m", "new.csv").refused("2 columns called 'a'")
    with pytest.raises(InputError, match="2 columns called 'a'"):
        load_model("m").predict(pd.read_csv("new.csv"))
    Path("new.csv").write_text("a,b\n,\n2,0\n,\n-2,0\n")
    assert predicted(cli("predict", "m", "new.csv"))[1::2] == ["hi", "lo"]


@pytest.mark.parametrize("convert", [str, Decimal, float])
@pytest.mark.filterwarnings("ignore:.*(no value at all|alone gives)")
def test_numbers_held_as_objects_are_numbers(convert):
    X, y = case("amounts_with_blanks", dtype=str)
    amounts = pd.Series([convert(cell) if cell.strip() else pd.NA for cell in X["amount"]], dtype=object)
    assert held_out_score(amounts.to_frame("amount"), y) >= 0.95


@pytest.mark.filterwarnings("ignore:Column|The value")
def test_dates_ticks_and_numbers_beside_a_far_one_are_learnt():
    assert held_out_score(*case("many_days")) >= 0.9
    assert held_out_score(*case("tick_or_blank")) == 1
    x = np.random.default_rng(0).normal(size=(600, 1))
    x[3] = 1e12
    assert held_out_score(x, x[:, 0] > 0) >= 0.98


@pytest.mark.parametrize("rule", ["dayofweek >= 5", "hour in (22, 23, 0, 1, 2, 3)", "month in (6, 7, 8)"])
def test_the_weekday_the_hour_and_the_season_are_in_reach(rule):
    moments = pd.Timestamp("2019-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(10**8, size=600), "s")
    parts = pd.DataFrame({name: getattr(moments, name) for name in ("dayofweek", "hour", "month")})
    assert held_out_score(moments.to_frame(name="when"), parts.eval(rule).to_numpy()) > 0.93


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-02 14:05", "2024-03-02T15:05:00+01:00", "2024/3/2 14:05:00", "02.03.2024 14:05", "2/3/24 2:05 PM"),
        *("2 March 2024 14:05", "Sat, 02 Mar 2024 14:05:00 GMT", "March 2nd, 2024, 2:05pm", "02-Mar-24 09:05 -0500"),
        *("Sat Mar 02 14:05:00 2024", "20240302T140500", "2024-03-02 14:05:00 EST"),
    ],
)
def test_a_moment_is_read_in_any_usual_spelling(text):
    assert date_seconds(text, "day-first") == pd.Timestamp("2024-03-02 14:05").timestamp()


def test_times_and_durations_are_seconds_and_their_likes_are_not():
    assert [time_seconds(text) for text in ("00:01", "12:01 AM", "1:01:30 pm", "24:10")] == [60, 60, 46890, None]
    for text in ("1 days 02:03:00", "1 day, 2:03:00", "26:03:00", "1563:00", "P1DT2H3M", "26h 3min"):
        assert duration_seconds(text) == 93780
    assert [duration_seconds(text) for text in ("P1M", "36 months", "-1 days +23:00:00")] == [None, None, -3600]
    assert [date_seconds(text, "day-first") for text in ("1.2.10", "May", "10-19", "31/02/2024")] == [None] * 4


def test_a_date_that_could_be_either_gets_a_question(cli):
    Path("d.csv").write_text("day,y\n" + "01/02/2024,a\n03/02/2024,b\n" * 5)
    cli("inspect", "d.csv").refused("line 2", "'01/02/2024'", "--day-first", "--month-first")
    with pytest.raises(InputError, match="day-first or month-first"):
        AutoCommitteeClassifier().fit(pd.read_csv("d.csv")[["day"]], ["a", "b"] * 5)
    assert mlpbench.read_table("d.csv", date_order="month-first")[0]["day"][1] == pd.Timestamp("2024-03-02")
    Path("d.csv").write_text("day,y\n" + "01/02/2024,a\n13/02/2024,b\n" * 5)
    assert mlpbench.read_table("d.csv")[0]["day"][0] == pd.Timestamp("2024-02-01")
    cli("train", CASES / "many_days.csv", "--out", "m")
    Path("new.csv").write_text("day,x\n25/12/2025,0\n01/02/2024,0\n")  # another row settles nothing
    cli("predict", "m", "new.csv").refused("line 3", "--day-first")
    assert predicted(cli("predict", "m", "new.csv", "--day-first")) == ["late", "early"]


@pytest.mark.parametrize("signal", [True, False])
def test_hundreds_of_categories_past_the_limit_are_used_and_leak_nothing(cli, monkeypatch, signal):
    monkeypatch.setattr(sheet, "MAX_COLUMNS", 100)
    rng = np.random.default_rng(0)
    shops = rng.integers(300, size=2000)
    y = rng.integers(2, size=300)[shops] if signal else rng.integers(2, size=2000)
    X = pd.DataFrame({"shop": [f"s{one}" for one in shops]})
    X.assign(y=y).to_csv("d.csv", index=False)
    methods = ("--baseline", "logistic", "--method", "auto_committee", "--runs", 1, "--format", "json")
    runs = runs_of(cli("compare", "d.csv", *methods).json)
    scores = [runs["d.csv", method, "accuracy"][0] for method in ("logistic", "auto_committee")]
    committee = AutoCommitteeClassifier().fit(X, y)
    assert [*scores, 100 * committee.oof_score_] == pytest.approx([98 if signal else 50] * 3, abs=6)
    save_model(committee, "m")
    np.testing.assert_array_equal(load_model("m").predict_proba("d.csv"), committee.predict_proba(X))


def test_identifiers_and_free_text_are_left_out_and_not_needed_again(cli):
    X, y = case("a_over_b")
    extra = {
        "c1": [f"{7919 * number:x}-{number}" for number in range(120)],
        "c2": [f"the customer rang us {number % 70} times today" for number in range(120)],
        "id": np.arange(120) * 3,
    }
    X.assign(**extra, year=np.arange(120) * 7 + 1200, y=y).to_csv("d.csv", index=False)
    described = cli("inspect", "d.csv", "--format", "json").json
    assert [one["left_out"] for one in described["columns"]] == [
        None,
        None,
        "identifier",
        "free text",
        "identifier",
        None,
    ]
    assert [warning.split("'")[1] for warning in described["warnings"][:3]] == list(extra)
    cli("train", "d.csv", "--out", "m", "--keep", "id", "--method", "mlp", "--max-epochs", 2)
    assert load_model("m").feature_names_in_.tolist() == ["a", "b", "id", "year"]


def test_one_message_lists_every_option_that_a_table_needs(cli):
    rows = 'day,doors,cost,y\n01/02/2024,2,"1,200",a\n03/02/2024,4,35,b\n04/02/2024,5more,40,\n05/02/2024,2,7,b\n'
    Path("d.csv").write_text(rows)
    cli("inspect", "d.csv").refused("4 things", "--text", "--day-first", "--decimal", "--drop-unlabelled")
    settled = ("--text", "doors", "--day-first", "--decimal", ".", "--drop-unlabelled", "--format", "json")
    assert cli("inspect", "d.csv", *settled).json["rows"] == 3


def test_the_predictions_file_numbers_rows_as_the_file_does(cli):
    header, rows = (CASES / "a_over_b.csv").read_text().split("\n", 1)
    Path("d.csv").write_text(header + "\n" + "0,0,rare\n" * 3 + ",,\n1,1,\n" + rows)
    options = ("--drop-classes-under", 5, "--drop-unlabelled", "--baseline", "majority", "--method", "majority")
    cli("compare", "d.csv", *options, "--folds", 2, "--out", "here")
    predictions = pd.read_csv("here/predictions.csv.gz")
    assert sorted(predictions["row"]) == list(range(5, 125))
    assert pd.read_csv("d.csv")["y"][predictions["row"]].tolist() == predictions["label"].tolist()


def test_labels_that_training_lacked_are_named_and_relabel_settles_them(cli):
    cli("train", CASES / "spaced_train.csv", "--out", "m")
    command = ("predict", "m", CASES / "spaced_dotted_test.csv")
    unsettled = cli(*command).err
    assert [word for word in ("'<=9.'", "'>9.'", "--relabel") if word not in unsettled] == []
    assert "Accuracy" not in unsettled
    assert cli(*command, "--relabel", "<=9.=<=9", "--relabel", ">9.=>9").err.startswith("Accuracy: 100.00%")


def test_text_in_a_column_that_was_empty_changes_nothing():
    X, y = case("empty_note")
    committee = AutoCommitteeClassifier().fit(X, y)
    np.testing.assert_array_equal(committee.predict_proba(X.assign(note="call back")), committee.predict_proba(X))


def test_state_codes_and_a_column_of_many_species_draw_no_misleading_warning():
    rng = np.random.default_rng(0)
    states = [first + second for first in "ABCDEFGH" for second in "STUVWXY"]
    frame = pd.DataFrame({"species": [f"bird {one % 101}" for one in range(600)], "state": rng.choice(states, 600)})
    frame.assign(damage=rng.choice(["yes", "no"], 600)).to_csv("d.csv", index=False)
    assert FileSource(path="d.csv").reading.warnings == []


@pytest.mark.parametrize(
    "values",
    [
        ["08:00-18:00", "09:00-17:00", "10:00-16:00"],
        [f"{year}-{(year + 1) % 100:02}" for year in range(2000, 2015)],
        ["30 days", "60 days", "90 days"],
        ["1 day", "2 weeks", "1 month", "never"],
        ["23-02-05", "22-11-30"],
    ],
)
def test_categories_that_only_look_like_times_stay_categories(values):
    reading = read_frame("X", pd.DataFrame({"c": values * 4}), ("p", "q"), np.arange(4 * len(values)) % 2)
    assert reading.table.columns[0].levels == tuple(values)


def test_what_pandas_did_to_the_file_is_named(cli):
    Path("d.csv").write_text("cost;share;damage;y\n" + "2.500;0,5;None;a\n900;0,25;High;b\n" * 5)
    cli("train", "d.csv", "--out", "m", "--method", "mlp", "--max-epochs", 2)
    schema = load_model("m").schema
    thousands, blanked = read_new_rows(pd.read_csv("d.csv", sep=";"), schema, {}).warnings
    assert "point marked thousands in column 'cost'" in thousands
    assert "no 'None'" in blanked
    careful = pd.read_csv("d.csv", sep=";", thousands=".", decimal=",", keep_default_na=False)
    assert read_new_rows(careful, schema, {}).warnings == []


@pytest.mark.parametrize("values", [["NA", "EU", None], ["1.1", "1.10", "1.2"]])
def test_spellings_of_a_frame_that_become_one_are_named(values):
    reading = read_frame("X", pd.DataFrame({"c": values * 2}), ("p", "q"), np.arange(6) % 2)
    assert 'astype("category")' in reading.warnings[-1]


def test_numbered_columns_are_matched_by_their_numbers_and_long_codes_stay_exact():
    labels = np.array([0, 1])
    schema = read_frame("X", pd.DataFrame([[1, 2], [3, 4]]), ("p", "q"), labels).schema
    assert read_new_rows(pd.DataFrame([[1, 2]])[[1, 0]], schema, {}).values.tolist() == [[1, 2]]
    codes = [10**17 + 1, 10**17 + 2]
    schema = read_frame("X", pd.DataFrame({"c": codes}, dtype="category"), ("p", "q"), labels).schema
    np.testing.assert_array_equal(
        read_new_rows(pl.DataFrame({"c": [*codes, None]}), schema, {}).values.T, [[0, 1, np.nan]]
    )


def test_a_lazy_frame_is_refused_and_integers_of_128_bits_are_read():
    frame, y = pl.DataFrame({"a": [1, 2, None, 9] * 5, "b": [3, 1, 4, 1, 5] * 4}), [0, 0, 1, 1] * 5
    estimator = mlpbench.AutoCommitteeClassifier(effort="quick")
    for call in (estimator.fit, mlpbench.compare, mlpbench.BackpropClassifier().fit):
        with pytest.raises(mlpbench.InputError, match="collect"):
            call(frame.lazy(), y)
    expected, long = estimator.fit(frame, y).predict_proba(frame), frame.cast(pl.Int128)
    np.testing.assert_array_equal(estimator.fit(long, pl.Series(y, dtype=pl.Int128)).predict_proba(long), expected)
    assert mlpbench.BackpropClassifier(max_epochs=1).fit(long[["b"]], y).predict(long[["b"]]).shape == (20,)
