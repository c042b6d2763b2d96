"""Files that would give a meaningless score, be misread in silence, or be refused without need."""

import bz2
import io
import lzma
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from mlpbench.core.errors import InputError
from mlpbench.data.columns.schema import Column
from mlpbench.data.datasets.collections import collections
from mlpbench.data.formats import sheet
from mlpbench.data.preprocessing.encoder import Encoder
from mlpbench.data.source import FileSource, NamedSource
from support import runs_of

ROWS = 120


def noise(rows=ROWS):
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(rows, 3)).round(4), columns=list("abc")).assign(y=rng.choice(["p", "q"], rows))


def read(content, name="data.csv", **options):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return FileSource(path=name, **options).reading


def saved(book):
    book.save(out := io.BytesIO())
    return out.getvalue()


def book_of(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def zipped(**entries):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return out.getvalue()


def test_repeated_noise_scores_as_noise_unless_twins_are_split(cli):
    (note,) = read(pd.concat([noise(40)] * 5)).splitting.notes
    assert "100% of the rows have an identical twin" in note
    command = ["compare", "data.csv", "--method", "forest", "--baseline", "majority", "--runs", 4, "--format", "json"]
    apart, together = (
        np.mean(runs_of(cli(*command, *more).json)["data.csv", "forest", "accuracy"])
        for more in (["--split-twins"], [])
    )
    assert together < 75 < 95 < apart


@pytest.mark.parametrize("value", [999999, -999, 1e30])
def test_a_far_value_is_named_with_its_remedy(value):
    frame = noise()
    frame.loc[[3, 50], "b"] = value
    (warning,) = read(frame).warnings
    assert "column 'b'" in warning
    assert read(frame, missing=(warning.rpartition("--missing ")[2][:-1],)).missing == [0, 2, 0]


def test_categories_that_only_the_test_file_has_are_named():
    noise(20).assign(a=["M", "F"] * 10, b=0.5).to_csv("test.csv", index=False)
    (warning,) = read(noise().assign(a=["male", "female"] * 60), test="test.csv").warnings
    assert "column 'a', 20 of 20 test rows hold categories that training lacks" in warning


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("n", np.arange(ROWS, 0, -1)),
        ("V1", np.arange(ROWS) * 10.0),
        ("X", np.random.default_rng(0).permutation(2 * ROWS)[:ROWS]),
        ("a0", np.r_[np.arange(70), np.arange(50)]),
        ("Unnamed: 0", np.random.default_rng(0).integers(ROWS, size=ROWS)),
    ],
)
def test_a_column_that_numbers_the_rows_is_named(name, numbers):
    frame = noise()
    frame.insert(0, name, numbers)
    assert read(frame).warnings == [f"Column {name!r} looks like a row identifier; leave it out with --ignore."]


@pytest.mark.parametrize("other", [0.1 + 0.2, float(np.float32(0.3))])
def test_a_column_that_differs_by_rounding_is_constant(other):
    assert read(noise().assign(b=[0.3, other] * 60)).constant == ["b"]
    assert Encoder.standard([Column("b")], np.array([[0.3], [other]]))(np.array([[0.31]])).tolist() == [[0]]
    assert read(noise().assign(b=[10**15, 10**15 + 1] * 60)).constant == []


def test_a_point_that_could_mark_thousands_warns_until_it_is_settled():
    text = "sales\ty\n" + "850\tp\n1.250\tq\n990\tq\n" * 5
    assert "--decimal" in read(text).warnings[-1]
    settled = read(text, decimal=",")
    assert (settled.table.values[1, 0], any("--decimal" in one for one in settled.warnings)) == (1250, False)


def test_tiny_classes_run_with_every_row_or_are_left_out(cli):
    frame = noise()
    frame.loc[:2, "y"] = ["lone", "pair", "pair"]
    reading = read(frame)
    assert len(reading.trainable()) == ROWS
    assert "'lone' (1), 'pair' (2)" in reading.warnings[0]
    record = cli("compare", "data.csv", "--folds", 2, "--max-epochs", 3, "--format", "json").json
    assert {method for _, method, _ in runs_of(record)} >= {"mlp_st", "logistic", "boosting", "auto_committee"}
    assert sorted(read(frame, drop_classes_under=5).table.classes) == ["p", "q"]


