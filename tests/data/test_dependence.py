import numpy as np
import pandas as pd
import pytest
from made_up import growth, noise, panel, read, shuffled, visits

from mlpbench.core.errors import InputError
from mlpbench.data.datasets.collections import bundled_sets
from mlpbench.data.source import NamedSource
from mlpbench.data.training_rows import read_file


def two_visits_each():
    rng = np.random.default_rng(0)
    days = np.sort(rng.integers(1000, size=(60, 2)), axis=1).ravel()
    date = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    return noise(120).assign(a=np.repeat([f"p{number}" for number in range(60)], 2), date=date)[["a", "date", "b", "y"]]


def with_late_entries():
    frame = growth()
    return pd.concat([frame.drop([5, 90, 200]), frame.loc[[5, 90, 200]]])


IN_ORDER = {
    "oldest first": growth(),
    "newest first": growth()[::-1],
    "shop by shop": panel(),
    "shop by shop, newest first": panel()[::-1],
    "day by day": panel().sort_values("date", kind="stable"),
    "two visits each": two_visits_each(),
    "late entries": with_late_entries(),
    "as numbers": growth().assign(date=lambda frame: frame["date"].dt.strftime("%Y%m%d").astype(int)),
}


@pytest.mark.parametrize("frame", IN_ORDER.values(), ids=IN_ORDER)
@pytest.mark.parametrize("ignore", [(), ("date",)])
def test_rows_in_the_order_of_a_date_get_its_instants(frame, ignore):
    reading = read(frame, ignore=ignore)
    assert reading.table.times.tolist() == (frame["date"].rank(method="dense") - 1).tolist()
    assert "later than training rows, because the rows are in the order of column 'date'" in reading.splitting.notes[0]
    assert read(frame, no_time=True).table.times is None


@pytest.mark.parametrize("rows", [20, 30, 300])
def test_shuffled_dates_are_never_taken_for_an_order(rows):
    for seed in range(30):
        reading = read(panel(5, rows // 5).sample(frac=1, random_state=seed))
        assert reading.table.times is None
        assert "--time date" in reading.splitting.notes[0]


def test_the_date_that_the_rows_follow_is_taken_and_a_blank_takes_its_neighbours():
    frame = growth()
    frame.insert(0, "born", shuffled(frame)["date"])
    frame.loc[[0, 100], "date"] = pd.NaT
    reading = read(frame)
    assert (reading.splitting.time_column, reading.table.times[[0, 1, 99, 100]].tolist()) == ("date", [0, 0, 98, 98])


def test_time_orders_any_table_by_dates_or_numbers_after_rows_are_dropped():
    frame = shuffled(noise().assign(step=np.arange(300) // 2)[["step", "a", "y"]])
    frame.loc[:2, "y"] = "rare"
    table = read(frame, time="step", ignore=("step",), drop_classes_under=5).table
    assert table.times.tolist() == (frame["step"][3:].rank(method="dense") - 1).tolist()


@pytest.mark.parametrize(
    ("cells", "options", "words"),
    [
        (["north", "south", "west"] * 100, {}, "cannot be put in order"),
        (["soon", *range(299)], {"ignore": ("when",)}, "cannot be put in order"),
        ([2023, 2024] * 150, {}, "too few distinct times"),
        ([1, 2, 3] + [4] * 297, {}, "too many rows at one"),
        (np.where(np.arange(300) % 50, np.random.default_rng(0).random(300), np.nan), {}, "missing in 6 rows"),
        (range(300), {"no_time": True}, "contradict"),
        (range(300), {"test": "data.csv"}, "--test"),
        (range(300), {"target": "when"}, "names the target"),
    ],
)
def test_a_time_that_cannot_split_the_rows_is_refused(cells, options, words):
    with pytest.raises(InputError, match=words):
        read(noise().assign(when=list(cells))[["when", "a", "y"]], time="when", **options)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"date": np.repeat(pd.date_range("2023-01-01", periods=3), 100)}, "too few dates"),
        ({"sales": ["a", "b"] * 100 + ["a"] * 100}, "the later rows lack the class 'b'"),
        ({"sales": ["a", "b"] * 130 + ["a", "b", "c", "c"] * 10}, "the earlier rows lack the class 'c'"),
    ],
)
def test_where_later_rows_cannot_be_scored_the_split_is_random_and_says_why(change, why):
    reading = read(growth().assign(promo=noise()["a"], **change))
    assert reading.table.times is None
    assert [("at random" in note, why in note) for note in reading.splitting.notes] == [(True, True)]


