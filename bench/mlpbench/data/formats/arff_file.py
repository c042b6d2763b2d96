"""Weka's ARFF, and KEEL's dialect of it. As in Weka, commas, spaces and tabs all separate values."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain

from mlpbench.core.errors import InputError
from mlpbench.data.formats.delimited import lines_of
from mlpbench.data.formats.sheet import Sheet, text_columns

# Possessive, so that no line can make a match backtrack.
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[^\s,{{}}%'"]++|[,{{}}'"]""")
_NEEDS_TOKENS = re.compile(r"""['"%{}]""")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*+(.*)", re.IGNORECASE)
_DATA = re.compile(r"@data\b\s*+(.*)", re.IGNORECASE)
_TYPE = re.compile(
    r"(numeric|real|integer)\s*+(?:[\[(][^\])]*+[\])])?\s*+(?:%.*)?|string\s*+(?:%.*)?|date\b.*", re.IGNORECASE
)
_ROLE = re.compile(r"@(input|output)s?\s+(.*)", re.IGNORECASE)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", "'": "'", '"': '"', "%": "%"}
_DATE_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"}
_DATE_FIELDS |= {"HH": "%H", "H": "%H", "mm": "%M", "ss": "%S"}

BARE_MISSING = ("?", "<null>")  # the second is KEEL's


@dataclass(frozen=True)
class _Attribute:
    name: str
    is_text: bool  # or else numeric
    values: dict[str, None] | None = None  # those that it lists, in their order
    date_form: str = ""  # for strptime, unless the year comes first in full

    @property
    def when_omitted(self) -> str:
        """In a sparse row."""
        return next(iter(self.values)) if self.values else "0"


@dataclass
class _Header:
    attributes: list[_Attribute] = field(default_factory=list)
    roles: dict[str, list[str]] = field(default_factory=dict)  # KEEL's inputs and outputs


def looks_like_arff(text: str) -> bool:
    first = next((line.strip() for line in lines_of(text) if line.strip() and not line.lstrip().startswith("%")), "")
    return first.lower().startswith(("@relation", "@attribute"))


def read_arff(text: str) -> Sheet:
    numbered = ((number, line.strip()) for number, line in enumerate(lines_of(text), start=1))
    content = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    header, first_row = _read_header(content)
    attributes = header.attributes
    lines: list[int] = []

    def rows() -> Iterator[list[str]]:
        for number, line in chain([first_row], content):
            if line.strip(", \t") and not line.startswith("%"):
                lines.append(number)
                yield _read_row(line, number, attributes)

    columns = text_columns(rows(), len(attributes))
    sheet = Sheet("KEEL" if header.roles else "ARFF", [attribute.name for attribute in attributes], columns, lines)
    sheet.declared_text = {index for index, attribute in enumerate(attributes) if attribute.is_text}
    sheet.declared_numbers = set(range(len(attributes))) - sheet.declared_text
    _apply_roles(sheet, header.roles)
    return sheet


def _read_header(content: Iterator[tuple[int, str]]) -> tuple[_Header, tuple[int, str]]:
    """Also the rest of the @data line, which Weka reads as a row."""
    header = _Header()
    for number, line in content:
        if (data := _DATA.fullmatch(line)) and header.attributes:
            return header, (number, data[1])
        if (match := _ATTRIBUTE.fullmatch(line)) and not match[2].lower().startswith("relational"):
            header.attributes.append(_read_attribute(_unquoted(match[1]), match[2], number))
        elif role := _ROLE.fullmatch(line):
            header.roles[role[1].lower()] = [name.strip("'\" ") for name in role[2].split(",") if name.strip()]
        elif not line.lower().startswith("@relation"):
            raise InputError(f"line {number} is neither a plain @attribute nor @data: {line[:40]!r}; mend it")
    raise InputError("the file is empty: it has no @data section")


def _read_attribute(name: str, kind: str, number: int) -> _Attribute:
    if not kind.startswith("{"):
        if not (known := _TYPE.fullmatch(kind)):
            raise InputError(
                f"line {number}: the @attribute {name!r} has the unknown type {kind[:30]!r}; write numeric, string, "
                "date or {values}, and put a name with spaces in quotes"
            )
        is_date = kind.lower().startswith("date")
        return _Attribute(name, is_text=not known[1], date_form=_date_form(kind[4:].strip("'\" \t")) if is_date else "")
    tokens = _tokens(kind, number)
    if "}" not in tokens:
        raise InputError(f"line {number}: the list of values of {name!r} has no closing brace; mend it")
    values = [_unquoted(token) for token in tokens[1 : tokens.index("}")] if token != ","]
    return _Attribute(name, is_text=True, values=dict.fromkeys(values))


