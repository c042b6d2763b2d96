"""Cells as people and spreadsheets write them, in training and in new rows."""

import numpy as np
import pandas as pd
import pytest
from made_up import noise, read

import mlpbench
from mlpbench.core.errors import InputError
from mlpbench.data.columns.numbers import parse
from mlpbench.data.formats.options import ReadOptions
from mlpbench.data.frames import read_arrays
from mlpbench.data.new_rows import read_new_rows
from mlpbench.data.warnings.new_rows import unusual_value_warnings


@pytest.fixture(params=["file", "frame"])
def trained_on(request):
    """From a column's training cells, its values and a reader of new cells."""

    def train(cells):
        frame = noise(len(cells)).assign(a=cells)
        is_file = request.param == "file"
        reading = read(frame) if is_file else read_arrays("X", frame[["a", "b"]], frame["y"], None, ReadOptions())

        def new(cells):
            rows = pd.DataFrame({"a": cells, "b": 0.5})
            rows.to_csv("new.csv", index=False)
            return read_new_rows("new.csv" if is_file else rows, reading.schema, {}).values[:, 0].tolist()

        return reading.table.values[:, 0].tolist(), new

    return train


def seconds(*moments):
    return [pd.Timestamp(one).timestamp() for one in moments]


def test_the_local_hour_counts_with_or_without_its_offset(trained_on):
    values, new = trained_on(["2023-06-12 10:00:00+09:00", "2023-06-13 10:00:00+09:00"] * 5)
    assert values[:2] == seconds("2023-06-12 10:00", "2023-06-13 10:00")
    assert new(["2023-06-12 10:00:00", "2023-06-13T10:00:00+09:00"]) == values[:2]
    for cell in ("2023-06-12T01:00:00Z", "2023-06-11 20:00:00-05:00"):
        with pytest.raises(InputError, match=r"column 'a'.*another time zone"):
            new([cell])


def test_a_column_in_utc_stays_so(trained_on):
    values, new = trained_on(["2023-06-12T01:00:00Z", "2023-06-13T01:00:00Z"] * 5)
    assert new(["2023-06-12 10:00:00+09:00"]) == values[:1]
    with pytest.raises(InputError, match="another time zone"):
        new(["2023-06-12 10:00:00+01:00"])


@pytest.mark.parametrize("form", ["%b-%y", "%B %Y", "%Y%m", "%Y-Q%q", "Q%q %Y"])
def test_months_and_quarters_are_dates(form):
    periods = pd.period_range("2015Q1", periods=30, freq="Q").asfreq("M", "start")
    table = read(noise(30).assign(a=periods.strftime(form)).rename(columns={"a": "period"})).table
    assert table.values[:, 0].tolist() == seconds(*periods.to_timestamp())


@pytest.mark.parametrize("form", ["%d %B %Y", "%B %d, %Y", "%d-%b-%Y"])
def test_every_months_name_is_read(trained_on, form):
    dates = pd.date_range("2020-01-15", periods=12, freq="30D")
    assert trained_on(dates.strftime(form))[0] == seconds(*dates)


@pytest.mark.parametrize(("first", "last"), [(1945, 1999), (1935, 2008), (2019, 2031)])
def test_both_spellings_of_a_year_agree_whichever_training_had(trained_on, first, last):
    dates = pd.Series(pd.date_range(f"{first}-01-15", f"{last}-12-15", periods=90).normalize())
    short, long = dates.dt.strftime("%m/%d/%y").tolist(), dates.dt.strftime("%m/%d/%Y").tolist()
    for old, later in ((short, long), (long, short)):
        values, new = trained_on(old)
        assert values == new(later) == seconds(*dates)


def test_a_year_that_could_be_of_either_century_is_refused(trained_on):
    dates = pd.Series(pd.date_range("1900-01-15", "2020-01-15", periods=200).normalize())
    _, new = trained_on(dates.dt.strftime("%m/%d/%Y"))
    for attempt in (lambda: new(["01/15/10"]), lambda: trained_on(dates.dt.strftime("%m/%d/%y"))):
        with pytest.raises(InputError, match=r"column 'a'.*either century"):
            attempt()
    with pytest.raises(InputError, match="another century"):
        trained_on([f"01/15/{year}" for year in range(25, 45)])[1](["1930-01-15"])


def test_eight_digits_are_a_date_only_if_all_of_them_are(trained_on):
    values, new = trained_on([20240116, 20231231, 20240229, 20220101] * 3)
    assert (
        values[:2]
        == new([20240116, 20231231])
        == new(["2024-01-16", "2023-12-31"])
        == seconds("2024-01-16", "2023-12-31")
    )
    assert trained_on([20240116, 20231231, 20230229, 20220101] * 3)[0][0] == 20240116


@pytest.mark.parametrize(("name", "kind"), [("order_date", "date"), ("sales_to_date", "number"), ("amount", "number")])
def test_a_spreadsheets_day_numbers_are_dates_under_a_dates_name(name, kind):
    table = read(noise(30).assign(a=45292.5 + np.arange(30)).rename(columns={"a": name})).table
    assert (table.columns[0].kind, table.values[0, 0]) == (
        kind,
        seconds("2024-01-01 12:00")[0] if kind == "date" else 45292.5,
    )


