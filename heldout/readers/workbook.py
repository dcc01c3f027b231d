"""Read one sheet of a workbook."""

import io
import re
import zipfile

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from heldout.base import limits
from heldout.base.columnar import text_to_arrow
from heldout.base.errors import HeldoutError, suggest
from heldout.readers.cells import Cells, Hints, check_size
from heldout.readers.layout import find_layout
from heldout.readers.names import matches

_SAMPLE_ROWS = 500


def read_workbook(data: bytes, hints: Hints) -> Cells:
    if data.startswith(b"PK"):
        _check_archive(data, hints.source)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    name = _choose_sheet(workbook, hints)
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    check_size(sheet.height - 1, sheet.width, hints.source)
    rows = [list(map(_text, row)) for row in sheet.to_python()]
    others = len(workbook.sheet_names) > 1
    if others and sheet.width < 2 and hints.label is not None:
        raise HeldoutError(f"sheet {name!r} of {hints.source} holds no table. Pick another with `sheet`.")
    layout = find_layout(rows[:_SAMPLE_ROWS], hints)
    above = (sheet.start or (0, 0))[0] + layout.first
    return Cells(
        f"sheet {name!r} of {hints.source}" if others else hints.source,
        layout.names,
        [text_to_arrow(row[j] for row in rows[layout.first :]) for j in range(len(layout.names))],
        lambda row: f"row {above + row + 1:,}",
        [f"Read sheet {name!r}" + ("; `sheet` picks another." if others else "."), *layout.notes],
        ",",
    )


def _check_archive(data: bytes, source: str) -> None:
    """Refuse by the stated sizes, before a whole sheet is laid out in memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.UNPACKED_BYTES.check(sum(entry.file_size for entry in archive.infolist()), source)
        if not {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
            raise HeldoutError(f"{source} is a zip archive. Unpack it, and use the table inside.")
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as sheet:
                    corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
                if corner:
                    width = sum((letter - 64) * 26**i for i, letter in enumerate(corner[1][::-1]))
                    limits.CELLS.check(width * int(corner[2]), source)


def _choose_sheet(workbook: CalamineWorkbook, hints: Hints) -> str:
    names = workbook.sheet_names
    if isinstance(hints.sheet, int) and hints.sheet <= len(names):
        return names[hints.sheet - 1]
    if hints.sheet is not None and (found := matches(names, str(hints.sheet))):
        return names[found[0]]
    if hints.sheet is None or hints.sheet_may_lack:
        visible = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        return (visible or names)[0]
    raise HeldoutError(f"{hints.source} has no sheet {hints.sheet!r}. {suggest(hints.sheet, names)}")


def _text(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
