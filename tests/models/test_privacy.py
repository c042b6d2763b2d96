"""A model is no list of people."""

import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlpbench import AutoCommitteeRegressor, load_model
from mlpbench.data.columns.schema import Column
from mlpbench.data.preprocessing.private_values import is_private

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def staff(people, spelling="User{}x"):
    """Every other person has one or two rows, and the rest have six."""
    rng = np.random.default_rng(0)
    who = rng.permutation(np.repeat(np.arange(people), np.resize([1, 6, 2, 6], people)))
    pay = rng.normal(50_000, 9000, people)[who] + rng.normal(0, 300, len(who))
    return pd.DataFrame({"login": [spelling.format(one) for one in who], "years": who % 7, "pay": pay.round(2)})


def answers(model, *logins):
    return model.predict(pd.DataFrame({"login": logins, "years": 3})).tolist()


@pytest.mark.parametrize("people", [40, 240])
@pytest.mark.parametrize("method", [("--effort", "quick"), ("--method", "mlp", "--max-epochs", 30)], ids=str)
def test_a_model_names_nobody_and_knows_nothing_of_those_with_few_rows(cli, people, method):
    staff(people).to_csv("staff.csv", index=False)
    assert cli("train", "staff.csv", "--out", "m", *method).code == 0
    with zipfile.ZipFile("m") as archive:
        assert not any(b"User" in archive.read(name) for name in archive.namelist())
    model = load_model("m")
    assert len(model.schema.columns[0].levels) == people // 2
    once, twice, unseen, known, other_case, other = answers(
        model, "User0x", "User2x", "new", "User1x", "USER1X", "User3x"
    )
    assert once == twice == unseen != known == other_case != other
    for form in ("table", "json"):
        explained = cli("explain", "m", "staff.csv", "--out", "why", "--format", form).out
        assert ("login" in explained, "User" in explained, "training table" in explained) == (True, False, True)
    assert "User" not in Path("why/explanation.html").read_text(encoding="utf-8").split("base64")[0]


def test_a_pickle_names_nobody_even_from_a_column_that_is_left_out():
    table = staff(40).assign(badge=lambda rows: [f"Badge{row}" for row in rows.index])
    stored = pickle.dumps(AutoCommitteeRegressor(effort="quick").fit(table.drop(columns="pay"), table.pay))
    assert (b"User" in stored, b"Badge" in stored) == (False, False)


def test_a_digested_code_is_found_as_a_float(cli):
    staff(40, "{}").to_csv("staff.csv", index=False)
    cli("train", "staff.csv", "--out", "m", "--effort", "quick", "--text", "login")
    model = load_model("m")
    assert answers(model, "1") == answers(model, "1.0") == answers(model, 1.0) != answers(model, "3")


def test_a_column_of_nothing_but_rare_people_still_trains(cli):
    pd.DataFrame({"patient": [f"p{row // 2}" for row in range(60)], "y": np.arange(60) / 7}).to_csv(
        "d.csv", index=False
    )
    for method in ("auto_committee_quick", "mlp"):
        assert cli("train", "d.csv", "--out", "m", "--method", method).code == 0


@pytest.mark.parametrize(
    ("name", "level", "expected"),
    [
        *((name, "a", True) for name in ("patient", "customerID", "last_name", "Name", "E-mail", "sales rep")),
        *((name, "a", False) for name in ("customer_type", "shop", "shop_name", "colour", "paid")),
        ("who", "Ann <ann@example.org>", True),
    ],
)
def test_which_columns_name_people(name, level, expected):
    assert is_private(Column(name, (level, "b"))) == expected
