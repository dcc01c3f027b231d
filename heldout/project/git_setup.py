"""The settings of a study's git repository, which a clone does not inherit."""

import shlex
import sys
from pathlib import Path

from heldout.core.files import read_if_there, write_bytes
from heldout.project import paths
from heldout.project.programs import git

_DRIVER = "merge.heldout.driver"  # .gitattributes names it for the files that `dvc repro` writes


def install_hook(root: Path) -> None:
    """Have `git checkout` bring the table along, unless the user has such a hook, or a shared folder of hooks."""
    hook = root / ".git/hooks/post-checkout"
    if (root / ".git").is_dir() and not hook.exists() and not git("config", "core.hooksPath", cwd=root, may_fail=True):
        script = (paths.TEMPLATES / "post-checkout.sh").read_text(encoding="utf-8")
        python = shlex.quote(Path(sys.executable).as_posix())
        write_bytes(hook, script.format(python=python, note=paths.UNSWAPPED.as_posix()).encode())
        hook.chmod(0o755)


def install_merge_driver(root: Path) -> None:
    """Where both branches changed a result file, have `git merge` keep this branch's. Merging figures has no meaning.

    The command `true` changes nothing and reports success, which git takes as a merge that kept our side.
    """
    if b"merge=heldout" in read_if_there(root / ".gitattributes") and not git(
        "config", _DRIVER, cwd=root, may_fail=True
    ):
        git("config", _DRIVER, "true", cwd=root, may_fail=True)
