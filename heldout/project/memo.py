"""Scores that a stack can take from its members, as files that last from one stage to the next."""

import contextlib
import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class FolderMemo:
    """Nothing depends on an entry being there, so a full disk or a lost file only costs time."""

    folder: Path
    code: str  # tells apart the entries of different code

    def get(self, key: str) -> np.ndarray | None:
        try:
            return np.load(self._path(key))
        except (OSError, ValueError, EOFError):
            return None

    def put(self, key: str, scores: np.ndarray) -> None:
        with contextlib.suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            np.save(self._path(key), scores)

    def _path(self, key: str) -> Path:
        return self.folder / f"{hashlib.sha256(f'{self.code}{key}'.encode()).hexdigest()}.npy"
