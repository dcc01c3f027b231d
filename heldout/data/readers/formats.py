"""From a source to its cells. The content tells the format, never the file's name."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from heldout.core.errors import HeldoutError
from heldout.data.readers.arff import read_arff
from heldout.data.readers.cells import Cells, Hints
from heldout.data.readers.delimited import read_delimited
from heldout.data.readers.frame import read_frame
from heldout.data.readers.packed import unpacked
from heldout.data.readers.parquet import read_parquet
from heldout.data.readers.records import read_json
from heldout.data.readers.text import decode
from heldout.data.readers.trimming import trimmed

_STATISTICAL = {
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\0": ("a Stata file", "dta"),
    rb"\$FL[23]": ("an SPSS file", "sav"),
    rb"\0{12}\xc2\xea\x81\x60": ("a SAS file", "sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": ("a SAS transport file", "xport"),
}
_ARFF = re.compile(r"(\s|%[^\r\n]*+)*+@relation\b", re.IGNORECASE)
_JSON = re.compile(r'\s*+(\{\s*+["}]|\[\s*+[\[\]{])')
_WEB_PAGE = re.compile(r"\s*+<(!doctype|html|head|body|\?xml|!--)", re.IGNORECASE)


def read_cells(source: Any, hints: Hints) -> Cells:
    """`source` is a file's bytes or a DataFrame."""
    if not isinstance(source, bytes):
        return read_frame(source, hints.source)
    with _opening(hints.source, "a workbook or zip archive" if source.startswith(b"PK") else "a compressed file"):
        data = unpacked(source, hints.source)
    cells = _read_binary(data, hints)
    if cells is None:
        text, notes = decode(data, hints)
        cells = _read_text(text.removesuffix("\x1a"), hints)
        cells = replace(cells, notes=notes + cells.notes)
    if not len(cells):
        raise HeldoutError(f"{cells.source} has no rows of data. Check that it is the right file.")
    return cells


def _read_binary(data: bytes, hints: Hints) -> Cells | None:
    if data.startswith((b"PAR1\x15", b"PAR1\x00")):
        with _opening(hints.source, "Parquet"):
            return read_parquet(data, hints)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from heldout.data.readers.workbook import read_workbook

        with _opening(hints.source, "a workbook"):
            return trimmed(read_workbook(data, hints))
    for signature, (title, form) in _STATISTICAL.items():
        if re.match(signature, data):
            from heldout.data.readers.statistical import read_statistical

            with _opening(hints.source, title):
                return read_statistical(data, hints, form)
    return None


def _read_text(text: str, hints: Hints) -> Cells:
    if _ARFF.match(text):
        with _opening(hints.source, "ARFF"):
            return read_arff(text, hints)
    if _JSON.match(text):
        with _opening(hints.source, "JSON"):
            return read_json(text, hints)
    if _WEB_PAGE.match(text):
        raise HeldoutError(f"{hints.source} is a web page, not a table. Use the address of the raw file, or save that.")
    if text.count("\0", 0, 1000) > len(text[:1000]) / 10:
        raise HeldoutError(f"{hints.source} is not a table that heldout reads. Save it as CSV UTF-8, xlsx or Parquet.")
    return trimmed(read_delimited(text, hints))


@contextmanager
def _opening(source: str, form: str) -> Iterator[None]:
    """Each format's library has errors of its own for a damaged file."""
    try:
        yield
    except (HeldoutError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200].rstrip(".")
        raise HeldoutError(f"{source} could not be read as {form} ({cause}). Save or download it again.") from None
