"""Read one sheet of a workbook with calamine."""

import io
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from heldout.core import limits
from heldout.core.errors import HeldoutError, listing, suggest
from heldout.data.readers.cells import Cells, Hints, check_size
from heldout.data.readers.layout import Layout, find_layout
from heldout.data.readers.names import matches
from heldout.data.readers.trimming import trimmed
from heldout.data.readers.typed import cell_text, column_of
from heldout.data.readers.xlsx import check_archive, check_formulas, check_sheet_size

_SAMPLE_ROWS = 500
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")  # the name of the stream in which Excel keeps a protected xlsx


def read_workbook(data: bytes, hints: Hints) -> Cells:
    """The sheet that `hints` names, else the one whose header has the expected names, else the first visible one."""
    workbook = _Workbook(data, hints.source)
    name = _choose_sheet(workbook, hints)
    sheet = workbook.sheet(name)
    check_formulas(data, name, hints.source)
    has_others = len(workbook.names) > 1
    if has_others and sheet.width < 2 and hints.label is not None:
        raise HeldoutError(f"sheet {name!r} of {hints.source} holds no table. Pick another with `sheet`.")

    rows: list[list[Any]] = sheet.to_python()
    if workbook.has_merged_cells:
        _fill_merged_cells(rows, sheet)
    limits.UNPACKED_BYTES.check(sum(len(cell) for row in rows for cell in row if type(cell) is str), hints.source)
    layout = _layout_of(rows, hints)
    rows_above = (sheet.start or (0, 0))[0] + layout.first
    cells = Cells(
        f"sheet {name!r} of {hints.source}" if has_others else hints.source,
        layout.names,
        [column_of([row[j] for row in rows[layout.first :]]) for j in range(len(layout.names))],
        lambda row: f"row {rows_above + row + 1:,}",
        [f"Read sheet {name!r}" + ("; `sheet` picks another." if has_others else "."), *layout.notes],
        separator=",",
    )
    return trimmed(cells)


class _Workbook:
    """calamine's workbook, with a check of each sheet's size before it is loaded."""

    def __init__(self, data: bytes, source: str):
        self.data, self.source = data, source
        check_archive(data, source)
        try:
            self.book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        except Exception as error:
            if isinstance(error, PasswordError) or _ENCRYPTED in data:
                raise HeldoutError(f"{source} is protected by a password. Save a copy without one.") from None
            raise
        self.names = self.book.sheet_names
        visible = [sheet.name for sheet in self.book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        self.visible = visible or self.names
        self.has_merged_cells = b"opendocument" not in data[:100]  # calamine does not report them for ods

    def sheet(self, name: str) -> CalamineSheet:
        check_sheet_size(self.data, name, self.source)
        sheet = self.book.get_sheet_by_name(name, load_merged_cells=self.has_merged_cells)
        check_size(sheet.height - 1, sheet.width, self.source)
        return sheet


def _choose_sheet(workbook: _Workbook, hints: Hints) -> str:
    names = workbook.names
    if isinstance(hints.sheet, int) and hints.sheet <= len(names):
        return names[hints.sheet - 1]
    if hints.sheet is not None and (found := matches(names, str(hints.sheet))):
        return names[found[0]]
    if hints.sheet is not None and not hints.sheet_may_lack:
        raise HeldoutError(f"{hints.source} has no sheet {hints.sheet!r}. {suggest(hints.sheet, names)}")

    first, *others = workbook.visible
    if not others or not hints.names or _has_expected_name(workbook, first, hints):
        return first
    fitting = [name for name in others if _has_expected_name(workbook, name, hints)]
    if len(fitting) > 1:
        raise HeldoutError(
            f"the sheets {listing(map(repr, fitting), 5)} of {hints.source} could each be the table. "
            "Pick one with `sheet`."
        )
    return fitting[0] if fitting else first


def _has_expected_name(workbook: _Workbook, name: str, hints: Hints) -> bool:
    """The header is found without the expected names, since a sheet that describes the columns lists them too."""
    rows = workbook.sheet(name).to_python(nrows=_SAMPLE_ROWS)
    try:
        header = _layout_of(rows, Hints(hints.source, header=True)).names
    except HeldoutError:
        return False
    return len(header) > 1 and any(matches(header, expected) for expected in hints.names)


def _layout_of(rows: list[list[Any]], hints: Hints) -> Layout:
    return find_layout([list(map(cell_text, row)) for row in rows[:_SAMPLE_ROWS]], hints)


def _fill_merged_cells(rows: list[list[Any]], sheet: CalamineSheet) -> None:
    """Give each row of a merged cell its value. Cells merged across columns are titles, and stay in the first."""
    top, left = sheet.start or (0, 0)
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        if 0 <= first - top < len(rows) and 0 <= column - left < sheet.width:
            value = rows[first - top][column - left]
            for row in rows[first - top : last - top + 1]:
                row[column - left] = value
