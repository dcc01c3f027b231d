"""Run git and DVC."""

import os
import subprocess
import sys
from pathlib import Path

from heldout.core.errors import HeldoutError


def git(*arguments: str, cwd: Path | None = None, may_fail: bool = False) -> bytes:
    """Git's output, which is empty after a failure that `may_fail` allows."""
    try:
        return _run("git", ["git"], arguments, cwd, may_fail)
    except FileNotFoundError:
        raise HeldoutError("git is not installed, and a study is a git repository. Install git.") from None


def dvc(*arguments: str, cwd: Path | None = None) -> bytes:
    return _run("dvc", [sys.executable, "-m", "dvc"], arguments, cwd, False)


def _run(name: str, program: list[str], arguments: tuple[str, ...], cwd: Path | None, may_fail: bool) -> bytes:
    environment = os.environ | {"DVC_NO_ANALYTICS": "1"}
    done = subprocess.run(
        [*program, *arguments], cwd=cwd, env=environment, capture_output=True, stdin=subprocess.DEVNULL
    )
    if done.returncode and not may_fail:
        raise HeldoutError(f"{name} failed: {' '.join(done.stderr.decode(errors='replace').split())[:500]}")
    return b"" if done.returncode else done.stdout
