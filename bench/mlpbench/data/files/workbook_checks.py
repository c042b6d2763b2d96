"""What must be known of a zipped workbook before its cells are loaded, which takes memory for every empty one."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from xml.etree import ElementTree

from mlpbench.data.files.unpacking import CHUNK_BYTES, ZIP_DAMAGE, check_size
from mlpbench.errors import InputError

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
