"""Recognise a file's format by its content, never by its name, and call that format's reader."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import charset_normalizer

from heldout.core.errors import HeldoutError
from heldout.data.readers.arff import read_arff
from heldout.data.readers.arrow import read_feather, read_parquet
from heldout.data.readers.cells import Cells, Hints
from heldout.data.readers.delimited import read_delimited
from heldout.data.readers.frame import read_frame
from heldout.data.readers.libsvm import read_libsvm
from heldout.data.readers.names import matches
from heldout.data.readers.packed import unpacked
from heldout.data.readers.records import read_json
from heldout.data.readers.sample import FEW_ROWS
from heldout.data.readers.statistical import read_statistical
from heldout.data.readers.typed import as_text
from heldout.data.readers.workbook import read_workbook

# Each format: a pattern for its first bytes or characters, its name in errors, and its reader.
_BINARY_FORMATS: list[tuple[bytes, str, Callable[[bytes, Hints], Cells]]] = [
    (rb"PAR1[\x15\0]", "Parquet", read_parquet),
    (rb"ARROW1\0|\xff{4}", "Feather", read_feather),
    (rb"PK\x03\x04|\xd0\xcf\x11\xe0", "a workbook", read_workbook),
    (rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\0", "a Stata file", partial(read_statistical, extension="dta")),
    (rb"\$FL[23]", "an SPSS file", partial(read_statistical, extension="sav")),
    (rb"(?s).{456,470}SPSSPORT", "an SPSS portable file", partial(read_statistical, extension="por")),
    (rb"\0{12}\xc2\xea\x81\x60", "a SAS file", partial(read_statistical, extension="sas7bdat")),
    (rb"HEADER RECORD\*{7}LIB", "a SAS transport file", partial(read_statistical, extension="xport")),
]
_TEXT_FORMATS: list[tuple[str, str, Callable[[str, Hints], Cells]]] = [
    (r"(?i)(\s|%[^\r\n]*+)*+@relation\b", "ARFF", read_arff),
    (r'((//|```).*+\n)?\s*+(\{\s*+["}]|\[\s*+[\[\]{])', "JSON", read_json),
    # Comments and rows of zeros may come first. The last part rules out a time of day, such as 10:30.
    (
        r"(#.*+\n|[-+\d.]*+\s*\n)*+ *[-+\d.e]++( qid:\d+)?(?! \d\d:\d\d\s)([ \t]++\d++:[-+\d.eE]++)++[ \t]*(#|\r?\n|$)",
        "LIBSVM",
        read_libsvm,
    ),
]
# Formats that people try and heldout does not read: a pattern, what the file is, and what to do.
_SAVE_AS_CSV = "Save the table as CSV UTF-8, xlsx or Parquet."
_REFUSED_FORMATS = [
    (rb"RD[ABX]\d\n|[BX]\n\0{0,3}[\2\3]\0|A\n[23]\n\d{6}\n", "an R data file", "Save it in R with write.csv()."),
    (rb"(?i)(\xef\xbb\xbf)?\s*+<(!doctype|html|head|body|\?xml|!--)", "a web page", "Get the raw file instead."),
    (rb"\x93NUMPY", "a numpy array", _SAVE_AS_CSV),
    (rb"\x80[\2-\5][\x95c(}\]]", "a Python pickle", _SAVE_AS_CSV),
    (rb"\x89HDF|MATLAB \d\.\d MAT", "an HDF5 or MATLAB file", _SAVE_AS_CSV),
    (rb"SQLite format 3\0", "an SQLite database", _SAVE_AS_CSV),
    (rb"FEA1\0", "a Feather file of version 1", _SAVE_AS_CSV),
    (rb"%PDF-\d", "a PDF document", _SAVE_AS_CSV),
    (rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd", "a 7z, RAR or Zstandard archive", "Unpack it first."),
]
# Only one code page is tried, because a table has too few accented letters to tell several apart.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_NAME_THE_ENCODING = "Name its encoding, as in `encoding: gbk` or `encoding: shift_jis`, or save it as CSV UTF-8."


def read_cells(source: Any, hints: Hints) -> Cells:
    """`source` is a file's bytes, or a table that `read_frame` accepts."""
    cells = _read_file(source, hints) if isinstance(source, bytes) else read_frame(source, hints.source)
    if not len(cells):
        raise HeldoutError(f"{cells.source} has no rows of data. Check that it is the right file.")
    if _is_transposed(cells, hints.label):
        raise HeldoutError(
            f"{hints.label!r} is a row of {cells.source}, so its samples seem to be in columns. heldout needs one row "
            "per sample: transpose the table, as with pd.read_csv(path, index_col=0).T."
        )
    return cells


