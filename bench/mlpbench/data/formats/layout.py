"""Find the table among rows of cells: titles above it, its header, its width."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from mlpbench.core.arrays import Array
from mlpbench.core.errors import InputError
from mlpbench.core.wording import counted
from mlpbench.data.columns.numbers import MISSING_NUMBER, is_number, mostly_numbers
from mlpbench.data.formats.options import ReadOptions
from mlpbench.data.formats.sheet import Sheet, text_columns

SAMPLE_ROWS = 200


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]

    @property
    def is_words(self) -> bool:
        return not any(is_number(cell.strip()) for cell in self.filled)

    @property
    def reach(self) -> int:
        """How many cells it has, up to its last filled one."""
        return max((index + 1 for index, cell in enumerate(self.cells) if cell.strip()), default=0)


def sheet_from_rows(
    rows: Iterator[Row], format_: str, options: ReadOptions, at_once: Callable[[Row], list[Array] | None] | None = None
) -> Sheet:
    """`at_once` may give the columns from a row on, if each further line is a plain row."""
    blank: list[Row] = []
    rows = _filled_rows(rows, blank)
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        raise InputError("the file is empty: it has no data rows")
    known = _known_header(sample, options.expected_names)
    if options.expected_names and not known:
        raise InputError(
            f"no line names the model's columns, such as {options.expected_names[0]!r}; "
            "add that header, or pass --no-header to match them by position"
        )
    titles, width = known or _titles_and_width(sample)
    first = sample[titles]
    first_column = [row.cells[0].strip() for row in sample[titles + 1 :]]
    if len(first.cells) == width - 1 and not any(map(is_number, first.cells)) and are_row_names(first_column):
        sample[titles] = Row(first.line, ["", *first.cells])  # R writes no name above its row names
    lines: list[int] = []
    skipped = [row.line for row in sample[:titles]]
    first = sample[titles]
    is_plain = len(first.cells) == width and not any("\n" in cell or "\r" in cell for cell in first.cells)
    if at_once and is_plain and (columns := at_once(first)):
        lines += range(first.line, first.line + len(columns[0]))
    else:
        columns = text_columns(_table_rows(chain(sample[titles:], rows), width, lines, skipped), width)
    has_header = True if options.expected_names else options.header
    if has_header is None:
        has_header = _has_header(columns, lines[0])
    if not has_header and any(_could_be_data(row) for row in sample[:titles]):
        raise _ragged(next(row for row in sample if _could_be_data(row)), width)
    if has_header and len(lines) == 1:
        raise InputError("the file is empty: it has a header and no data rows")
    names = [column[0] if has_header else "" for column in columns]
    data_rows = slice(1 if has_header else 0, None)
    sheet = Sheet(
        format_,
        [name or f"column {index}" for index, name in enumerate(names)],
        [column[data_rows] for column in columns],
        lines[data_rows],
        has_header,
        # Blank columns are not removed, which would shift the positions that --target takes.
        unused={index for index, column in enumerate(columns) if (column == "").all()},
    )
    if skipped:
        more = ", ..." if len(skipped) > 10 else ""
        sheet.notes.append(f"Skipped as title or comment: line {', '.join(map(str, skipped[:10]))}{more}.")
    if has_header and not names[0] and are_row_names(sheet.columns[0].tolist()):
        sheet.ignore_row_names()
    below_header = [row for row in blank if row.line > (lines[0] if has_header else max(skipped[:titles], default=0))]
    _count_empty_rows(sheet, below_header, are_new_rows=bool(options.usual_delimiter))
    return sheet


def _count_empty_rows(sheet: Sheet, blank: list[Row], are_new_rows: bool) -> None:
    """Answers are laid beside the rows, so a row of empty cells keeps its place. As in pandas, a bare line is none."""
    empty = [row.line for row in blank if len(row.cells) >= len(sheet.names)]
    if not are_new_rows:
        sheet.numbering = sheet.row_numbers + np.searchsorted(empty, sheet.lines) if empty else None
        return
    bare = [
        row.line for row in blank if len(row.cells) < len(sheet.names) and sheet.lines[0] < row.line < sheet.lines[-1]
    ]
    if bare:
        sheet.notes.append(f"Skipped with no answer: {counted(len(bare), 'blank line')}, first on line {bare[0]}.")
    if empty:
        is_filled = np.insert(np.ones(len(sheet.lines), bool), np.searchsorted(sheet.lines, empty), False)
        taken = np.where(is_filled, np.cumsum(is_filled) - 1, -1)
        sheet.columns = [np.append(column, np.array([""], column.dtype))[taken] for column in sheet.columns]
        sheet.lines = sorted([*sheet.lines, *empty])


def _filled_rows(rows: Iterator[Row], blank: list[Row]) -> Iterator[Row]:
    """Adds the others to `blank`."""
    for row in rows:
        if any(map(str.strip, row.cells)):
            yield row
        else:
            blank.append(row)


def _titles_and_width(sample: list[Row]) -> tuple[int, int]:
    """How many rows stand above the table, and how many columns it has."""
    # Among equally common lengths, the later one: titles stand at the top.
    usual = Counter(len(row.cells) for row in reversed(sample)).most_common(1)[0][0]
    width = max(row.reach for row in sample if len(row.cells) == usual)
    has_numbers = any(is_number(cell.strip()) for cell in sample[-1].cells)
    for index, row in enumerate(sample[:-1]):
        if not _is_title(row, sample[index + 1 :], width, has_numbers):
            return index, width
    return 0, width


def _known_header(sample: list[Row], names: Sequence[str]) -> tuple[int, int] | None:
    """The same, from the first row that holds the most of these names."""
    wanted = set(map(str.casefold, names))
    found = [len(wanted & {cell.strip().casefold() for cell in row.cells}) for row in sample]
    if not max(found):
        return None
    titles = found.index(max(found))
    return titles, max(row.reach for row in sample[titles : titles + 2])


def _is_title(row: Row, below: list[Row], width: int, table_has_numbers: bool) -> bool:
    fits = row.reach <= width <= len(row.cells)
    # In a table of words alone every row looks like a header, so that sign counts only beside numbers.
    is_above_header = table_has_numbers and len(below[0].filled) >= width - 1 > 0 and below[0].is_words
    stands_apart = not fits or len(row.filled) < width - 1 or below[0].line > row.line + 1
    is_preamble = not fits and len(row.cells) != width - 1
    is_one_phrase = len(row.filled) == 1 and row.is_words and row.filled[0].casefold() not in MISSING_NUMBER
    is_heading = is_one_phrase and not (fits and _recurs(row, below))
    return (is_above_header and stands_apart) or is_preamble or is_heading or _is_comment(row, width)


def _recurs(row: Row, others: list[Row]) -> bool:
    """Whether the row's last cell is a value of its column, as in a data row with all features missing."""
    return any(other.cells[row.reach - 1 : row.reach] == row.filled for other in others)