def _read_row(line: str, number: int, attributes: list[_Attribute]) -> list[str]:
    """Its cells, with a missing one empty."""
    tokens = _tokens(line, number) if _NEEDS_TOKENS.search(line) else line.replace(",", " , ").split()
    if "{" in tokens[1:]:
        raise InputError(f"line {number} ends in a row weight, and mlpbench takes no weights; remove them")
    if tokens[:1] == ["{"]:
        cells = _sparse_cells(tokens, number, attributes)
    else:
        cells = _dense_cells(tokens, number, len(attributes))
    for attribute, cell in zip(attributes, cells, strict=True):
        if attribute.values is not None and cell and cell not in attribute.values:
            raise InputError(
                f"line {number} has {cell[:40]!r}, which the @attribute {attribute.name!r} does not list; add it there"
            )
    return [
        _in_iso(cell, one.date_form) if one.date_form else cell for one, cell in zip(attributes, cells, strict=True)
    ]


def _date_form(java_pattern: str) -> str:
    if java_pattern.startswith("yyyy-MM") or "y" not in java_pattern:
        return ""
    return re.sub(r"([yMdHms])\1*", lambda run: _DATE_FIELDS.get(run[0], run[0]), java_pattern).replace("'", "")


def _in_iso(cell: str, form: str) -> str:
    """A cell that does not fit its declared form is left to be read as any other text."""
    try:
        return datetime.strptime(cell, form).isoformat()
    except (ValueError, re.error):
        return cell


def _dense_cells(tokens: list[str], number: int, width: int) -> list[str]:
    cells = [_cell(token) for token in tokens if token != ","]
    if len(cells) < width:  # so two commas in a row are no stray ones: the value between them is missing
        cells = []
        for before, token in zip([",", *tokens], [*tokens, ","], strict=True):
            if token != "," or before == ",":
                cells.append("" if token == "," else _cell(token))
    if len(cells) != width or "}" in tokens:
        raise InputError(f"line {number} does not hold {width} values; mend it")
    return cells


def _sparse_cells(tokens: list[str], number: int, attributes: list[_Attribute]) -> list[str]:
    inside = [token for token in tokens[1:] if token != ","]
    pairs = inside[:-1]
    indices = [int(token) if token.isascii() and token.isdecimal() else len(attributes) for token in pairs[::2]]
    is_whole = inside[-1:] == ["}"] and "}" not in pairs and len(pairs) % 2 == 0
    if not is_whole or len(set(indices)) < len(indices) or max(indices, default=0) >= len(attributes):
        raise InputError(f"line {number} is not {{index value, ...}} with indices below {len(attributes)}; mend it")
    cells = [attribute.when_omitted for attribute in attributes]
    for index, token in zip(indices, pairs[1::2], strict=True):
        cells[index] = _cell(token)
    return cells


def _tokens(line: str, number: int) -> list[str]:
    """Words, quoted strings, commas and braces, up to a comment."""
    tokens = []
    for match in _TOKEN.finditer(line):
        if match[0] in ("'", '"'):
            raise InputError(f"line {number} has a quote that is never closed; close it, or write \\{match[0]}")
        if not match[0].startswith("%"):
            tokens.append(match[0])
    return tokens


def _cell(token: str) -> str:
    return "" if token in BARE_MISSING else _unquoted(token)


def _unquoted(token: str) -> str:
    """A backslash that escapes nothing stays, as in 'C:\\data'."""
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[0]), token[1:-1])


def _apply_roles(sheet: Sheet, roles: dict[str, list[str]]) -> None:
    if len(roles.get("output", [""])) != 1:
        raise InputError("@outputs must name one column")
    if "output" in roles:
        sheet.target = sheet.find(roles["output"][0], "@outputs")
    if "input" in roles:
        used = {sheet.find(name, "@inputs") for name in roles["input"]} | {sheet.target % len(sheet.names)}
        sheet.unused = set(range(len(sheet.names))) - used
