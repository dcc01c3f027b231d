"""Look into an xlsx sheet for what its reader does not tell: its real size, and formulas without results."""

import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from heldout.core import limits
from heldout.core.errors import HeldoutError

_WORKBOOK = "xl/workbook.xml"
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,8})"[^>/]*>')
_FORMULA = re.compile(rb'<c r="(\w+)"([^>/]*)><f[^>]*?(?:/>|>[^<]*</f>)(?:<v>([^<]*))?')


def check_archive(data: bytes, source: str) -> None:
    """Refuse a workbook by the sizes that its archive states."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.UNPACKED_BYTES.check(sum(entry.file_size for entry in archive.infolist()), source)


def check_sheet(data: bytes, name: str, source: str) -> None:
    """Refuse a sheet whose filled cells lie too far apart to lay out, or whose formulas were never calculated."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if _WORKBOOK not in archive.namelist():
            return
        width, height, results, first = 0, 0, set(), b""
        for part in _parts(archive, _sheet_path(archive, name)):
            if places := _FILLED_CELL.findall(part):
                width = max(width, *map(_column_number, {column for column, _ in places}))
                height = max(height, *map(int, {row for _, row in places}))
            for cell, attributes, result in _FORMULA.findall(part) if b"<f" in part else []:
                # A formula whose result is empty text says so by its type.
                if not result and b't="str"' not in attributes:
                    raise _uncalculated(cell, source)
                results.add(result == b"0")
                first = first or cell
        limits.CELLS.check(width * height, source)
        # Some programs store 0 for every formula, and leave the calculation to the next that opens the file.
        if results == {True} and b'fullCalcOnLoad="1"' in archive.read(_WORKBOOK):
            raise _uncalculated(first, source)


def _sheet_path(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read(_WORKBOOK)).iterfind(".//{*}sheet")
    attributes = next(sheet.attrib for sheet in sheets if sheet.get("name") == name)
    key = next(value for attribute, value in attributes.items() if attribute.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    return "xl/" + target.removeprefix("/").removeprefix("xl/")


def _parts(archive: zipfile.ZipFile, path: str) -> Iterator[bytes]:
    """A sheet's XML in pieces that end with a row."""
    rest = b""
    with archive.open(path) as sheet:
        while chunk := sheet.read(2**22):
            part, _, rest = (rest + chunk).rpartition(b"row>")
            yield part


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _uncalculated(cell: bytes, source: str) -> HeldoutError:
    return HeldoutError(
        f"cell {cell.decode()} of {source} holds a formula without its result. The workbook must be recalculated "
        "and saved: open it in Excel or LibreOffice, and save it."
    )
