"""Excel and OpenDocument workbooks."""

import io
import re

from python_calamine import CalamineError, CalamineWorkbook

from mlpbench.data.files.layout import Row, sheet_from_rows
from mlpbench.data.files.limits import check_shape
from mlpbench.data.files.options import ReadOptions
from mlpbench.data.files.sheet import Sheet
from mlpbench.errors import InputError

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_workbook(content: bytes, options: ReadOptions) -> Sheet:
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
    numbered = enumerate(filled[0].iter_rows(), start=1)
    rows = (Row(line, [_as_text(cell) for cell in cells]) for line, cells in numbered if line > options.skip_rows)
    sheet = sheet_from_rows(rows, f"sheet {filled[0].name}" if others else "workbook", options)
    sheet.options_used = ("header", "skip_rows", "sheet")
    return sheet


def _as_text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    # A fourth decimal keeps a true 1.234 from passing for thousands.
    return text + "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text
