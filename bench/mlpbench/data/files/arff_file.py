"""Weka's ARFF, and KEEL's dialect of it."""

import re
from collections.abc import Iterator

import arff

from mlpbench.data.files.delimited import lines_of
from mlpbench.data.files.sheet import Sheet, text_columns
from mlpbench.errors import InputError

_ATTRIBUTE = re.compile(r"""@attribute\s+('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s{]+)\s*(.*)""", re.IGNORECASE)
_ROLE = re.compile(r"@(input|output)s?\s+(.*)", re.IGNORECASE)


def looks_like_arff(text: str) -> bool:
    first = next((line.strip() for line in lines_of(text) if line.strip() and not line.lstrip().startswith("%")), "")
    return first.lower().startswith(("@relation", "@attribute"))


def read_arff(text: str) -> Sheet:
    numbered = ((number, line.strip()) for number, line in enumerate(lines_of(text), start=1))
    content = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    names, kinds, roles = _read_header(content)
    lines: list[int] = []

    def for_the_library() -> Iterator[str]:
        # Numbers come as strings: it would cut 1.5 to 1 in an integer column, and respell numeric labels.
        yield "@relation table"
        yield from (f"@attribute a{index} {kind if kind[:1] == '{' else 'string'}" for index, kind in enumerate(kinds))
        yield "@data"
        for number, line in content:
            lines.append(number)
            yield line.replace("<null>", "?")

    try:
        rows = arff.load(for_the_library(), return_type=arff.DENSE_GEN)["data"]
        columns = text_columns((["" if cell is None else cell for cell in row] for row in rows), len(names))
    except arff.BadNominalValue as error:
        raise InputError(f"line {lines[-1]} has a value that its @attribute does not list; add it there") from error
    except arff.ArffException as error:
        problem = (
            f"line {lines[-1]} does not hold {len(names)} values"
            if lines
            else "an @attribute's list of values is malformed"
        )
        raise InputError(f"{problem}; mend it") from error
    sheet = Sheet("KEEL" if roles else "ARFF", names, columns, lines)
    sheet.declared_text = {
        index for index, kind in enumerate(kinds) if kind.lower().startswith(("{", "string", "date"))
    }
    if len(roles.get("output", [])) > 1:
        raise InputError("@outputs names several columns; keep one")
    if "output" in roles:
        sheet.target = sheet.find(roles["output"][0], "@outputs")
    if "input" in roles:
        used = {sheet.find(name, "@inputs") for name in roles["input"]} | {sheet.target % len(names)}
        sheet.unused = set(range(len(names))) - used
    return sheet


def _read_header(content: Iterator[tuple[int, str]]) -> tuple[list[str], list[str], dict[str, list[str]]]:
    names: list[str] = []
    kinds: list[str] = []
    roles: dict[str, list[str]] = {}
    for number, line in content:
        if line.lower().startswith("@data") and names:
            return names, kinds, roles
        if (attribute := _ATTRIBUTE.fullmatch(line)) and not attribute[2].lower().startswith("relational"):
            names.append(attribute[1].strip("'\""))
            kinds.append(attribute[2][: attribute[2].rfind("}") + 1] or attribute[2])
        elif role := _ROLE.fullmatch(line):
            roles[role[1].lower()] = [name.strip("'\" ") for name in role[2].split(",")]
        elif not line.lower().startswith("@relation"):
            raise InputError(f"line {number} is neither a plain @attribute nor @data: {line[:40]!r}; mend it")
    raise InputError("the file is empty: it has no @data section")