def _is_transposed(cells: Cells, label: int | str | None) -> bool:
    """Whether the label is a row, as in gene expression data, where each sample is a column."""
    if not isinstance(label, str) or label.isdecimal() or len(cells.names) < FEW_ROWS:
        return False
    if found := matches(cells.names, label):
        # The row of labels may have been taken for the header, whose names then repeat.
        return found == [0] and all(cells.names) and len(set(cells.names)) < len(cells.names) / 2
    return as_text(cells.columns[0]).to_pylist().count(label) == 1


def _read_file(data: bytes, hints: Hints) -> Cells:
    with _reading_as("a workbook or zip archive" if data.startswith(b"PK") else "a compressed file", hints):
        data = unpacked(data, hints.source)
    for pattern, name, read in _BINARY_FORMATS:
        if re.match(pattern, data):
            with _reading_as(name, hints):
                return read(data, hints)
    for pattern, name, fix in _REFUSED_FORMATS:
        if re.match(pattern, data):
            raise HeldoutError(f"{hints.source} is {name}, which heldout does not read. {fix}")

    text, encoding = _decode(data, hints)
    cells = _read_text(text.removesuffix("\x1a"), hints)  # DOS programs end a file with this character
    if hints.encoding or encoding.startswith("utf"):
        return cells
    header = ", ".join(cells.names)
    if not header.isascii() and any(not name.isascii() and not matches(cells.names, name) for name in hints.names):
        raise HeldoutError(
            f"{hints.source} is not UTF-8. Read as {encoding}, its header is {header[:80]!r}, which lacks a column "
            f"that is needed. If those letters look wrong, the file has another encoding. {_NAME_THE_ENCODING}"
        )
    note = f"Read the text as {encoding}. If its letters look wrong, set `encoding`."
    return replace(cells, notes=[note, *cells.notes])


def _decode(data: bytes, hints: Hints) -> tuple[str, str]:
    """The text and its encoding."""
    if hints.encoding:
        try:
            return data.decode(hints.encoding).removeprefix("\ufeff"), hints.encoding
        except (LookupError, ValueError) as error:
            raise HeldoutError(
                f"{hints.source} could not be read as {hints.encoding} ({error}). Correct `encoding`, or remove it."
            ) from None
    # Given a sample, the library would also judge whether it reads like prose, which a table does not. With an empty
    # sample it goes by the byte order mark, and then by which encoding can decode the whole file.
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None:
        raise HeldoutError(
            f"{hints.source} is not text in UTF-8, UTF-16 or cp1252, nor another format that heldout reads. "
            + _NAME_THE_ENCODING
        )
    return str(match), match.encoding


def _read_text(text: str, hints: Hints) -> Cells:
    for pattern, name, read in _TEXT_FORMATS:
        if re.match(pattern, text):
            with _reading_as(name, hints):
                return read(text, hints)
    start = text[:1000]
    if start.count("\0") > len(start) / 10:
        raise HeldoutError(
            f"{hints.source} is not a table that heldout reads. {_SAVE_AS_CSV} If it is UTF-16 text without a "
            "byte order mark, set `encoding: utf-16-le`."
        )
    return read_delimited(text, hints)


@contextmanager
def _reading_as(format_name: str, hints: Hints) -> Iterator[None]:
    """Turn whatever a format's library raises for a damaged file into our error."""
    try:
        yield
    except (HeldoutError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in a Rust library is no Exception
        cause = " ".join(str(error).split())[:200].rstrip(".")
        raise HeldoutError(
            f"{hints.source} could not be read as {format_name} ({cause}). Save or download it again."
        ) from None
