"""Get a source's bytes, wherever they are."""

import os
import shutil
from pathlib import Path

from heldout.base import limits, paths
from heldout.base.errors import HeldoutError, suggest
from heldout.base.files import replacing
from heldout.tables.builtin import builtin_table


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def fetch(source: str, target: Path) -> None:
    with replacing(target) as partial:
        if source.startswith("builtin:"):
            partial.write_bytes(builtin_table(source))
        elif is_url(source):
            from heldout.tables.download import download

            download(source, partial)
        else:
            _copy(_input_file(source), partial)


def _input_file(source: str) -> Path:
    """DVC watches data/input alone, and does not follow links to folders, so edits elsewhere would be missed."""
    path = Path(os.path.normpath(source.replace("\\", "/")))
    if paths.INPUT not in path.parents or any(folder.is_symlink() for folder in path.parents[:-3]):
        raise HeldoutError(
            f"source {source!r} is not builtin:NAME, an http(s) URL or a file under data/input/, the one folder "
            "whose edits DVC notices. Copy the file there, or link it: ln -s /full/path/to/table.csv data/input/"
        )
    if not path.is_file():
        if path.with_name(path.name + ".dvc").exists():
            raise HeldoutError(f"{source} is tracked by DVC but is not here. Run `dvc pull`, or copy it in.")
        others = [p.as_posix() for p in paths.INPUT.iterdir() if p.is_file() and p.suffix not in (".md", ".dvc")]
        raise HeldoutError(f"there is no file {source}. {suggest(source, others) if others else 'Copy it in.'}")
    return path


def _copy(path: Path, target: Path) -> None:
    before = path.stat()
    limits.FILE_BYTES.check(before.st_size, str(path))
    shutil.copyfile(path, target)
    if path.stat().st_mtime_ns != before.st_mtime_ns:
        raise HeldoutError(f"{path} changed while it was being read. Run again.")
