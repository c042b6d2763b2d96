"""CSV, TSV and whitespace tables; and Orange's .tab files, where lines of names, types and roles come first."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from mlpbench.core.errors import InputError
from mlpbench.data.columns.numbers import MISSING, is_number
from mlpbench.data.formats.layout import Row, sheet_from_rows
from mlpbench.data.formats.options import ReadOptions
from mlpbench.data.formats.sheet import Sheet, check_shape, text_columns

# In the order that settles a tie: a decimal comma can pass for a delimiter, but a tab cannot pass for a decimal.
DELIMITERS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "whitespace"}
SAMPLE_LINES = 200
LARGE_TEXT = 2_000_000  # characters; fewer are read sooner than Arrow is loaded
RIVAL_OF_SPACES = 0.8  # another delimiter wins if it cuts this share as many lines alike

HEADER_LINES = 3
_NUMERIC = ("c", "continuous")
_TYPE = re.compile(r"[cdst]|continuous|discrete|string|text|time|\S+( \S+)+|")  # or its values, or nothing
_ROLE = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=\S+) *)*")


def lines_of(text: str) -> Iterator[str]:
    """Lines with their ends, without the copy of the text that StringIO or splitlines would make."""
    return (match[0] for match in re.finditer(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text))


def read_delimited(text: str, options: ReadOptions) -> Sheet:
    announced = re.match(r'"?sep=(.)"?[\r\n]', text)  # Excel's way to name the delimiter
    skip = max(options.skip_rows, 1 if announced else 0)
    delimiter = options.delimiter or (announced[1] if announced else _find_delimiter(text, skip, options))
    at_once = partial(_regular_columns, text, delimiter) if len(text) >= LARGE_TEXT and delimiter != " " else None
    name = f"{DELIMITERS.get(delimiter, delimiter)}-separated"
    sheet = sheet_from_rows(_rows(text, delimiter, skip), name, options, at_once)
    sheet.delimiter = delimiter
    sheet.options_used = ("encoding", "header", "delimiter", "skip_rows")
    return sheet


def _regular_columns(text: str, delimiter: str, first: Row) -> list[Any] | None:
    from mlpbench.data.formats.arrow_text import regular_columns

    start, end = sum(map(len, islice(lines_of(text), first.line))), len(text)
    while end > start and text[end - 1] in "\r\n":
        end -= 1
    lines = text.count("\n", start, end) + 1
    try:
        check_shape(lines + 1, len(first.cells))
    except InputError:
        return None  # some of those lines may be no rows
    return regular_columns(first.cells, text, start, lines, delimiter)


def _find_delimiter(text: str, skip: int, options: ReadOptions) -> str:
    """The one that cuts the most lines into the same number of cells."""
    sample = "".join(islice(filter(str.strip, islice(lines_of(text), skip, None)), SAMPLE_LINES))
    if options.usual_delimiter and (known := _delimiter_of_known_header(sample, options)):
        return known
    lines = [line for line in lines_of(re.sub(r'"[^"]*"', "q", sample)) if not line.startswith("#")] or [sample]
    shares, decimal_commas = {}, False
    for delimiter in DELIMITERS:
        rows = [line.split() if delimiter == " " else line.split(delimiter) for line in lines]
        if widths := Counter(len(row) for row in rows if len(row) > 1).most_common(1):
            ((width, count),) = widths
            shares[delimiter] = count / len(rows)
            is_likely = 2 * count > len(rows)
            decimal_commas |= is_likely and _has_decimal_commas([row for row in rows[1:] if len(row) == width])
    if decimal_commas:
        shares.pop(",", None)
    visible = [share for delimiter, share in shares.items() if delimiter not in " \t"]
    if " " in shares and max(visible, default=0) > RIVAL_OF_SPACES * shares[" "]:
        del shares[" "]  # spaces are then padding, or part of the values
    if options.usual_delimiter and shares.get(options.usual_delimiter, 0) >= max(shares.values(), default=0):
        return options.usual_delimiter
    if not shares:
        raise InputError("only one column, and a table needs features and a target; check --delimiter")
    return max(shares, key=shares.__getitem__)


def _delimiter_of_known_header(sample: str, options: ReadOptions) -> str | None:
    """The one that cuts a line into the most expected names."""

    def names_found(delimiter: str) -> int:
        rows = (line.split() if delimiter == " " else line.split(delimiter) for line in lines_of(sample))
        return max((len(names & {cell.strip().strip('"').casefold() for cell in row}) for row in rows), default=0)

    names = set(map(str.casefold, options.expected_names))
    best = max([str(options.usual_delimiter), *DELIMITERS], key=names_found)
    return best if names_found(best) else None


def _has_decimal_commas(rows: list[list[str]]) -> bool:
    with_comma = [cell.strip() for row in rows for cell in row if "," in cell]
    return bool(with_comma) and all(is_number(cell) and not cell.endswith(",") for cell in with_comma)


def _rows(text: str, delimiter: str, skip: int) -> Iterator[Row]:
    record: list[str] = []  # the lines of the row being read

    def lines() -> Iterator[str]:
        for one in islice(lines_of(text), skip, None):
            record.append(one.replace("\t", " ").strip() + "\n" if delimiter == " " else one)
            yield record[-1]

    line = skip + 1
    try:
        for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
            if len(record) > 1 and _swallowed_rows(cells, record, delimiter):
                raise csv.Error("a quote opens here and runs on over the next rows")
            yield Row(line, cells)
            line += len(record)
            record.clear()
    except csv.Error as error:
        raise InputError(f"line {line}: {error}; look for a stray quote, and double it or remove it") from error


def _swallowed_rows(cells: list[str], lines: list[str], delimiter: str) -> bool:
    """Whether a row of several lines is really several rows, with a stray quote or two."""
    if not any(len(cell.splitlines()) > 1 and cell.count(delimiter) >= max(len(cells) - 1, 1) for cell in cells):
        return False
    try:
        next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    rows = [[cell.strip().strip('"') for cell in line.split(delimiter)] for line in lines if line.strip()]
    if any(len(row) != len(cells) or not row[-1] for row in rows):
        return False
    is_prose = any(delimiter + " " in cell for cell in cells) and delimiter + " " not in lines[-1].rpartition('"')[2]
    kinds = (
        {is_number(cell) for cell in column if cell.casefold() not in MISSING} for column in zip(*rows, strict=True)
    )
    return not is_prose and all(len(of_column) < 2 for of_column in kinds)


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
