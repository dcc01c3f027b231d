"""Unpack a compressed file, or a zip archive of one table."""

import bz2
import gzip
import io
import lzma
import re
import tempfile
import zipfile
from pathlib import PurePosixPath
from typing import IO, Any

from heldout.core import limits
from heldout.core.errors import HeldoutError, listing

_OPENERS: dict[bytes, Any] = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, rb"\xfd7zXZ\0": lzma.open}
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
# Folders, hidden files and the documents that come with a data set.
_NO_TABLE = re.compile(r"(?i)(.*/)?(\.|__MACOSX/|readme|licen[cs]e|index$).*|.*(/|\.(md|pdf|docx?|html|names))")


def unpacked(data: bytes, source: str) -> bytes:
    """The bytes inside, or the same bytes if they are not packed."""
    for signature, opener in _OPENERS.items():
        if re.match(signature, data):
            with opener(io.BytesIO(data)) as packed:
                return _read(packed, source)
    if not data.startswith(b"PK\x03\x04"):
        return data
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if _WORKBOOK_PARTS & set(archive.namelist()):
            return data
        tables = [name for name in archive.namelist() if not _NO_TABLE.fullmatch(name)]
        if len(tables) != 1:
            found = listing((PurePosixPath(name).name[:40] for name in tables), 5) or "no table"
            raise HeldoutError(f"{source} is a zip archive with {found}. Unpack it, and use one table.")
        with archive.open(tables[0]) as packed:
            return _read(packed, source)


def _read(packed: IO[bytes], source: str) -> bytes:
    """Unpack by way of the disk, so that a file past the limit never fills the memory."""
    with tempfile.TemporaryFile() as file:
        while chunk := packed.read(2**22):
            limits.UNPACKED_BYTES.check(file.tell() + len(chunk), source)
            file.write(chunk)
        file.seek(0)
        return file.read()
