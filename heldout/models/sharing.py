"""Let a stack use what its members have already worked out as classifiers of the same study.

Only scores are shared, under a digest of all that they follow from. What is not found is computed, so results are
the same with or without a memo.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from heldout.core.config import ModelEntry
from heldout.models.base import Scorer
from heldout.models.rows import Rows
from heldout.models.stack import compact


class Memo(Protocol):
    def get(self, key: str) -> np.ndarray | None: ...

    def put(self, key: str, scores: np.ndarray) -> None: ...


@dataclass
class MemoryMemo:
    """Keeps entries until it is full, and looks in the memo behind it for any that it lacks."""

    behind: Memo | None = None
    entries: dict[str, np.ndarray] = field(default_factory=dict)
    room: int = 400_000_000  # bytes

    def get(self, key: str) -> np.ndarray | None:
        return self.entries.get(key) if self.behind is None or key in self.entries else self.behind.get(key)

    def put(self, key: str, scores: np.ndarray) -> None:
        if scores.nbytes <= self.room:
            self.entries[key] = scores
            self.room -= scores.nbytes


def identity(classifier: ModelEntry) -> str:
    """The same text for two classifiers that fit given rows alike."""
    keys = classifier.model, classifier.preprocess, classifier.settings, classifier.tune
    return _spelled([*keys, classifier.tune and [classifier.tune_metric, classifier.folds]])


@dataclass(frozen=True)
class Notes:
    """A memo's entries for one fit: of one classifier, on some rows, with one seed."""

    memo: Memo
    fit: str

    @classmethod
    def of(cls, memo: Memo, classifier: ModelEntry, rows: Rows, seed: int) -> "Notes":
        arrays = rows.values, rows.target, rows.groups, rows.times, rows.categorical
        return cls(memo, _digest(identity(classifier), seed, rows.n_classes, *arrays))

    def write(self, asked: np.ndarray | str, scores: np.ndarray) -> None:
        self.memo.put(_digest(self.fit, asked), compact(scores))

    def read(self, asked: np.ndarray | str) -> np.ndarray | None:
        return self.memo.get(_digest(self.fit, asked))


@dataclass(frozen=True)
class Recalled:
    """A member that is fitted only if it is asked about rows that the notes lack."""

    notes: Notes
    fitted: Callable[[], Scorer]

    def scores(self, X: np.ndarray) -> np.ndarray:
        noted = self.notes.read(X)
        return self.fitted().scores(X) if noted is None else noted


def _digest(*parts: Any) -> str:
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.shape}{part.dtype}".encode())
            digest.update(np.ascontiguousarray(part.T).data)
        else:
            digest.update(f"{part!r};".encode())
    return digest.hexdigest()


def _spelled(value: Any) -> str:
    """Like repr, which shortens estimator objects and arrays so that different ones may look the same."""
    if isinstance(value, dict):
        return f"dict{_spelled(list(value.items()))}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_spelled, value))}]"
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    import cloudpickle

    return hashlib.sha256(cloudpickle.dumps(value)).hexdigest()
