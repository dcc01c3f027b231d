"""Make the hashes in dvc.lock useless for guessing who had the event.

dvc.lock goes into git, and holds the MD5 of every file that a stage writes. Stratified splits follow from the labels
alone, so with only a few events one could try every placing of them until that hash matched. Each such file therefore
also holds a salt, which nobody can work out without the whole table.
"""

import hashlib
from pathlib import Path

from heldout.project import paths


def salt(root: Path = Path()) -> str:
    """The SHA-256 of the prepared table. Only its MD5 is in git."""
    with (root / paths.TABLE).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
