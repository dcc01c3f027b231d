"""Write small files in memory, and read them back."""

import io
import tempfile
from pathlib import Path

import openpyxl

from heldout.data.readers.cells import Hints
from heldout.data.readers.formats import read_cells
from heldout.data.readers.typed import as_text


def binary(write):
    """The bytes from a writer that takes an open file."""
    out = io.BytesIO()
    write(out)
    return out.getvalue()


def written(write):
    """The bytes from a writer that needs a path."""
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder, "table"))
        return Path(folder, "table").read_bytes()


def workbook_of(**sheets):
    """An xlsx file with a list of rows for each sheet."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return binary(book.save)


def cells_of(content, label="y", **hints):
    """The cells of text, bytes or a DataFrame, read as a study's table is."""
    names = (label,) if isinstance(label, str) else ()
    source = content.encode() if isinstance(content, str) else content
    return read_cells(source, Hints("t.csv", label=label, **{"names": names} | hints))


def texts(cells):
    """Each column as a list of text, by name."""
    return {cells.title(j): as_text(column).to_pylist() for j, column in enumerate(cells.columns)}