def test_a_rare_class_may_be_missing_from_the_later_rows():
    assert read(growth().assign(sales=["c"] * 6 + ["a", "b"] * 147)).table.times is not None


ENTITIES = {
    "by name": (shuffled(visits())[["person", "pitch", "score"]], "person"),
    "by a name with id": (shuffled(visits(name="batchID"))[["batchID", "pitch", "score"]], "batchID"),
    "text in runs": (panel(15, 10, "code").drop(columns="date"), "code"),
    "numbers in runs, with attributes": (visits(name="v1"), "v1"),
    "by attributes alone": (shuffled(visits(name="v1")), "v1"),
}


@pytest.mark.parametrize(("frame", "column"), ENTITIES.values(), ids=ENTITIES)
def test_a_column_of_things_that_recur_is_found_even_if_ignored(frame, column):
    for options in ({}, {"ignore": (column,)}):
        reading = read(frame, **options)
        assert (reading.splitting.entity.column, reading.warnings) == (column, [])
        assert reading.splitting.entity.count == frame[column].nunique()
    assert read(frame, group=column).splitting.entity is None


def ordinary_tables():
    rng, frame = np.random.default_rng(0), noise(420)
    days, amount = pd.date_range("2023-01-01", periods=420), rng.integers(100, 160, 420)
    yield frame.assign(a=days.day_name(), b=days.dayofweek >= 5, c=rng.normal(size=420))
    yield frame.assign(a=np.repeat(["red", "green", "blue", "grey", "black", "white"], 70))
    yield frame.assign(colour_id=np.repeat(np.arange(20), 21))
    yield frame.assign(hour=np.repeat(np.arange(21), 20))
    yield frame.assign(x=np.sort(amount))
    yield frame.assign(x=amount, tax=amount * 0.2, band=amount // 10)
    yield frame.assign(x=[f"c{number % 20}" for number in amount], z=[f"f{number % 4}" for number in amount])
    yield pd.concat([frame.assign(x=rng.integers(10**6, size=420), z=amount)] * 2)


@pytest.mark.parametrize("frame", list(ordinary_tables()))
def test_an_ordinary_column_is_no_entity(frame):
    assert read(frame, target="y").splitting.entity is None


@pytest.mark.parametrize("copied", [20, 300])
def test_copies_stay_together_unless_asked_otherwise(copied):
    frame = shuffled(pd.concat([noise(), noise()[:copied]]))
    groups = read(frame).table.groups
    assert groups.tolist() == pd.factorize(frame["a"].astype(str) + frame["b"].astype(str))[0].tolist()
    assert read(frame, split_twins=True).table.groups is None
    with pytest.raises(InputError, match="contradict"):
        read(frame, split_twins=True, keep_twins_together=True)


def test_repeats_that_chance_or_few_patterns_explain_are_split_freely():
    rng = np.random.default_rng(0)
    coins = pd.DataFrame(rng.integers(2, size=(600, 9))).add_prefix("c")
    town = rng.integers(30, size=600)
    nested = pd.DataFrame({"x": town, "z": town // 3, "w": town * 7 % 11, "y": rng.choice(["no", "yes"], 600)})
    assert [read(frame).table.groups for frame in (coins, nested, pd.concat([noise(), noise()[:3]]))] == [None] * 3


def test_bundled_sets_keep_their_folds():
    assert NamedSource(dataset="uci/breast-wisconsin").table.groups is None


def leaks():
    rng, a = np.random.default_rng(0), noise()["a"]
    left, amount = rng.random(300) < 0.4, rng.lognormal(8, 0.5, 300).round()
    status, flips = np.where(left, "left", "stayed"), np.arange(300) % 100 == 0
    dates = pd.Series(pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(200, size=300), "D"))
    parts, stay = rng.integers(1000, size=(3, 300)), rng.integers(1, 200, 300)
    cases = {
        "blank date": ({"x": dates.where(left)}, status),
        "blank text": ({"x": pd.Series(rng.choice(["price", "moved"], 300)).where(left)}, status),
        "blank for one class of six": ({"x": a.where(stay % 6 == 0)}, [f"c{number % 6}" for number in stay]),
        "blank where zero": ({"x": dates.where(left)}, amount * left),
        "date that splits the classes": ({"x": dates}, np.where(dates > "2023-04-01", "new", "old")),
        "copy with slips": ({"x": np.where(left ^ flips, "Y", "N")}, status),
        "noisy class": ({"x": left + 0.2 * rng.normal(size=300)}, status),
        "noisy amount": ({"x": 1.2 * amount + 60 * rng.normal(size=300)}, amount),
        "logarithm": ({"x": np.log(amount)}, amount),
        "duration": ({"x": pd.to_timedelta(amount, "s")}, amount / 60),
        "bands": ({"x": pd.qcut(amount, 4, ["low", "fair", "good", "top"])}, amount),
        "sum": ({"x": parts[0], "z": parts[1]}, parts[0] + parts[1]),
        "three with noise": ({"x": parts[0], "z": parts[1], "w": parts[2]}, [1, 1, -1] @ parts + rng.normal(size=300)),
        "days between": ({"x": dates, "z": dates + pd.to_timedelta(stay, "D")}, stay),
    }
    for name, (columns, y) in cases.items():
        yield pytest.param(pd.DataFrame({"a": noise()["b"], **columns, "y": y}), list(columns), id=name)


@pytest.mark.parametrize(("frame", "columns"), list(leaks()))
def test_the_columns_that_give_the_target_away_are_named(frame, columns):
    (warning,) = read(frame).warnings
    assert "may leak" in warning
    assert [name for name in frame if repr(name) in warning] == columns


def test_a_sum_is_found_among_many_columns():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 80))).add_prefix("c")
    (warning,) = read(frame.assign(y=frame["c7"] - frame["c41"] + frame["c79"])).warnings
    assert "columns 'c7', 'c41' and 'c79'" in warning


