"""Read a study's source, making sure that a table under data/input/ is the one that belongs to this commit."""

import os
from pathlib import Path

from heldout.core.errors import HeldoutError, suggest
from heldout.core.files import read_if_there
from heldout.data.sources.fetch import fetch, is_file, read_file
from heldout.project import paths
from heldout.project.programs import git
from heldout.project.tracking.digests import md5, md5_in_pointer
from heldout.project.tracking.own_stages import stage_that_writes


def fetch_input(source: str) -> bytes:
    """A source's content. A file must be one that DVC watches."""
    if not is_file(source):
        return fetch(source)
    path = _input_file(source)
    before = path.stat().st_mtime_ns
    content = read_file(path)
    if path.stat().st_mtime_ns != before:
        raise HeldoutError(f"{path} changed while it was being read. Run again.")
    if paths.pointer(path).exists():
        _refuse_other_commits_table(path, md5(content))
    return content


def as_path(source: str) -> Path:
    """The path of a source that is a file, however it was spelled."""
    return Path(os.path.normpath(source.replace("\\", "/")))


def _input_file(source: str) -> Path:
    """DVC watches data/input alone, and does not follow links to folders, so edits elsewhere would be missed."""
    path = as_path(source)
    if paths.INPUT not in path.parents or any(folder.is_symlink() for folder in path.parents[:-3]):
        raise HeldoutError(
            f"source {source!r} is not builtin:NAME, an http(s) URL or a file under data/input/, the one folder "
            "whose edits DVC notices. Copy the file there, or link it: ln -s /full/path/to/table.csv data/input/"
        )
    if path.is_file():
        return path
    if paths.pointer(path).exists():
        raise HeldoutError(f"{source} is tracked by DVC but is not here. Run `dvc pull`, or copy it in.")
    if stage := stage_that_writes(path):
        raise HeldoutError(f"{source} is not here yet. Run `dvc repro {stage}` to make it.")
    others = [p.as_posix() for p in paths.INPUT.iterdir() if p.is_file() and p.suffix not in (".md", ".dvc")]
    raise HeldoutError(f"there is no file {source}. {suggest(source, others) if others else 'Copy it in.'}")


def _refuse_other_commits_table(path: Path, found: str) -> None:
    """`git checkout` replaces a table's .dvc file and not the table, so the two may differ.

    They also differ after an edit, which is allowed. The .dvc file is read from git's index, because `dvc repro` has
    already rewritten the one on disk to match whatever table it found.
    """
    pointer = paths.pointer(path).as_posix()
    expected, owner = _md5_in_git("", pointer), read_if_there(paths.UNSWAPPED).decode().strip()
    hook_left_it = bool(owner) and _md5_in_git(owner, pointer) != expected
    if expected in (None, found):
        if hook_left_it:
            paths.UNSWAPPED.unlink()
        return
    # Any commit that ever recorded this table. DVC's experiments do not count, since they record edits too.
    if git("log", "-1", "--format=%H", "HEAD", "--branches", "--remotes", "--tags", f"-S{found}", "--", pointer):
        fault = f"is another commit's version of the table. Run `dvc checkout {pointer}` to get this commit's"
    elif hook_left_it:
        fault = f"was edited on another commit ({owner[:7]}). Go back there and commit it"
    else:
        return
    if md5_in_pointer(paths.pointer(path).read_bytes()) == found:
        git("checkout-index", "--force", "--", pointer)  # undo what `dvc repro` has just recorded
    raise HeldoutError(
        f"{path.as_posix()} {fault} or, if you mean to use it here, run `dvc add {path.as_posix()}` and "
        f"`git add {pointer}`."
    )


def _md5_in_git(commit: str, pointer: str) -> str | None:
    """An empty `commit` stands for the index."""
    return md5_in_pointer(git("cat-file", "blob", f"{commit}:./{pointer}", may_fail=True))