def test_relabel_settles_labels_that_the_test_file_spells_otherwise():
    frame = noise().assign(y=["<=50K", ">50K"] * 60)
    frame.assign(y=frame["y"] + ".", a=0.5).to_csv("test.csv", index=False)
    with pytest.raises(InputError, match="--relabel OLD=NEW"):
        read(frame, test="test.csv")
    table = read(frame, test="test.csv", relabel=("<=50K.=<=50K", ">50K.=>50K")).table
    assert (table.classes, table.labels.tolist()) == (("<=50K", ">50K"), [0, 1] * ROWS)
    with pytest.raises(InputError, match="no such label"):
        read(frame, relabel=("50K=x",))


def test_a_cell_of_several_lines_may_hold_delimiters():
    text = "remark,n,y\n" + "fine,1,no\nlate,2,yes\n" * 3 + '"dented, scratched,\nand late",8,yes\n'
    assert read(text).table.columns[0].levels[-1] == "dented, scratched,\nand late"


def test_packed_and_parquet_files_give_the_plain_files_table():
    pytest.importorskip("pyarrow")
    frame = noise().assign(c=["red", None, "blue"] * 40)
    text = frame.to_csv(index=False).encode()
    parquet = frame.set_index(np.arange(ROWS) ** 2).to_parquet()
    files = {"d.csv.bz2": bz2.compress(text), "d.csv.xz": lzma.compress(text), "d.parquet": parquet}
    files["d.zip"] = zipped(**{"d.csv": text, "__MACOSX/._d.csv": "x"})
    for name, content in files.items():
        assert read(content, name).table.checksum == read(text).table.checksum
        with pytest.raises(InputError, match=r"not a (whole|readable)"):
            read(content[:-30], name)
    with pytest.raises(InputError, match="2 files"):
        read(zipped(train=text, test=text), "d.zip")


def test_oranges_header_lines_give_types_and_roles():
    reading = read(
        "ripe\tcode\tnote\tmass\nd\td\tstring\tc\nclass\t\tmeta\n" + "y\t1\ta\t?\nn\t2\tb\t2\ny\t2\tb\t3\n", "d.tab"
    )
    assert (reading.target, reading.ignored, reading.missing, len(reading.table)) == ("ripe", ["note"], [0, 1], 3)
    assert reading.table.columns[0].levels == ("1", "2")


def test_merged_cells_hold_their_value_but_a_merged_title_stays_a_title():
    book = book_of([["Trial"], ["dose", "a", "b", "y"], [5, 1, 2, "p"], [None, 3, None, "q"], [7, 4, 6, "p"]])
    for cells in ("A1:D1", "A3:A4", "B4:C4"):
        book.active.merge_cells(cells)
    assert read(saved(book), "d.xlsx").table.values.tolist() == [[5, 1, 2], [5, 3, 3], [7, 4, 6]]


@pytest.mark.parametrize(("cell", "value", "words"), [("B3", "=A3/2", "formulas.*B3"), ("Z900000", "x", "Z900000")])
def test_a_workbook_names_the_cell_that_it_cannot_read(cell, value, words):
    book = book_of([["a", "b", "y"], [1, 2, "p"], [3, 4, "q"]])
    book.active[cell] = value
    with pytest.raises(InputError, match=words):
        read(saved(book), "d.xlsx")


@pytest.mark.parametrize("name", ["d.xlsx", "d.ods", "d.zip"])
def test_the_limit_on_unpacked_size_covers_archives_and_workbooks(monkeypatch, name):
    monkeypatch.setattr(sheet, "MAX_BYTES", 100_000)
    with pytest.raises(InputError, match="limit of 100,000 bytes"):
        read(zipped(part=" " * 200_000), name)


def test_a_likelier_class_column_is_named():
    frame = pd.DataFrame({"bird": ["gull", "tern"] * 60, "mass": noise()["a"], "year": [2007, 2008, 2009] * 40})
    assert "'bird' looks more like a class" in read(frame).warnings[-1]
    assert read(frame, target="year").warnings == []
    assert read(frame[["bird", "mass"]]).table.task.name == "regression"


@pytest.mark.parametrize("rare", ["stage IV", "stage B", "upstage I"])
def test_a_rare_code_is_no_misspelling(rare):
    assert read(noise().assign(y=["stage I"] * 60 + ["stage II"] * 55 + [rare] * 5)).warnings == []


def test_the_suites_sets_raise_few_warnings():
    warned = [
        name for name in collections()["uci"].names for _ in NamedSource(dataset=name).reading.with_warnings().warnings
    ]
    assert warned == ["uci/heart-hungary"]
