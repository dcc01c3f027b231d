"""Get a source's bytes, wherever they are."""

from pathlib import Path

from heldout.core import limits
from heldout.core.errors import HeldoutError
from heldout.data.sources.builtin import builtin_table
from heldout.data.sources.download import download


def is_url(source: str) -> bool:
    """Whether the source is downloaded."""
    return source.lower().startswith(("http://", "https://"))


def is_file(source: str) -> bool:
    """Whether the source is a path."""
    return not (source.startswith("builtin:") or is_url(source))


def fetch(source: str) -> bytes:
    """`source` is builtin:NAME, an http(s) URL or a file's path."""
    if is_file(source):
        return read_file(Path(source))
    if is_url(source):
        return download(source)
    return builtin_table(source)


def read_file(path: Path) -> bytes:
    """A file's bytes, unless it is past the limit."""
    try:
        limits.FILE_BYTES.check(path.stat().st_size, str(path))
        return path.read_bytes()
    except OSError as error:
        raise HeldoutError(f"{path}: {error.strerror}. Give the path of your table.") from None
