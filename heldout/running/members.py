"""Let a stack use what its members predicted as models of the same study, so that it need not fit them again.

A stack needs only its members' predictions, and every model is asked about the same rows. So a member records its
predictions, each under a hash of the training rows and the rows asked about. Whatever a stack does not find there it
computes, so the results are the same with or without the records.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from heldout.core.config import ModelEntry, Params
from heldout.core.inputs import Inputs
from heldout.core.predictions import Predictions
from heldout.models.catalog import load_libraries, stack_members
from heldout.models.fitted import FittedModel
from heldout.models.fitter import Fitter
from heldout.running.isolation import isolated

# One member's predictions in one trial, by hash.
Recorded = dict[str, Predictions]


class Memo(Protocol):
    """Keeps the records by the member's name and the trial, which is None for a fit on all rows. A dict will do."""

    def get(self, key: tuple[str, int | None], /) -> Recorded | None: ...

    def __setitem__(self, key: tuple[str, int | None], recorded: Recorded, /) -> None: ...


def name_in_study(member: ModelEntry, params: Params) -> str | None:
    """The name under which the study fits a stack's member by itself, if it does."""
    # The settings 1 and 1.0 are equal, but mean different things to scikit-learn.
    same = (name for name, entry in params.models.items() if repr(entry) == repr(member) and entry == member)
    return next(same, None)


def shared_members(name: str, params: Params) -> list[str]:
    """The study's other models that are members of the model `name`."""
    names = (name_in_study(member, params) for _, member in stack_members(params.entry(name), params.task))
    return [found for found in dict.fromkeys(names) if found is not None]


@dataclass
class RecordedModel:
    """A model that answers from `recorded` where it can, and otherwise predicts and adds to the record."""

    fitter: Fitter
    entry: ModelEntry
    recorded: Recorded
    fitted: FittedModel | None = None  # if None, it is fitted when it is first needed

    def predictions(self, inputs: Inputs) -> Predictions:
        key = _hash(self._training_hash, inputs.values)
        if key not in self.recorded:
            with self._computing() as fitted:
                self.recorded[key] = fitted.predictions(inputs)
        return self.recorded[key]

    def inner_predictions(self) -> Predictions:
        key = _hash(self._training_hash, "inner folds")
        if key not in self.recorded:
            with self._computing():
                self.recorded[key] = self.fitter.inner_predictions(self.entry)
        return self.recorded[key]

    @contextmanager
    def _computing(self) -> Iterator[FittedModel]:
        """Warnings are dropped: a record can save this work, and those that a stack reports must not depend on that."""
        if self.fitted is None:
            load_libraries(self.entry, self.fitter.table)
        with isolated():
            if self.fitted is None:
                self.fitted = self.fitter.fit(self.entry)
            yield self.fitted

    @cached_property
    def _training_hash(self) -> str:
        table = self.fitter.table
        dtypes = {name: str(column.dtype) for name, column in table.given.items()}
        arrays = table.values, table.target, table.weights, table.groups, table.times
        return _hash(self.fitter.seed, table.schema, dtypes, *arrays)


def _hash(*parts: Any) -> str:
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.shape}{part.dtype}".encode())
            digest.update(np.ascontiguousarray(part.T).data)
        else:
            digest.update(f"{part!r};".encode())
    return digest.hexdigest()
