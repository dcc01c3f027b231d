"""Read one sheet of a workbook."""

import io
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from heldout.core.errors import HeldoutError, suggest
from heldout.data.readers.cells import Cells, Hints, check_size
from heldout.data.readers.layout import find_layout
from heldout.data.readers.names import matches
from heldout.data.readers.typed import cell_text, column_of
from heldout.data.readers.xlsx import check_archive, check_sheet

_SAMPLE_ROWS = 500


def read_workbook(data: bytes, hints: Hints) -> Cells:
    """The sheet that `hints` names, or else the first visible one."""
    if is_archive := data.startswith(b"PK"):
        check_archive(data, hints.source)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    name = _choose_sheet(workbook, hints)
    if is_archive:
        check_sheet(data, name, hints.source)
    tells_merges = b"opendocument" not in data[:100]
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=tells_merges)
    check_size(sheet.height - 1, sheet.width, hints.source)
    others = len(workbook.sheet_names) > 1
    if others and sheet.width < 2 and hints.label is not None:
        raise HeldoutError(f"sheet {name!r} of {hints.source} holds no table. Pick another with `sheet`.")

    rows: list[list[Any]] = sheet.to_python()
    if tells_merges:
        _fill_merged(rows, sheet)
    layout = find_layout([list(map(cell_text, row)) for row in rows[:_SAMPLE_ROWS]], hints)
    above = (sheet.start or (0, 0))[0] + layout.first
    return Cells(
        f"sheet {name!r} of {hints.source}" if others else hints.source,
        layout.names,
        [column_of([row[j] for row in rows[layout.first :]]) for j in range(len(layout.names))],
        lambda row: f"row {above + row + 1:,}",
        [f"Read sheet {name!r}" + ("; `sheet` picks another." if others else "."), *layout.notes],
        ",",
    )


def _fill_merged(rows: list[list[Any]], sheet: CalamineSheet) -> None:
    """Give each row of a merged cell its value. Cells merged across columns are titles, and stay in the first."""
    top, left = sheet.start or (0, 0)
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        if 0 <= first - top < len(rows) and 0 <= column - left < sheet.width:
            value = rows[first - top][column - left]
            for row in rows[first - top : last - top + 1]:
                row[column - left] = value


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
