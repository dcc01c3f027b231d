"""What a stack's members predicted, as files that last from their train stages to the stack's."""

import contextlib
import hashlib
import shutil
import zipfile
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from heldout.core.files import replacing
from heldout.core.predictions import Predictions
from heldout.running.members import Recorded

_FOLDER = Path(".dvc/tmp/heldout/members")


@dataclass(frozen=True)
class FolderMemo:
    """A file for each member and trial. Nothing depends on one being there, so a full disk only costs time."""

    stamps: dict[str, bytes]  # by member: its stage's stamp, so that what other code or settings predicted is not used

    def get(self, key: tuple[str, int | None]) -> Recorded | None:
        fields: dict[str, dict[str, Any]] = defaultdict(dict)
        try:
            with np.load(self._path(*key)) as arrays:
                for title, array in arrays.items():
                    asked, field = title.split()
                    fields[asked][field] = array if array.ndim else array.item()
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return None
        return {asked: Predictions(**values) for asked, values in fields.items()}

    def __setitem__(self, key: tuple[str, int | None], recorded: Recorded) -> None:
        arrays = {f"{asked} {field}": value for asked, one in recorded.items() for field, value in vars(one).items()}
        with contextlib.suppress(OSError), replacing(self._path(*key)) as partial, partial.open("wb") as file:
            np.savez(file, **arrays)

    def _path(self, name: str, trial: int | None) -> Path:
        return _FOLDER / name / f"{hashlib.sha256(self.stamps[name]).hexdigest()[:16]}-{trial}.npz"


def forget(name: str) -> None:
    """Delete what a model predicted before."""
    shutil.rmtree(_FOLDER / name, ignore_errors=True)


def forget_others(names: Collection[str]) -> None:
    for folder in _FOLDER.glob("*"):
        if folder.name not in names:
            forget(folder.name)
