"""Model files that are damaged, and places that are hard to save to."""

import io
import json
import os
import stat
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mlpbench
from mlpbench.auto_committee import committee
from support import COMMAND, FIXTURES

PETS = FIXTURES / "pets.csv"


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=200), "b": rng.normal(size=200), "c": rng.choice(list("pqr"), 200)})
    return X, mlpbench.AutoCommitteeRegressor().fit(X, (X["a"] > 0) + (X["c"] == "p") * X["b"])


def stored_arrays(node, path=()):
    """Each array's place in the header, by the names that lead to it."""
    if isinstance(node, dict) and ("array" in node or "type" in node):
        yield path, node
    elif isinstance(node, dict | list):
        for name, part in node.items() if isinstance(node, dict) else enumerate(node):
            yield from stored_arrays(part, (*path, name))


def damaged(change, chosen):
    """The file `m`, with `change` made to the array that `chosen` picks from the places."""
    with zipfile.ZipFile("m") as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    header = json.loads(entries["model.json"])
    places = dict(stored_arrays(header))
    node = places[chosen(list(places))]
    array = (
        np.load(io.BytesIO(entries[f"{node['array']}.npy"]))
        if "array" in node
        else np.array(node["values"], node["type"])
    )
    np.save(out := io.BytesIO(), change(array))
    node.clear()
    node["array"] = 9999
    with zipfile.ZipFile("damaged", "w") as archive:
        for name, content in (entries | {"model.json": json.dumps(header), "9999.npy": out.getvalue()}).items():
            archive.writestr(name, content)
    return "damaged"


def with_value(value, at=0):
    def change(array):
        array.flat[at % array.size] = value
        return array

    return change


@pytest.mark.parametrize(
    ("name", "change"),
    [
        *((name, lambda array: array[:-1]) for name in ("inputs", "thresholds", "lefts", "values", "roots", "depths")),
        ("thresholds", lambda array: array[:1]),
        ("depths", lambda array: array[::-1]),
        ("depths", lambda array: array - 1),
        ("thresholds", with_value(np.nan)),
        ("values", with_value(np.nan, -1)),
        ("inputs", with_value(5)),
        ("inputs", with_value(-1)),
        ("lefts", with_value(0)),
        ("lefts", lambda array: array.astype(float)),
        ("roots", with_value(1)),
    ],
)
def test_damaged_trees_are_refused_on_loading(fitted, name, change):
    mlpbench.save_model(fitted[1], "m")
    with pytest.raises(mlpbench.InputError, match="damaged"):
        mlpbench.load_model(damaged(change, lambda places: next(one for one in places if one[-2:] == ("trees", name))))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_any_damaged_array_is_refused_or_answers_alike_in_numpy_and_in_the_kernel(fitted, monkeypatch):
    (X, model), rng, refused = fitted, np.random.default_rng(0), 0
    mlpbench.save_model(model, "m")
    for _ in range(150):
        value = with_value(rng.choice([-(2**31), -1, 0, 7, 2**31 - 1]), rng.integers(10**6))
        changes = [value, lambda one: one[:-1], lambda one: one[::-1], lambda one: one[None], lambda one: one[..., :0]]
        try:
            loaded = mlpbench.load_model(
                damaged(changes[rng.integers(5)], lambda places: places[rng.integers(len(places))])
            )
        except mlpbench.InputError:
            refused += 1
            continue
        with monkeypatch.context() as patch:
            patch.setattr(committee, "FEW_ROWS_ONCE_LOADED", 0)
            by_kernel = loaded.predict(X[:12])
        assert by_kernel.tolist() == pytest.approx(loaded.predict(X[:12]).tolist())
    assert 50 < refused < 150


def test_an_oversized_integer_is_damage(fitted):
    mlpbench.save_model(fitted[1], "m")
    with zipfile.ZipFile("m") as archive, zipfile.ZipFile("damaged", "w") as copy:
        header = json.loads(archive.read("model.json"))
        next(node for _, node in stored_arrays(header) if "int" in node.get("type", ""))["values"][0] = 10**30
        for name in archive.namelist():
            copy.writestr(name, json.dumps(header) if name == "model.json" else archive.read(name))
    with pytest.raises(mlpbench.InputError, match="damaged"):
        mlpbench.load_model("damaged")


@pytest.mark.skipif(os.name != "posix", reason="links, modes and pipes")
def test_saving_follows_a_link_keeps_the_mode_and_spares_a_pipe(fitted):
    Path("real").touch(0o600)
    Path("link").symlink_to("real")
    mlpbench.save_model(fitted[1], "link")
    assert (Path("link").is_symlink(), stat.S_IMODE(Path("real").stat().st_mode)) == (True, 0o600)
    assert mlpbench.load_model("real").method == "auto_committee"
    os.mkfifo("pipe")
    with pytest.raises(mlpbench.InputError, match="no ordinary file"):
        mlpbench.save_model(fitted[1], "pipe")
    assert Path("pipe").is_fifo()


def test_train_saves_its_model_though_nobody_reads_its_output():
    with subprocess.Popen([*COMMAND, "train", PETS, "--out", "m", "--quiet"], stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert mlpbench.load_model("m").classes