def harmless_tables():
    rng, frame = np.random.default_rng(0), noise(720)
    hours, walk = pd.date_range("2024-03-01", periods=720, freq="h"), rng.normal(size=721).cumsum().round(3)
    rides = rng.integers(2, 30, 720)
    tables = {
        "hours": {"day": hours.date, "hour": hours.hour, "y": rides},
        "hours under another name": {"day": hours.day_name(), "slot": hours.hour, "y": rides},
        "weeks": {"week": np.arange(720), "a": frame["a"], "y": frame["b"]},
        "cycles": {"unit": np.arange(720) // 90, "n": np.arange(720) % 90, "y": frame["b"]},
        "yesterday's price": {"open": walk[:-1], "y": walk[1:]},
        "trend": {"date": hours, "y": np.arange(720) + frame["a"]},
        "strong predictors": {
            "a": frame["a"],
            "b": frame["b"],
            "y": frame["a"] + frame["b"] + 0.2 * rng.normal(size=720),
        },
        "sorted by a measurement": {"income": np.sort(rng.choice(10**6, 720, replace=False)), "y": frame["y"]},
        "a class for each person": {
            "person": np.arange(720) // 12,
            "a": frame["a"],
            "y": np.repeat(frame["y"][:60], 12).values,
        },
        "shops first": {"shop": np.repeat(list("abcdef"), 120), "a": frame["a"], "y": rides},
    }
    return [pytest.param(pd.DataFrame(columns), id=name) for name, columns in tables.items()]


@pytest.mark.parametrize("frame", harmless_tables())
def test_advice_that_would_ruin_a_model_is_not_given(frame):
    assert read(frame).warnings == []


def test_as_a_users_file_no_bundled_table_is_told_to_drop_or_change_a_column():
    for name, bundled in bundled_sets().items():
        reading = read_file(bundled.path, None, bundled.options)
        assert [one for one in reading.warnings if "--ignore" in one or "--target" in one] == [], name
