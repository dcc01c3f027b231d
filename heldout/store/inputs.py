"""A study's own tables under data/input/, and their pointers in git."""

import os
from pathlib import Path

from heldout.base.errors import HeldoutError, suggest
from heldout.sources.fetch import fetch, is_file, read_file
from heldout.store import paths


def fetch_input(source: str) -> bytes:
    """A source's bytes. A file must be one that DVC watches."""
    if not is_file(source):
        return fetch(source)
    path = _input_file(source)
    before = path.stat().st_mtime_ns
    content = read_file(path)
    if path.stat().st_mtime_ns != before:
        raise HeldoutError(f"{path} changed while it was being read. Run again.")
    return content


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