def _could_be_data(row: Row) -> bool:
    return (len(row.filled) > 1 and not row.cells[0].lstrip().startswith(("#", "%"))) or is_number(
        row.filled[0].strip()
    )


def _is_comment(row: Row, width: int) -> bool:
    return row.cells[0].lstrip().startswith(("#", "%")) and (
        len(row.filled) == 1 or not row.reach <= width <= len(row.cells)
    )


def are_row_names(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) and all(cell.isdecimal() or not is_number(cell) for cell in cells)


def _table_rows(rows: Iterator[Row], width: int, lines: list[int], skipped: list[int]) -> Iterator[list[str]]:
    """Rows of exactly `width` cells. Adds each one's line to `lines`, and each comment's to `skipped`."""
    for row in rows:
        if _is_comment(row, width) and not any(map(is_number, row.cells[1:2])):
            skipped.append(row.line)
            continue
        fits = len(row.cells) == width
        if not fits and (len(row.cells) < width or any(map(str.strip, row.cells[width:]))):
            raise _ragged(row, width)
        lines.append(row.line)
        yield row.cells if fits else row.cells[:width]


def _ragged(row: Row, width: int) -> InputError:
    count = len(row.cells) if len(row.cells) < width else row.reach
    return InputError(
        f"line {row.line} has {counted(count, 'cell')} where the table has {width}, "
        f"and starts {row.filled[0][:30]!r}; mend or remove that line, or set --delimiter or --skip-rows"
    )


def _has_header(columns: list[Array], line: int) -> bool:
    """Each column says whether its first cell is unlike the rest."""
    first = [column[0] for column in columns]
    if len(columns[0]) == 1:
        return not any(map(is_number, first))
    among_numbers, among_words = [], []
    for cell, column in zip(first, columns, strict=True):
        rest = column[1 : SAMPLE_ROWS + 1].tolist()
        if cell.casefold() in MISSING_NUMBER:
            continue
        if mostly_numbers(rest):
            among_numbers.append(not is_number(cell))
        elif 2 * len(set(rest)) <= len(rest) + 1 and any(rest):
            among_words.append(not (column[1:] == cell).any())
    new_label = not (columns[-1][1:] == first[-1]).any()
    counting = [cell for cell in first if cell]
    if len(counting) > 2 and any(counting == [str(n + start) for n in range(len(counting))] for start in (0, 1)):
        verdict = True if new_label else None  # the header of a DataFrame without names
    elif among_numbers and all(among_numbers):
        verdict = True
    elif any(among_numbers):
        verdict = True if new_label and all(among_words) else None
    elif among_words and all(among_words):
        verdict = None if among_numbers else True
    elif among_numbers or (among_words and not new_label and 2 * sum(among_words) < len(among_words)):
        verdict = False
    else:
        verdict = None
    if verdict is None:
        shown = ", ".join(cell[:20] for cell in first[:6])
        raise InputError(f"line {line} ({shown}) could be a header or a data row; pass --header or --no-header")
    return verdict
