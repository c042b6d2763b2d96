"""Orange's .tab files: a line of names, a line of types and a line of roles stand above the rows."""

import re
from itertools import islice

from mlpbench.core.errors import InputError
from mlpbench.data.formats.delimited import lines_of
from mlpbench.data.formats.sheet import Sheet, text_columns

HEADER_LINES = 3
_NUMERIC = ("c", "continuous")
_TYPE = re.compile(r"[cdst]|continuous|discrete|string|text|time|\S+( \S+)+|")  # or its values, or nothing
_ROLE = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=\S+) *)*")


def looks_like_orange(text: str) -> bool:
    header = [_cells(line) for line in islice(lines_of(text), HEADER_LINES)]
    if len(header) < HEADER_LINES or not 1 < len(header[0]) == len(header[1]) >= len(header[2]):
        return False
    _, types, roles = header
    has_sign = "class" in roles or (not any(roles) and set(types) <= {"d", "discrete", *_NUMERIC})
    return has_sign and all(map(_TYPE.fullmatch, types)) and all(map(_ROLE.fullmatch, roles))


def read_orange(text: str) -> Sheet:
    numbered = enumerate(map(_cells, lines_of(text)), start=1)
    names, types, roles = (cells for _, cells in islice(numbered, HEADER_LINES))
    rows, lines = [], []
    for line, cells in numbered:
        if any(cells):
            if len(cells) != len(names):
                raise InputError(f"line {line} does not hold the {len(names)} values that Orange's header declares")
            rows.append(["" if cell == "?" else cell for cell in cells])
            lines.append(line)
    flags = [{flag[0] for flag in role.split() if "=" not in flag} for role in roles]
    return Sheet(
        "Orange",
        names,
        text_columns(rows, len(names)),
        lines,
        target=next((index for index, its_flags in enumerate(flags) if "c" in its_flags), -1),
        declared_text={index for index, type_ in enumerate(types) if type_ not in ("", *_NUMERIC)},
        unused={index for index, its_flags in enumerate(flags) if its_flags & {"m", "i", "w"}},
    )


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.rstrip("\r\n").split("\t")]
