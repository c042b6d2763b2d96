"""CSV, TSV and whitespace tables."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from mlpbench.data.files.layout import Row, sheet_from_rows
from mlpbench.data.files.numbers import is_number
from mlpbench.data.files.options import ReadOptions
from mlpbench.data.files.sheet import Sheet
from mlpbench.errors import InputError

# In the order that settles a tie: a decimal comma can pass for a delimiter, but a tab cannot pass for a decimal.
DELIMITERS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "whitespace"}
SAMPLE_LINES = 200


def lines_of(text: str) -> Iterator[str]:
    """Lines with their ends, without the copy of the text that StringIO or splitlines would make."""
    return (match[0] for match in re.finditer(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text))


def read_delimited(text: str, options: ReadOptions) -> Sheet:
    announced = re.match(r'"?sep=(.)"?[\r\n]', text)  # Excel's way to name the delimiter
    skip = max(options.skip_rows, bool(announced))
    delimiter = options.delimiter or (announced[1] if announced else _find_delimiter(text, skip))
    sheet = sheet_from_rows(_rows(text, delimiter, skip), f"{DELIMITERS.get(delimiter, delimiter)}-separated", options)
    sheet.options_used = ("encoding", "header", "delimiter", "skip_rows")
    return sheet


def _find_delimiter(text: str, skip: int) -> str:
    """The one that cuts the most lines into the same number of cells."""
    sample = "".join(islice(filter(str.strip, islice(lines_of(text), skip, None)), SAMPLE_LINES))
    lines = [line for line in lines_of(re.sub(r'"[^"]*"', "q", sample)) if not line.startswith("#")] or [sample]
    shares, decimal_commas = {}, False
    for delimiter in DELIMITERS:
        rows = [line.split(delimiter.strip(" ") or None) for line in lines]
        widths = Counter(len(row) for row in rows if len(row) > 1).most_common(1)
        if not widths:
            continue
        width, count = widths[0]
        shares[delimiter] = count / len(rows)
        with_comma = [cell.strip() for row in rows[1:] if len(row) == width for cell in row if "," in cell]
        in_numbers = all(is_number(cell) and not cell.endswith(",") for cell in with_comma)
        decimal_commas |= shares[delimiter] > 0.5 and bool(with_comma) and in_numbers
    if decimal_commas:
        shares.pop(",", None)
    if " " in shares and any(
        share > 0.8 * shares[" "] for delimiter, share in shares.items() if delimiter not in " \t"
    ):
        del shares[" "]  # spaces are then padding, or part of the values
    if not shares:
        raise InputError("only one column, and a table needs features and a target; check --delimiter")
    return max(shares, key=shares.__getitem__)


def _rows(text: str, delimiter: str, skip: int) -> Iterator[Row]:
    lines: Iterator[str] = islice(lines_of(text), skip, None)
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), skip + 1
    try:
        for cells in reader:
            spans_lines = skip + reader.line_num > line
            if spans_lines and _swallowed_rows(cells, delimiter):
                raise csv.Error("a quote opens here and runs on over the next rows")
            yield Row(line, cells)
            line = skip + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}; look for a stray quote, and double it or remove it") from error


def _swallowed_rows(cells: list[str], delimiter: str) -> bool:
    """Whether a cell of several lines holds as many delimiters as a row does."""
    return any(len(cell.splitlines()) > 1 and cell.count(delimiter) >= max(len(cells) - 1, 1) for cell in cells)