def test_a_per_cent_sign_that_comes_or_goes_is_refused_unless_the_numbers_are_fractions(trained_on):
    _, new = trained_on(["12.5%", "30%", "0"] * 4)
    assert new(["20%", "25%"]) == new([0.2, 0.25]) == [0.2, 0.25]
    assert trained_on([0.125, 0.3] * 4)[1](["20%"]) == [0.2]
    attempts = (
        lambda: new([12.5]),
        lambda: trained_on([12.5, 30] * 4)[1](["20%"]),
        lambda: trained_on(["5%", "0.5"] * 4),
    )
    for attempt in attempts:
        with pytest.raises(InputError, match=r"column 'a'.*per cent sign"):
            attempt()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("$(1,234.50)", -1234.5),
        ("$ (12)", -12),
        ("$-", 0),
        ("$   -", 0),
        ("- €", 0),
        ("₹1,500", 1500),
        ("$   7.25", 7.25),
    ],
)
def test_accounting_amounts_are_numbers(text, value):
    assert parse(text, ".") == value


@pytest.mark.parametrize(
    ("cells", "categories"),
    [
        (["Graz", "GRAZ", "Linz"] * 5, 2),
        (["M"] * 10 + ["m", "F"], 2),
        (["a", "A", "b"] * 5, 3),
        (["hid", "hId"] * 5, 2),
        (["\uff4c\uff49\uff4e\uff5a", "Linz", "Linz", "Wels"] * 5, 2),
    ],
)
def test_letter_case_parts_only_codes_that_are_both_common(trained_on, cells, categories):
    values, new = trained_on(cells)
    assert (len(set(values)), new(cells)) == (categories, values)


def test_a_cell_has_one_value_whatever_its_neighbours():
    frame = noise(100).astype({"a": object})
    frame.loc[:1, "a"] = ["unknown", True]
    schema = read_arrays("X", frame[["a", "b"]], frame["y"], None, ReadOptions()).schema
    assert [read_new_rows(rows, schema, {}).values[-1, 0] for rows in (frame[:2], frame[1:2])] == [1, 1]


@pytest.mark.parametrize("y", [np.linspace(-5, 60, 30), ["no", "yes"] * 15], ids=["numbers", "classes"])
def test_a_row_of_totals_is_refused_by_its_line(y):
    frame = noise(30).assign(a=np.arange(30) % 7, b=np.arange(30) % 11 / 2, y=y)
    frame.loc[30] = [frame["a"].sum(), frame["b"].sum(), "no" if isinstance(y, list) else y.sum()]
    with pytest.raises(InputError, match="line 32 is a row of totals"):
        read(frame)
    for moved, line in ((frame.loc[[30, *range(30)]], 2), (frame.loc[[*range(31), 3]], 32)):
        with pytest.raises(InputError, match=f"line {line} is a row of totals"):
            read(moved)
    assert len(read(frame[:30]).table) == 30


def whole_targets():
    rng = np.random.default_rng(0)
    x, codes = rng.normal(size=(600, 3)), rng.integers(15, size=600)
    rarer_and_rarer = rng.geometric(0.2, 600).clip(max=15) - 1
    centres = 3 * rng.normal(size=(15, 3))
    return {
        "counts": (x, rng.poisson(np.exp(2 + 0.6 * x[:, 0])), "regression"),
        "counts that nothing explains": (x, rng.poisson(20, 600), "regression"),
        "ages": (x + codes[:, None], 18 + codes, "regression"),
        "half degrees": (x, (40 + 6 * x[:, 0]).round() / 2, "regression"),
        "codes": (x + centres[codes], codes, "classification"),
        "numbers that the columns follow": (x + codes[:, None], codes, "regression"),
        "sparse codes": (x + centres[codes], 100 + 7 * codes, "classification"),
        "codes by frequency": (x + centres[rarer_and_rarer], rarer_and_rarer, None),
    }


@pytest.mark.parametrize(("x", "y", "task"), whole_targets().values(), ids=whole_targets())
def test_files_and_arrays_have_one_rule_for_the_task(x, y, task):
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y)
    for reading in (lambda: read(frame), lambda: read_arrays("X", x, y, None, ReadOptions())):
        if task:
            assert reading().table.task.name == task
        else:
            with pytest.raises(InputError, match="--task"):
                reading()


def test_a_few_whole_numbers_are_quantities_if_their_name_says_so_and_otherwise_get_a_hint():
    frame = noise().assign(y=[0] * 200 + [1] * 70 + [2] * 27 + [5] * 3)
    assert read(frame.rename(columns={"y": "n_claims"})).table.task.name == "regression"
    assert "--task regression" in read(frame).warnings[0]


def test_columns_unlike_their_training_rows_are_named_but_not_later_dates(cli):
    frame = noise().assign(a=lambda frame: 50 + 5 * frame["a"], day=pd.date_range("2020-01-01", periods=300))
    X = frame[["a", "b", "day"]].assign(year=2000 + np.arange(300) // 100)
    model = mlpbench.AutoCommitteeClassifier().fit(X, frame["y"])
    later = X.assign(day=X["day"] + pd.Timedelta(days=3000), year=2030)
    assert unusual_value_warnings(model.schema_, model.as_model().values_of(later)) == []
    mlpbench.save_model(model, "m")
    for column, values in (
        ("b", np.nan),
        ("b", 100 * X["b"]),
        ("a", X["a"] / 100),
        ("day", X["day"] - pd.Timedelta(days=36500)),
    ):
        rows = later.assign(**{column: values})
        rows.to_csv("new.csv", index=False)
        assert f"Warning: Column {column!r}" in cli("predict", "m", "new.csv").err
        for predictor in (model, mlpbench.load_model("m")):
            with pytest.warns(UserWarning, match=f"Column {column!r}"):
                predictor.predict(rows)


def test_a_minus_after_most_numbers_gets_a_question_and_makes_no_categories():
    amounts = [f"{row}.5{'-' * (row % 4 > 0)}" for row in range(40)]
    with pytest.raises(InputError, match=r"'1\.5-' stands among numbers"):
        read(pd.DataFrame({"amount": amounts, "y": ["a", "b"] * 20}))
