"""Create a study's folder and its first commit, or leave nothing behind."""

import contextlib
import shutil
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

from heldout.core.files import write_bytes
from heldout.project import git_setup, paths
from heldout.project.programs import dvc, git


def create_repository(directory: Path, files: dict[Path, bytes], copies: dict[Path, Path]) -> None:
    """`files` go into git. `copies` maps a place under data/input/ to the user's table, which DVC tracks."""
    with _undone_on_failure(directory):
        for path, content in files.items():
            write_bytes(directory / path, content)
        # DVC's experiments need these formats, which are not the defaults of every git.
        git("-c", "init.defaultRefFormat=files", "init", "--quiet", "--object-format=sha1", cwd=directory)
        (directory / paths.INPUT).mkdir(parents=True, exist_ok=True)
        for place, original in copies.items():
            shutil.copyfile(original, directory / place)
        if copies:
            dvc("add", *(place.as_posix() for place in copies), cwd=directory)
        _commit(directory, [*files])
        git_setup.install_hook(directory)
        git_setup.install_merge_driver(directory)


@contextlib.contextmanager
def _undone_on_failure(directory: Path) -> Iterator[None]:
    """Make `directory`, which is absent or empty, and put things back as they were if the block fails."""
    made = [folder for folder in (directory.resolve(), *directory.resolve().parents) if not folder.exists()]
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        directory.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for path in made[-1:] or list(directory.iterdir()):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            elif path.exists():
                path.unlink()
        raise


def _commit(directory: Path, files: list[Path]) -> None:
    git("add", "--force", "--", *map(str, files), cwd=directory)  # whatever the user's global ignore file says
    git("add", "--all", cwd=directory)
    # DVC's experiments are commits too, so where git knows no user, this repository gets a stand-in.
    for key, stand_in in [("user.name", "heldout"), ("user.email", "heldout@localhost")]:
        if not git("config", key, cwd=directory, may_fail=True):
            git("config", key, stand_in, cwd=directory)
    git("commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message", "Start the study", cwd=directory)
