"""ARFF as Weka accepts it. Every input is read rightly or refused."""

from pathlib import Path

import numpy as np
import pytest

from mlpbench.core.errors import InputError
from mlpbench.data.formats.arff_file import read_arff

WORDS = ["plain", "two words", "it's", 'a "quote"', "a,b", "50%", "{x}", "?", "NA", "C:\\data", "été"]
HEADER = "@relation t\n@attribute p numeric\n@attribute q numeric\n@attribute y {no,yes}\n@data\n"


def rows_of(text):
    return [list(row) for row in zip(*(column.tolist() for column in read_arff(text).columns), strict=True)]


def random_file(rng):
    """The text, and the cells that it holds."""

    def spelled(word):
        if word.isalnum() and rng.random() < 0.5:
            return word
        quote = str(rng.choice(["'", '"']))
        return quote + word.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote

    rows = [[str(rng.integers(-9, 99)), str(rng.choice([*WORDS, ""])), str(rng.choice(WORDS))] for _ in range(8)]
    lines = ["@RELATION t", "@attribute 'a b' REAL % a note", f"@attribute b {{{', '.join(map(spelled, WORDS))}}}"]
    lines += ["@attribute c string", "@data"]
    for number, word, text in rows:
        cells = [number, spelled(word) if word else "?", spelled(text)]
        line = str(rng.choice([",", ", ", "\t", " ", " ,, "])).join(cells)
        if rng.random() < 0.2:
            line = "{" + ", ".join(f"{index} {cell}" for index, cell in enumerate(cells)) + "}"
        lines.append(line + str(rng.choice(["", ",", " % it's checked", "\n", "\n% a, b"])))
    return str(rng.choice(["\n", "\r\n"])).join(lines), rows


@pytest.mark.parametrize("seed", range(100))
def test_a_file_in_any_of_wekas_spellings_reads_back(seed):
    text, rows = random_file(np.random.default_rng(seed))
    assert rows_of(text) == rows


@pytest.mark.parametrize("seed", range(100))
def test_one_slip_in_the_data_is_refused_or_leaves_the_other_rows_as_they_are(seed):
    rng = np.random.default_rng(seed)
    text, rows = random_file(rng)
    at = rng.integers(text.index("@data") + 7, len(text))
    try:
        read = rows_of(text[:at] + str(rng.choice([*"'\"{},\\ ?"])) + text[at:])
    except InputError as error:
        assert "line" in str(error)
        return
    assert sum(ours != theirs for ours, theirs in zip(read, rows, strict=True)) <= 1


def test_a_backslash_that_escapes_nothing_stays_and_an_empty_value_is_missing():
    assert rows_of(HEADER.replace("p numeric", "p string") + "'C:\\data',,no") == [["C:\\data", "", "no"]]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (HEADER + "1,2,no,{2}", "weight"),
        (HEADER + "1,2,'no", "quote"),
        (HEADER + "{0 1, 7 2}", "indices below 3"),
        (HEADER.replace("{no,yes}", "{" + "'a b'," * 20_000), "closing brace"),
        (HEADER.replace("q numeric", "my b {0,1,2}") + "1,2,no", "line 3.*quotes"),
    ],
    ids=["weights", "quote", "sparse", "long list", "spaced name"],
)
def test_what_cannot_be_read_is_named(text, said):
    with pytest.raises(InputError, match=said):
        read_arff(text)


def test_a_row_may_stand_on_the_data_line_and_keels_lists_may_end_in_a_comma():
    assert rows_of(HEADER.replace("@data", "@data 1,2,no") + "3,4,yes") == [["1", "2", "no"], ["3", "4", "yes"]]
    assert rows_of(HEADER.replace("@data", "@data % rows") + "3,4,yes") == [["3", "4", "yes"]]
    assert read_arff(HEADER.replace("@data", "@inputs q,\n@data") + "1,2,no").unused == {0}


def test_words_in_a_numeric_attribute_are_refused_by_line(cli):
    Path("d.arff").write_text(HEADER + "low,2,no\nhigh,3,yes\n")
    cli("inspect", "d.arff").refused("line 6", "'low'")


def test_a_date_is_read_in_its_declared_form():
    for form, cell in (("yy-MM-dd", "19-01-10"), ("MM/dd/yyyy", "01/10/2019")):
        assert rows_of(HEADER.replace("p numeric", f"p date '{form}'") + f"{cell},2,no")[0][0] == "2019-01-10T00:00:00"
