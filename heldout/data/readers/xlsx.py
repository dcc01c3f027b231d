"""Check an xlsx file for what calamine does not report: its size in memory, and formulas without results.

calamine aborts the interpreter when it runs out of memory, so sizes are read from the XML beforehand. Other kinds
of workbook pass these checks unread.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from heldout.core import limits
from heldout.core.errors import HeldoutError

_WORKBOOK = "xl/workbook.xml"
_SHARED_STRINGS = "xl/sharedStrings.xml"
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,8})"[^>/]*>')
_SHARED_STRING_CELL = re.compile(rb"""t=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d{1,9})""")
_FORMULA = re.compile(rb'<c r="(\w+)"([^>/]*)><f[^>]*?(?:/>|>[^<]*</f>)(?:<v>([^<]*))?')


def check_archive(data: bytes, source: str) -> None:
    """Refuse a workbook by the sizes that its zip archive states."""
    if data.startswith(b"PK"):
        entries = zipfile.ZipFile(io.BytesIO(data)).infolist()
        limits.UNPACKED_BYTES.check(sum(entry.file_size for entry in entries), source)


def check_sheet_size(data: bytes, name: str, source: str) -> None:
    """Refuse a sheet whose filled cells lie too far apart, or whose cells repeat a long text too often."""
    if not (archive := _open_xlsx(data)):
        return
    string_lengths = _shared_string_lengths(archive)
    width, height, text_size = 0, 0, 0
    for xml in _pieces(archive, _sheet_path(archive, name)):
        if places := _FILLED_CELL.findall(xml):
            width = max(width, *map(_column_number, {column for column, _ in places}))
            height = max(height, *map(int, {row for _, row in places}))
        text_size += sum(string_lengths.get(int(index), 0) for index in _SHARED_STRING_CELL.findall(xml))
    limits.CELLS.check(width * height, source)
    limits.UNPACKED_BYTES.check(text_size, source)


def check_formulas(data: bytes, name: str, source: str) -> None:
    """Refuse a sheet whose formulas were never calculated, since they would be read as empty or as 0."""
    if not (archive := _open_xlsx(data)):
        return
    first_formula, all_are_zero = b"", True
    for xml in _pieces(archive, _sheet_path(archive, name)):
        for cell, attributes, result in _FORMULA.findall(xml) if b"<f" in xml else []:
            # A formula whose result is empty text says so by its type.
            if not result and b't="str"' not in attributes:
                raise _uncalculated(cell, source)
            first_formula = first_formula or cell
            all_are_zero &= result == b"0"
    # Some programs store 0 for every formula, and leave the calculation to the next that opens the file.
    if first_formula and all_are_zero and b'fullCalcOnLoad="1"' in archive.read(_WORKBOOK):
        raise _uncalculated(first_formula, source)


def _open_xlsx(data: bytes) -> zipfile.ZipFile | None:
    archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    return archive if archive and _WORKBOOK in archive.namelist() else None


def _shared_string_lengths(archive: zipfile.ZipFile) -> dict[int, int]:
    """A workbook stores each different text once, and its cells refer to it by index."""
    if _SHARED_STRINGS not in archive.namelist():
        return {}
    items = ElementTree.fromstring(archive.read(_SHARED_STRINGS)).iterfind("{*}si")
    return {index: sum(map(len, item.itertext())) for index, item in enumerate(items)}


def _sheet_path(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read(_WORKBOOK)).iterfind(".//{*}sheet")
    attributes = next(sheet.attrib for sheet in sheets if sheet.get("name") == name)
    key = next(value for attribute, value in attributes.items() if attribute.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    return "xl/" + target.removeprefix("/").removeprefix("xl/")


def _pieces(archive: zipfile.ZipFile, path: str) -> Iterator[bytes]:
    """A sheet's XML in pieces that end with a row."""
    rest = b""
    with archive.open(path) as sheet:
        while chunk := sheet.read(2**22):
            piece, _, rest = (rest + chunk).rpartition(b"row>")
            yield piece


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _uncalculated(cell: bytes, source: str) -> HeldoutError:
    return HeldoutError(
        f"cell {cell.decode()} of {source} holds a formula without its result. The workbook must be recalculated "
        "and saved: open it in Excel or LibreOffice, and save it."
    )
