"""Users' files: each gives the clean file's table, or one error that names the cause."""

import csv
import gzip
import io
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from mlpbench.core.errors import InputError
from mlpbench.data.columns.cells import Cells
from mlpbench.data.formats import sheet
from mlpbench.data.formats.options import ReadOptions
from mlpbench.data.source import FileSource

HEADER = ["width", "mass", "colour", "class"]
ROWS = [
    ["1.5", "1200", "red", "cat"],
    ["-0.25", "", "dark blue", "dog"],
    ["10.5", "35", "red", "dog"],
    ["9", "4100.5", "dark blue", "cat"],
] * 3
VALUES = [[1.5, 1200, 0], [-0.25, np.nan, 1], [10.5, 35, 0], [9, 4100.5, 1]] * 3


def written(rows=ROWS, header=HEADER, missing="", **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows(
        [*([header] if header else []), *([cell or missing for cell in row] for row in rows)]
    )
    return out.getvalue()


def read(content, name="data.csv", **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return FileSource(path=name, **options).reading


def lines(text):
    return text.replace(" / ", "\n") + "\n"


def workbook(*sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"s{number}")
        for row in rows:
            sheet.append([float(cell) if cell and cell[-1].isdigit() else cell or None for cell in row])
    book.save(out)
    return out.getvalue()


CLEAN = written()
ARFF_DATA = "@data\n" + written(header=None, missing="?").replace("dark blue", "'dark blue'")
SAVED = {
    "clean.csv": CLEAN,
    "no-header.data": written(header=None, missing="?") + "\n",
    "tabs.tsv": written(delimiter="\t"),
    "bars.txt": written(delimiter="|"),
    "aligned.txt": "  " + written(delimiter=" ", missing="NA").replace(" ", "   ").replace("dark   blue", "dark blue"),
    "quoted.csv": written(quoting=csv.QUOTE_ALL),
    "padded.csv": written(missing="?").replace(",", ", "),
    "windows.csv": "\ufeff" + written(lineterminator="\r\n"),
    "old-mac.csv": written(lineterminator="\r").rstrip(),
    "german.csv": written(delimiter=";").replace(".", ",").replace("1200", "1.200").replace("4100", "4.100"),
    "german-no-header.csv": written(header=None, delimiter=";").replace(".", ","),
    "quoted-decimal-commas.csv": written([[cell.replace(".", ",") for cell in row] for row in ROWS]),
    "thousands.csv": CLEAN.replace("1200", '"1,200"').replace("4100.5", '"4,100.5"'),
    "spelled.csv": CLEAN.replace("-0.25", "−2.5E-1").replace("\n9,", "\n+9.00,").replace(",35,", ",$35,"),
    "blank-lines.csv": "\n" + CLEAN.replace("dog\n", "dog\n\n,,,\n"),
    "title.csv": "Pets, weighed in 2024\n\n" + CLEAN,
    "padded-title.csv": "Pets,,,\nweighed:,today,,\n,,,\n" + CLEAN,
    "comments.csv": "# made by a script\n" + CLEAN + "# the end\n",
    "sep.csv": "sep=;\n" + written(delimiter=";"),
    "trailing-commas.csv": CLEAN.replace("\n", ",,\n"),
    "pandas-index.csv": written([[str(at), *row] for at, row in enumerate(ROWS)], ["", *HEADER]),
    "r-table.txt": written([[str(at + 1), *row] for at, row in enumerate(ROWS)], missing="NA", delimiter=" "),
    "constant.csv": written([["7", *row] for row in ROWS], ["site", *HEADER]),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "book.xlsx": workbook([["Pets"], [], HEADER, *ROWS]),
    "weka.arff": "% pets\n@RELATION 'my pets'\n@ATTRIBUTE width INTEGER\n@attribute 'body mass' real\n"
    "@attribute colour {'dark blue',red}\n@attribute class {dog,cat}\n" + ARFF_DATA,
    "keel.dat": "@relation pets\n@attribute width real [-1.0, 11.0]\n@attribute mass integer[0,5000]\n"
    "@attribute colour{'dark blue', red}\n@attribute class {dog, cat}\n@inputs width, mass, colour\n@outputs class\n"
    + ARFF_DATA.replace("?", "<null>"),
    **{
        f"marker-{at}.csv": written(missing=marker) for at, marker in enumerate(["?", "NA", "NaN", "#N/A", "null", "-"])
    },
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_table(name):
    table = read(SAVED[name], name).table
    np.testing.assert_array_equal(table.values, VALUES)
    assert (table.classes, table.labels.tolist()) == (("cat", "dog"), [0, 1, 1, 0] * 3)
    assert [column.levels for column in table.columns] == [None, None, ("red", "dark blue")]


@pytest.mark.parametrize("seed", range(150))
def test_a_random_table_in_a_random_dialect_reads_back(seed):
    rng = np.random.default_rng(seed)
    rows, width, delimiter = rng.integers(12, 40), rng.integers(1, 6), rng.choice(list(",;\t| "))
    values = (rng.normal(size=(rows, width)) * 10.0 ** rng.integers(-2, 5, width)).round(4)
    values[2:][rng.random((rows - 2, width)) < 0.1] = np.nan
    names = [["a", "b"], ["-1", "+1"], ["été", "two words", 'a "quote"'], ["x,y", "p;q"], ["None", "Mild"]][
        rng.integers(5)
    ]
    labels, mark = rng.permutation(np.arange(rows) % len(names)), rng.choice([".", ","])
    cells = [
        [*("?" if np.isnan(value) else f"{value:.4f}".replace(".", mark) for value in row), names[label]]
        for row, label in zip(values, labels, strict=True)
    ]
    header = [*(f"x{at}" for at in range(width)), "kind"] if rng.random() < 0.6 else None
    text = written(
        cells,
        header,
        delimiter=delimiter,
        lineterminator=rng.choice(["\n", "\r\n", "\n\n"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]).item(),
    )
    table = read(rng.choice(["", "\ufeff", "Survey\n"]) + text).table
    np.testing.assert_array_equal(table.values, values)
    assert [table.classes[label] for label in table.labels] == [names[label] for label in labels]


@pytest.mark.parametrize("seed", range(150))
def test_a_mangled_file_is_refused_or_every_cell_is_read_as_it_stands(seed):
    rng, text = np.random.default_rng(seed), list(CLEAN)
    for _ in range(rng.integers(1, 3)):
        text[rng.integers(len(",".join(HEADER)) + 1, len(text))] = rng.choice([*'",;#x ', ""])
    try:
        table = read("".join(text)).table
    except InputError as error:
        assert "line" in str(error)
        return
    _, *written_rows = csv.reader(io.StringIO("".join(text)), skipinitialspace=True)
    assert len(table) == len(written_rows) == len(ROWS)
    for (width, mass, colour, label, *_), values, number in zip(written_rows, table.values, table.labels, strict=True):
        numbers = [float(cell.replace(" ", "") or "nan") for cell in (width, mass)]
        np.testing.assert_array_equal(values[:2], numbers)
        assert (table.columns[2].levels[int(values[2])], table.classes[number]) == (colour.strip(), label.strip())


def test_libsvm_needs_no_extension_and_keeps_its_labels_spelling():
    Path("test").write_text("-1 1:4 9:1\n+1 2:5\n")
    reading = read("+1 1:0.5 3:2 # a note\n-1 2:-1\n+1\n", "train", test="test")
    assert (reading.table.classes, reading.table.is_test.tolist()) == (("+1", "-1"), [False] * 3 + [True] * 2)
    np.testing.assert_array_equal(reading.table.values, [[0.5, 0, 2], [0, -1, 0], [0, 0, 0], [4, 0, 0], [0, 5, 0]])


def test_keel_and_sparse_arff_follow_their_headers():
    head = "@relation r\n@attribute y {a,b}\n@attribute id real\n@attribute x real\n"
    keel = read(head + "@inputs x\n@output y\n@data\na, 1, 5\nb, 2, 6\n")
    assert (keel.target, keel.ignored, keel.table.values.tolist()) == ("y", ["id"], [[5], [6]])
    sparse = read(head + "@data\n{2 5}\n{0 b, 1 2}\n", target="y").table
    assert (sparse.classes, sparse.values.tolist()) == (("a", "b"), [[0, 5], [2, 0]])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("w,y / 1.5,a / ?,a / 10.5,b / 9,b", {"rows": 4, "features": 1, "missing_cells": 1, "target": "y"}),
        ("w,y / 1.5,a / NA,a / 10.5,b / 9,b", {"features": 1, "missing_cells": 1}),
        ("c,x,y / 0.1,1e-12,a / 0.1,2e-12,a / 0.1,8e-12,b / 0.1,9e-12,b", {"features": 2, "constant": ["c"]}),
        ("0.1,0.2,R / 0.2,0.1,R / 0.8,0.9,M / 0.9,0.8,M", {"rows": 4, "features": 2, "classes": {"R": 2, "M": 2}}),
        ("x,y / 1,01 / 2,01 / 3,+2 / 4,2.0", {"classes": {"01": 2, "+2": 2}}),
        ("x,y / 1,y / 2,n / 3,y / 4,n", {"rows": 4}),
        ("x,o,win / o,o,loss / x,x,win / o,x,loss / x,o,loss", {"rows": 5}),
        ("a,b,result / x,o,win / o,o,loss / x,x,win / o,x,loss", {"rows": 4}),
        ("0,1,2 / 0.5,0.1,1 / 0.7,0.2,0 / 0.1,0.9,1", {"rows": 3}),
        ("400,410,class / 0.5,0.1,1 / 0.7,0.2,0 / 0.1,0.9,1", {"rows": 3}),
        (",,a / 1,2,a / 3,4,b / 5,6,b", {"rows": 4, "missing_cells": 2}),
        ("x,tags,y / 1,p;q,a / 2,r;s,b / 3,p;q,a", {"rows": 3, "features": 2}),
    ],
)
def test_inspect_reports_how_a_file_is_read(cli, content, expected):
    Path("data.csv").write_text(lines(content))
    found = cli("inspect", "data.csv", "--format", "json").json
    assert {key: found[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("content", "said", "remedy"),
    [
        (
            "x,y / 1,é / 2,b".replace(" / ", "\n").encode("cp1252"),
            ["line 2", "UTF-8", "--encoding"],
            {"encoding": "cp1252"},
        ),
        ("x,y\n1,a\n2,b".encode("utf-16"), ["--encoding"], {"encoding": "utf-16"}),
        ("x,y / 1,a / 2,b / oops,a / 4,b", ["line 4", "'x'", "'oops'", "--missing"], {"missing": ("oops",)}),
        ("doors,y / 2,a / 4,b / 5more,a", ["line 4", "--text"], {"text": ("doors",)}),
        ('x,y / "1,200",a / 35,b', ["line 2", "'1,200'", "--decimal"], {"decimal": "."}),
        ("x;y / 1.200;a / 35;b", ["line 2", "--decimal"], {"decimal": ","}),
        ("x,y / 1,EU / 2,NA / 3,EU", ["line 3", "missing label", "--not-missing"], {"not_missing": ("NA",)}),
        ("400,410,class / 1,2,a / 3,4,b / 5,6,a / 7,8,b", ["line 1", "--header"], {"header": True}),
        (
            "1,oops,a / 1,2,a / 3,4,b / 5,6,a / 7,8,b",
            ["line 1", "--no-header"],
            {"header": False, "missing": ("oops",)},
        ),
        ("x,z,y / 1,p,a / 2,q,a", ["one class", "--target"], {"target": "z"}),
        ("x,y / 1,a / -Inf,b / 2,b", ["line 3", "infinite"], {"missing": ("-Inf",)}),
        ("x,y / 1,a / 1e999,b", ["line 3", "infinite"], None),
        ("x;y / 1,5;a / 2.5;b / 3,5;b", ["line 3", "decimal mark"], None),
        ("x,z,y / 1,2,a / 3,b / 4,5,b", ["line 3", "2 cells"], None),
        ("x,z,y / 1,2,a / 3,4,5,b / 4,5,b", ["line 3", "4 cells"], None),
        ("3,b / 1,2,a / 4,5,b / 6,7,a", ["line 1", "2 cells"], None),
        ("x,y / 1,a / 2,b / 3,", ["line 4", "missing label"], None),
        ('x,z,y / 1,"p,a / 2,q,b / 3,r",a / 4,s,b', ["line 2", "quote"], None),
        ("1 1:2 / 0 3:1 2:1", ["line 2", "indices"], None),
        ("1 1:2 / 0 99999999:1", ["limit", "columns"], None),
        ("@relation r / @attribute x real / @attribute y {a,b} / @data / 1,a / 2,c", ["line 6", "@attribute"], None),
        ("@relation r / @attribute x real / @attribute y {a,b} / @data / 1,a / 2", ["line 6", "2 values"], None),
        ("a / b / a", ["one column"], None),
        ("x,y", ["empty"], None),
        (b"", ["empty"], None),
    ],
)
def test_a_bad_or_ambiguous_file_is_refused_with_its_cause_and_remedy(content, said, remedy):
    content = lines(content) if isinstance(content, str) else content
    with pytest.raises(InputError) as refusal:
        read(content)
    assert [word for word in said if word not in str(refusal.value)] == []
    if remedy:
        assert len(read(content, **remedy).table.classes) == 2


def test_a_sheet_of_notes_is_passed_over():
    assert read(workbook([["Read me"]], [HEADER, *ROWS]), "book.xlsx").format == "sheet s1"


def test_a_likelier_target_and_a_respelled_category_draw_warnings():
    moved = written([row[::-1][:2] for row in ROWS], ["class", "colour"])
    assert "'class' looks more like a class" in read(moved).warnings[-1]
    assert "'red.' and 'red'" in read(CLEAN.replace("red", "red.", 1)).warnings[0]


def test_labels_of_one_value_merge_with_a_warning_unless_they_are_text():
    rows = lines("5,1.1 / 6,1.10 / 5,2 / 6,1.1 / 5,1.10 / 6,2")
    merged = read("x,y\n" + rows)
    assert merged.class_rows == {"1.1": 4, "2": 2}
    assert any("'1.1' and '1.10' are the same number" in warning for warning in merged.warnings)
    declared = "@relation r\n@attribute x real\n@attribute y {1.1,1.10,2}\n@data\n"
    for apart in (read("x,y\n" + rows, text=("y",)), read(declared + rows)):
        assert apart.class_rows == {"1.1": 2, "1.10": 2, "2": 2}
        assert not any("same number" in warning for warning in apart.warnings)


def test_a_test_file_that_mostly_repeats_training_rows_draws_a_warning():
    new = ["7", "7", "red", "cat"]
    Path("test.csv").write_text(written([*ROWS[:2], new]))
    assert "2 of the 3 test rows" in read(CLEAN, test="test.csv").warnings[-1]
    Path("test.csv").write_text(written([ROWS[0], new]))
    assert read(CLEAN, test="test.csv").warnings == read(CLEAN).warnings


def test_a_blank_column_keeps_its_position():
    assert read(lines("a,,b,y,z / 1,,2,p,5 / 3,,4,q,6"), target="3").target == "y"


def test_a_numeric_marker_matches_in_any_spelling():
    assert read(lines("x,y / 1.5,a / -999.0,b / 2,b"), missing=("-999",)).missing == [1]
    assert read(lines("1 1:2 / 0 1:-999 / 0 1:3"), missing=("-999",)).missing == [1]


def test_commas_followed_by_spaces_are_not_decimal_marks():
    reading = read(lines("y, age, score / 1, 31, 7 / 0, 45, 9"), target="y")
    assert (reading.table.classes, reading.table.values.tolist()) == (("1", "0"), [[31, 7], [45, 9]])


def test_a_tick_box_column_is_not_dropped_in_silence():
    content = lines("smoker,age,y / 1,30,a / ,41,b / 1,50,a / ,20,b")
    assert "'smoker'" in read(content).warnings[0]
    assert len(read(content, text=("smoker",)).table.columns) == 2


def test_a_workbook_with_two_sheets_needs_one_named():
    content = workbook([HEADER, *ROWS], [["x", "y"], ["1.234", "a"], ["2", "b"]])
    with pytest.raises(InputError, match="--sheet"):
        read(content, "book.xlsx")
    assert read(content, "book.xlsx", sheet="s1").table.values.tolist() == [[1.234], [2]]


@pytest.mark.parametrize(("name", "said"), [("book.xlsx", "workbook"), ("data.csv.gz", "gzip")])
def test_a_torn_archive_is_refused(name, said):
    with pytest.raises(InputError, match=said):
        read(SAVED["book.xlsx" if said == "workbook" else "packed.csv.gz"][:60], name)


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS", "MAX_BYTES"])
def test_input_past_a_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(sheet, limit, 2)
    with pytest.raises(InputError, match="limit of 2 "):
        read(CLEAN)


def test_a_test_file_is_matched_by_name_and_may_bring_no_new_label():
    Path("test.csv").write_text(lines("class,colour,mass,width / dog,green,5,6"))
    assert read(CLEAN, test="test.csv").table.values[-1].tolist() == [6, 5, 2]
    Path("test.csv").write_text(lines("width,mass,colour,class / 1,2,red,cat / 1,2,red,Cat"))
    with pytest.raises(InputError, match=r"test\.csv: line 3.*'Cat'"):
        read(CLEAN, test="test.csv")


def test_identifiers_leaks_and_misspellings_draw_warnings():
    rng = np.random.default_rng(0)
    labels = ["benign"] * 20 + ["malignant"] * 18 + ["Benign", "malignent"]
    rows = [
        [str(100 + at), f"p{at}", f"k{labels.index(label)}", f"{rng.normal():.3f}", label]
        for at, label in enumerate(labels)
    ]
    text = written(rows, ["n", "patient", "code", "honest", "y"])
    warnings = read(text).warnings
    assert [warning.split("'")[1] for warning in warnings] == ["patient", "n", "code", "benign", "malignant", "Benign"]
    assert ["identifier" in warnings[0], "leak" in warnings[2], "misspellings" in warnings[4]] == [True] * 3
    assert read(text, ignore=("n", "1", "code")).ignored == ["n", "patient", "code"]
    assert read("x,y\n" + lines("1,male / 1,female / 3,male / 3,female") * 3).warnings == []


def test_the_quick_reading_of_plain_numbers_is_that_of_the_general_one():
    rng = np.random.default_rng(0)
    pool = ["1", "-20", "007", "1.234", "12.345", "0.5", "1e3", "2.5E-2", "1e999", "-999", "", "NA", "?", "1;2", "1,5"]
    pool += ["-1.234", "0.123", "1234.567", "1.2e3", "1.234e5"]
    choices = [{}, {"decimal": "."}, {"decimal": ","}, {"missing": ("-999.0",)}, {"not_missing": ("NA",)}]
    taken = 0
    for _ in range(500):
        options = ReadOptions(**choices[rng.integers(len(choices))])
        cells = Cells("x", np.array(rng.choice(pool, 3).tolist(), np.dtypes.StringDType()), str, options)
        if quick := cells._as_plain_numbers():
            np.testing.assert_equal(vars(quick), vars(cells._as_any_numbers()))
            taken += 1
    assert 100 < taken < 450
