"""Excel and OpenDocument workbooks. Their size is checked first, for loading takes memory for every empty cell."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from mlpbench.core.errors import InputError
from mlpbench.data.formats.layout import Row, sheet_from_rows
from mlpbench.data.formats.options import ReadOptions
from mlpbench.data.formats.sheet import Sheet, cell_text, check_shape
from mlpbench.data.formats.unpacking import CHUNK_BYTES, ZIP_DAMAGE, check_size

# A sheet is mostly empty if the rectangle around its cells is larger than this, and this many times their number.
LARGE_RECTANGLE, MOSTLY_EMPTY = 1_000_000, 100

_FILLED_CELL = re.compile(rb'<c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)><(?!/c>)')
_BARE_FORMULA = re.compile(
    rb'<c (?![^>]*t="str")[^>]*?\br="(\w+)"[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v\s*/>|<v></v>)?</c>'
)


def check_workbook(content: bytes, chosen_sheet: str | None) -> None:
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return  # .xls
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_size(sum(entry.file_size for entry in archive.infolist()))
            if archive.testzip():  # which would also show a size that is understated
                raise zipfile.BadZipFile("a part is damaged")
            for name, part in _sheet_parts(archive).items():
                if chosen_sheet in (None, name):
                    _check_cells(name, _pieces(archive, part))
    except (*ZIP_DAMAGE, ElementTree.ParseError, KeyError) as error:
        raise InputError(f"not a readable workbook ({error}); save it again as .xlsx or CSV") from error


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """Where each sheet of an .xlsx lies; nothing for the other formats."""
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    parts = {link.attrib["Id"]: str(PurePosixPath("/xl", link.attrib["Target"]))[1:] for link in links}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    return {one.attrib["name"]: parts[link] for one in sheets for key, link in one.items() if key.endswith("}id")}


def _pieces(archive: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    """A sheet's XML, cut between cells."""
    with archive.open(part) as file:
        rest = b""
        while chunk := file.read(CHUNK_BYTES):
            piece, end, rest = (rest[-CHUNK_BYTES:] + chunk).rpartition(b"</c>")
            yield piece + end


def _check_cells(sheet: str, pieces: Iterator[bytes]) -> None:
    count, lowest, rightmost = 0, (b"A", b"1"), (b"A", b"1")
    for piece in pieces:
        if formula := _BARE_FORMULA.search(piece):
            raise InputError(
                f"sheet {sheet!r} holds formulas with no stored value, first in {formula[1].decode()}; "
                "open the workbook in a spreadsheet program and save it, which computes them"
            )
        if cells := _FILLED_CELL.findall(piece):
            count, lowest = count + len(cells), cells[-1]
            rightmost = max([rightmost, *cells], key=lambda cell: (len(cell[0]), cell[0]))
    rows, columns = int(lowest[1]), 0
    for letter in rightmost[0]:
        columns = 26 * columns + letter - ord("A") + 1
    if rows * columns > max(LARGE_RECTANGLE, MOSTLY_EMPTY * count):
        far_cell = b"".join(lowest if rows > count else rightmost).decode()
        raise InputError(f"cell {far_cell} of sheet {sheet!r} lies far outside the table; clear it")


SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_workbook(content: bytes, options: ReadOptions) -> Sheet:
    check_workbook(content, options.sheet)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if options.sheet not in (None, *workbook.sheet_names):
            raise InputError(f"--sheet {options.sheet}: no such sheet; choose from {workbook.sheet_names}")
        sheets = [workbook.get_sheet_by_name(name) for name in workbook.sheet_names if options.sheet in (None, name)]
    except CalamineError as error:
        raise InputError(f"not a readable workbook ({error}); save it again as .xlsx or CSV") from error
    filled = [sheet for sheet in sheets if sheet.height]
    if not filled:
        raise InputError("the file is empty: it has no data rows")
    others = len(filled) > 1
    # A sheet of notes has one column, and cannot be the table.
    filled = [sheet for sheet in filled if sheet.width > 1] or filled
    if len(filled) > 1:
        raise InputError(f"several sheets hold cells, {[sheet.name for sheet in filled]}; choose one with --sheet")
    check_shape(filled[0].height - 1, filled[0].width - 1)
    numbered = enumerate(_with_merged_values(filled[0]), start=1)
    rows = (Row(line, [cell_text(cell) for cell in cells]) for line, cells in numbered if line > options.skip_rows)
    sheet = sheet_from_rows(rows, f"sheet {filled[0].name}" if others else "workbook", options)
    sheet.options_used = ("header", "skip_rows", "sheet")
    return sheet


def _with_merged_values(sheet: CalamineSheet) -> Iterator[list[Any]]:
    """Its rows. A merged range's value is in its first cell alone, and belongs to all, unless it is a title."""
    starting: dict[int, list[tuple[int, int, int]]] = {}
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        starting.setdefault(top, []).append((bottom, left, right))
    offset = sheet.start[1] if sheet.start else 0
    carried: list[tuple[int, slice, Any]] = []  # last row, columns, value
    is_past_header = False
    for number, cells in enumerate(sheet.iter_rows()):
        for bottom, left, right in starting.get(number, ()):
            if 0 <= left - offset < len(cells):
                end = min((right if is_past_header else left) - offset + 1, len(cells))
                carried.append((bottom, slice(left - offset, end), cells[left - offset]))
        carried = [one for one in carried if one[0] >= number]
        for _, columns, value in carried:
            cells[columns] = [value] * (columns.stop - columns.start)
        allowed_blanks = 1 if len(cells) > 2 else 0  # a header may leave its first column unnamed
        is_past_header = is_past_header or cells.count("") <= allowed_blanks
        yield cells
