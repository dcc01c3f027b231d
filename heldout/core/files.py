"""Write files whole or not at all, with the same bytes on every platform."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")

# A spreadsheet runs a cell that starts like a formula. Signed numbers, bare signs and words such as -ve
# compute nothing, and are common labels.
_FORMULA_START = tuple("=+-@\t\r")
_HARMLESS = re.compile(r"[-+/=@]+|[-+][\d.,]+([eE][-+]?\d+)?%?|[-+][^\W\d]+")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)


def write_json(path: Path, content: object) -> None:
    """Write dataclasses and plain values. NaN becomes null."""
    write_bytes(path, msgspec.json.format(msgspec.json.encode(content)) + b"\n")


def read_if_there(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def read_json(path: Path, kind: type[T]) -> T:
    return msgspec.json.decode(path.read_bytes(), type=kind)


def rounded_throughout(content: object) -> Any:
    """Dataclasses and plain values as JSON's types, with nine digits of every figure."""
    decoder = msgspec.json.Decoder(float_hook=lambda text: float(f"{float(text):.9g}"))
    return decoder.decode(msgspec.json.encode(content))


def csv_text(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """CSV in which text stays text when a spreadsheet opens it. None is an empty cell."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(_without_formula, header))
    writer.writerows(map(_without_formula, row) for row in rows)
    return out.getvalue()


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    write_bytes(path, csv_text(header, ([row[key] for key in header] for row in rows)).encode())


def _without_formula(cell: Any) -> Any:
    if isinstance(cell, str) and cell.startswith(_FORMULA_START) and not _HARMLESS.fullmatch(cell):
        return "'" + cell
    return cell
