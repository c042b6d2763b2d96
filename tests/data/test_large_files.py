"""A large file is split by Arrow. Every value, refusal and warning must be as if it were read row by row."""

import numpy as np
import pytest

from mlpbench.core.errors import InputError
from mlpbench.data.formats import arrow_text, delimited
from mlpbench.data.formats.options import ReadOptions
from mlpbench.data.training_rows import read_file

KINDS = {
    "decimals": lambda rng: repr(rng.normal() * 10.0 ** int(rng.integers(-8, 8))),
    "thousandths": lambda rng: f"{rng.uniform(-200, 200):.3f}",
    "whole": lambda rng: str(rng.integers(-50, 5000)),
    "words": lambda rng: str(rng.choice(["red", "Grün", "a b", '"x,y"', '"say ""no"""', "RED"])),
    "dates": lambda rng: f"2024-{rng.integers(1, 13):02}-{rng.integers(1, 29):02}",
    "commas": lambda rng: f'"{rng.integers(99)},{rng.integers(99)}"',
}
ODD_CELLS = [
    *("", "NA", "nan", "?", "inf", "-nan", "1e999", "+1.234", ".123", "-.123", "5.", "1.e12", "1.2e3", "0x1A", "1_0"),
    *(
        "007",
        " 3 ",
        "\xa04",
        "\t",
        "12%",
        "1,5",
        "#",
        "%x",
        '"',
        'a"b',
        '"a"b',
        ' "q,r"',
        '"a\nb"',
        '""',
        "\r",
        "\ufeff1",
    ),
]
ODD_LINES = ["", " ", ",,,", "# a note", "#,a,b,c", "1,2", "1,2,3,a,", "1,2,3,a,5", "Title"]


def made_up(rng):
    kinds = [KINDS[name] for name in rng.choice(list(KINDS), 3)]
    rows = [["a", "b", "c", "y"]] + [[*(kind(rng) for kind in kinds), str(rng.choice(["u", "v"]))] for _ in range(30)]
    for _ in range(rng.integers(3)):
        rows[rng.integers(len(rows))][rng.integers(4)] = str(rng.choice(ODD_CELLS))
    lines = [str(rng.choice([",", ",", ",", ", ", ";", "\t"])), *rows[int(rng.random() < 0.1) :]]
    lines = list(map(lines[0].join, lines[1:]))
    if rng.random() < 0.3:
        lines.insert(rng.choice([0, 1, 15, len(lines)]), str(rng.choice(ODD_LINES)))
    ending = str(rng.choice(["\n", "\r\n"]))
    return ending.join(lines) + ending * rng.integers(3)


def outcome(path, test, options):
    try:
        reading = read_file(path, test, options)
    except InputError as error:
        return str(error)
    return reading.schema, reading.whole.checksum, reading.whole.row_numbers.tolist(), reading.warnings


@pytest.mark.parametrize("seed", range(4))
def test_both_ways_of_reading_agree(tmp_path, monkeypatch, seed):
    rng, path, taken = np.random.default_rng(seed), tmp_path / "t.csv", []
    at_once = arrow_text.regular_columns
    monkeypatch.setattr(arrow_text, "regular_columns", lambda *given: taken.append(at_once(*given)) or taken[-1])
    for _ in range(100):
        path.write_bytes((text := made_up(rng)).encode())
        given = path, path if rng.random() < 0.1 else None, ReadOptions(drop_unlabelled=bool(rng.integers(2)))
        by_rows = outcome(*given)
        with monkeypatch.context() as patch:
            patch.setattr(delimited, "LARGE_TEXT", 0)
            assert outcome(*given) == by_rows, text
    assert 20 < sum(one is not None for one in taken) < len(taken)
