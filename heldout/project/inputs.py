"""A study's own tables under data/input/, and their pointers in git."""

import itertools
import os
from pathlib import Path

from heldout.core.config import Dataset
from heldout.core.errors import HeldoutError, suggest
from heldout.core.files import read_if_there
from heldout.data.sources.fetch import fetch, is_file, read_file
from heldout.project import paths
from heldout.project.origin import md5, pointed_at
from heldout.project.programs import git


def fetch_input(source: str) -> bytes:
    """A source's bytes. A file must be one that DVC watches."""
    if not is_file(source):
        return fetch(source)
    path = _input_file(source)
    before = path.stat().st_mtime_ns
    content = read_file(path)
    if path.stat().st_mtime_ns != before:
        raise HeldoutError(f"{path} changed while it was being read. Run again.")
    _refuse_other_commits_table(path, content)
    return content


def input_files(dataset: Dataset) -> dict[Path, Path]:
    """The dataset's files under data/input/, each with the copy that `download` makes of it."""
    copies = [(dataset.source, paths.RAW), (dataset.external, paths.RAW_EXTERNAL)]
    return {_as_path(source): copy for source, copy in copies if source and is_file(source)}


def _as_path(source: str) -> Path:
    return Path(os.path.normpath(source.replace("\\", "/")))


def _refuse_other_commits_table(path: Path, content: bytes) -> None:
    """Git swaps a table's pointer and not the table, so after a checkout the file may be another commit's."""
    if not paths.pointer(path).exists():
        return
    pointer, found = paths.pointer(path).as_posix(), md5(content)
    expected, owner = _md5_in_git("", pointer), read_if_there(paths.UNSWAPPED).decode().strip()
    is_anothers = bool(owner) and _md5_in_git(owner, pointer) != expected
    if expected in (None, found):
        if is_anothers:
            paths.UNSWAPPED.unlink()
        return
    if _was_left_behind(found, pointer):
        fault = f"is another commit's version of the table. Run `dvc checkout {pointer}` to get this commit's"
    elif is_anothers:
        fault = f"was edited on another commit ({owner[:7]}). Go back there and commit it"
    else:
        return
    if pointed_at(paths.pointer(path).read_bytes()) == found:
        git("checkout-index", "--force", "--", pointer)  # `dvc repro` has just recorded the wrong table there
    raise HeldoutError(
        f"{path.as_posix()} {fault} or, if you mean to use it here, run `dvc add {path.as_posix()}` and "
        f"`git add {pointer}`."
    )


def _was_left_behind(found: str, pointer: str) -> bool:
    """Whether HEAD has moved away from this version of the table, and no other was committed since."""
    log = git("log", "--walk-reflogs", "-100", "--format=%H %gs: %s", may_fail=True).decode(errors="replace")
    # DVC's experiments pass through HEAD too.
    moves = [line.split(" ", 1) for line in log.splitlines() if "dvc: " not in line]
    tables = {commit: _md5_in_git(commit, pointer) for commit in {commit for commit, _ in moves}}
    for (commit, action), (before, _) in itertools.pairwise(moves):
        if action.startswith("commit") and tables[commit] != tables[before]:
            return False
        if tables[before] == found:
            return True
    return False


def _md5_in_git(commit: str, pointer: str) -> str | None:
    """An empty `commit` stands for the index."""
    return pointed_at(git("cat-file", "blob", f"{commit}:./{pointer}", may_fail=True))


def _input_file(source: str) -> Path:
    """DVC watches data/input alone, and does not follow links to folders, so edits elsewhere would be missed."""
    path = _as_path(source)
    if paths.INPUT not in path.parents or any(folder.is_symlink() for folder in path.parents[:-3]):
        raise HeldoutError(
            f"source {source!r} is not builtin:NAME, an http(s) URL or a file under data/input/, the one folder "
            "whose edits DVC notices. Copy the file there, or link it: ln -s /full/path/to/table.csv data/input/"
        )
    if not path.is_file():
        if paths.pointer(path).exists():
            raise HeldoutError(f"{source} is tracked by DVC but is not here. Run `dvc pull`, or copy it in.")
        others = [p.as_posix() for p in paths.INPUT.iterdir() if p.is_file() and p.suffix not in (".md", ".dvc")]
        raise HeldoutError(f"there is no file {source}. {suggest(source, others) if others else 'Copy it in.'}")
    return path
