"""One classifier's trials, as a self-contained piece of work that any process can run."""

from __future__ import annotations

import functools
import gc
import importlib
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from heldout.core.config import ModelEntry, Params, Score, Split
from heldout.core.inputs import take_rows
from heldout.core.predictions import Predictions
from heldout.core.table import Table
from heldout.models.arrays import evenly
from heldout.models.base import Learned, Model
from heldout.models.catalog import built_in_class, make_model, stack_members, with_members
from heldout.models.fitted import Fitted
from heldout.models.fitting import Fitter, count_fits
from heldout.models.learned import describe, odds_ratios
from heldout.models.rows import Rows
from heldout.models.sharing import Memo, MemoryMemo, identity
from heldout.running.inputs import table_for
from heldout.running.measures import measure_trial
from heldout.running.measures.trial import Trial
from heldout.running.runs import TrialOutcome
from heldout.splitting import Partition

_TRAINING_SAMPLE = 500  # rows that tell the training accuracy of a model whose predictions take time
# What differs between runs or machines in a library's warning: a time of day, a source file, an address.
_PASSING_DETAIL = re.compile(r"\[?\d\d:\d\d:\d\d[.\d]*\]? ?|\S*[/\\]\S+:\d+:? ?| at 0x[0-9a-fA-F]+")


@dataclass(frozen=True)
class Job:
    classifier: ModelEntry
    rows: Rows
    external: np.ndarray | None  # the external rows' values
    split: Split
    score: Score
    memo: Memo | None = None
    shared: frozenset[str] = frozenset()  # the identities of the study's classifiers that are members of a stack too

    @classmethod
    def of(cls, name: str, table: Table, params: Params, memo: Memo | None = None) -> Job:
        """The job of the classifier `name`, given the prepared table."""
        seen = table_for(name, table, params)
        external = None if seen.external is None else seen.external.values
        shared = _shared(list(params.models.values())) if memo else frozenset()
        memo = memo if shared else None
        return cls(params.entry(name), Rows.of(seen), external, params.split, params.score, memo, shared)

    @functools.cached_property
    def built_in(self) -> bool:
        """Whether only heldout's own models take part."""
        return all(map(built_in_class, with_members(self.classifier)))

    @property
    def is_quick(self) -> bool:
        return (built_in_class(self.classifier) or Model).is_quick

    @property
    def fits_per_trial(self) -> int:
        return count_fits(self.classifier) * (1 + len(self.split.learning_curve))

    def load_libraries(self) -> None:
        """Import all that a fit will need, and find out early if a classifier cannot even be built."""
        with _collector_paused():
            for part in with_members(self.classifier):
                for library in self._model(part)[0].libraries:
                    importlib.import_module(library)

    def fit_on_all_rows(self) -> tuple[Fitted, list[str]]:
        """The fitted classifier, and the first sentence of each warning that it gave."""
        with self._contained() as caught:
            fitted = self._fitter(0, memo=None).fit(self.classifier, self.rows)[0]
        return fitted, _sentences(caught)

    def conclude(self) -> tuple[Predictions | None, Learned | None]:
        """What takes a fit on all rows, where it applies: the external rows' predictions, and odds ratios."""
        if self.external is None and not self._has_odds_ratios:
            return None, None
        with self._contained():
            fitted = self._fitter(0, self.memo).fit_and_share(self.classifier, self.rows)
            external = None if self.external is None else fitted.predictions(self.external)
            return external, odds_ratios(fitted, self.rows) if self._has_odds_ratios else None

    def run(self, trial: int, partition: Partition, on_fit: Callable[[], object] = lambda: None) -> TrialOutcome:
        """Fit on the training rows and predict the test rows, whose labels only the measures look at."""
        train, test = self.rows.take(partition.train), self.rows.take(partition.test)
        # This may be a worker, so new entries go back with the outcome.
        memo = MemoryMemo(behind=self.memo) if self.memo else None
        fit = functools.partial(self._fitter(trial, memo, on_fit=on_fit).fit_and_share, self.classifier)
        with self._contained() as caught:
            fitted = fit(train)
            warned = _sentences(caught)
            return TrialOutcome(
                predictions=fitted.predictions(test.values),
                train_accuracy=self._train_accuracy(fitted, train),
                chosen=_described(fitted.chosen),
                inner_scores={_described(settings): score for settings, score in fitted.candidates},
                learned={} if self._has_odds_ratios else describe(fitted, train),
                measured=measure_trial(Trial(trial, train, test, fitted, fit, self.split, self.score)),
                warnings=warned,
                noted=memo.entries if memo else {},
            )

    @functools.cached_property
    def _has_odds_ratios(self) -> bool:
        model, steps = self._model(self.classifier)
        return model.is_logistic and steps is not None and "splines" not in steps

    def _model(self, classifier: ModelEntry) -> tuple[Model, frozenset[str] | None]:
        first = {key: values[0] for key, values in classifier.tune.items()}
        return make_model(classifier, first, self.rows.schema, 0)

    def _fitter(self, trial: int, memo: Memo | None, **options: Any) -> Fitter:
        rng = np.random.default_rng([self.split.seed, trial, 1])  # the 1 sets it apart from the split's stream
        return Fitter.of(rng, memo=memo, shared=self.shared, **options)

    def _train_accuracy(self, fitted: Fitted, train: Rows) -> float:
        if self.is_quick:
            return float((fitted.predict(train.values) == train.target).mean())
        sample = evenly(len(train.target), _TRAINING_SAMPLE)
        return float((fitted.predict(take_rows(train.values, sample)) == train.target[sample]).mean())

    @contextmanager
    def _contained(self) -> Iterator[list[warnings.WarningMessage]]:
        """Hold libraries to one thread, so that sums run in one order everywhere, and catch others' warnings."""
        self.load_libraries()
        with _thread_pools(len(sys.modules)).limit(limits=1):
            if self.built_in:
                yield []
                return
            with warnings.catch_warnings(record=True) as caught:
                # Libraries copy and apply every filter around each small task, such as one tree of a forest.
                warnings.resetwarnings()
                warnings.simplefilter("always")
                yield caught


@contextmanager
def _collector_paused() -> Iterator[None]:
    """An import makes many objects and no garbage, and searching them would add a tenth to its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@functools.lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """The search for them takes longer than a quick trial, and finds no more until more is imported."""
    return ThreadpoolController()


def _shared(classifiers: list[ModelEntry]) -> frozenset[str]:
    members = {identity(member) for classifier in classifiers for _, member in stack_members(classifier)}
    return frozenset(members and members.intersection(map(identity, classifiers)))


def _sentences(caught: list[warnings.WarningMessage]) -> list[str]:
    return sorted({_lasting(warning.message).split(". ")[0][:300] for warning in caught})


def _described(settings: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {_lasting(value)}" for key, value in settings.items())


def _lasting(value: object) -> str:
    return " ".join(_PASSING_DETAIL.sub("", str(value)).split())
