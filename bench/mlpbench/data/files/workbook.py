"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterator
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from mlpbench.data.files.layout import Row, sheet_from_rows
from mlpbench.data.files.limits import check_shape
from mlpbench.data.files.options import ReadOptions
from mlpbench.data.files.sheet import Sheet, cell_text
from mlpbench.data.files.workbook_checks import check_workbook
from mlpbench.errors import InputError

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
