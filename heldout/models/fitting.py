"""Fit a classifier to training rows: tune it on inner folds, then preprocess and fit."""

import contextlib
import functools
import itertools
import math
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from heldout.core.config import ModelEntry
from heldout.core.errors import HeldoutError
from heldout.core.inputs import take_rows
from heldout.inference.metrics import METRICS
from heldout.models.base import Context, Model, Scorer
from heldout.models.catalog import built_in_class, make_model, stack_members
from heldout.models.ensemble import FOLDS, FoldEnsemble, shared_folds
from heldout.models.fitted import Fitted, as_predictions
from heldout.models.preprocessing import Preprocessor
from heldout.models.rows import Rows
from heldout.models.sharing import Memo, Notes, Recalled, identity
from heldout.models.stack import compact
from heldout.splitting import Partition, draw_folds

_HELD = "held"  # the key, in a fit's notes, of its scores on the inner folds


def fit_classifier(
    classifier: ModelEntry, rows: Rows, rng: np.random.Generator, folds: list[Partition] | None = None
) -> Fitted:
    """Tune on `folds` (drawn at random by default) and refit the best on all rows."""
    return Fitter.of(rng).fit(classifier, rows, folds)[0]


def count_fits(classifier: ModelEntry) -> int:
    """How many fits a classifier takes at most, where a built-in model and its folds count as one."""
    candidates = math.prod(map(len, classifier.tune.values()))
    members = sum(
        count_fits(member) * (1 if _has_folds(member) else 1 + FOLDS) for _, member in stack_members(classifier)
    )
    return (1 + (candidates * classifier.folds if candidates > 1 else 0)) * (1 + members)


def _has_folds(classifier: ModelEntry) -> bool:
    return issubclass(built_in_class(classifier) or Model, FoldEnsemble)


@dataclass(frozen=True)
class Fitter:
    """Fits with one seed, so that a stack's member is the very model that it would be alone."""

    seed: int
    on_fit: Callable[[], object] = lambda: None
    memo: Memo | None = None
    shared: Collection[str] = ()  # the identities of the classifiers whose scores go through the memo

    @classmethod
    def of(cls, rng: np.random.Generator, **options: Any) -> "Fitter":
        return cls(int(rng.integers(2**31)), **options)

    def fit_and_share(self, classifier: ModelEntry, rows: Rows) -> Fitted:
        """Fit, and leave all that the model goes on to predict for the stacks that it is a member of."""
        fitted, held = self.fit(classifier, rows)
        if notes := self._notes(classifier, rows):
            notes.write(_HELD, np.zeros((0, 1)) if held is None else held)
            fitted.listener = notes.write
        return fitted

    def fit(
        self, classifier: ModelEntry, rows: Rows, folds: list[Partition] | None = None
    ) -> tuple[Fitted, np.ndarray | None]:
        """The fitted classifier, and its scores on the shared folds if it found those on its way."""
        grid = [dict(zip(classifier.tune, v, strict=True)) for v in itertools.product(*classifier.tune.values())]
        candidates, chosen = [], grid[0]
        if len(grid) > 1:
            folds = folds or draw_folds(rows, classifier.folds, np.random.default_rng([self.seed, 1]))
            means = self._inner_scores(classifier, grid, rows, folds)
            candidates = list(zip(grid, means.tolist(), strict=True))
            chosen = grid[int((METRICS[str(classifier.tune_metric)].direction * means).round(12).argmax())]
        model, steps = make_model(classifier, chosen, rows.schema, self.seed)
        fitted = Fitted(_preprocessor(model, steps, rows), model, candidates, chosen)
        return fitted, self._fit_model(fitted, fitted.transform(rows.values), rows)

    def _fit_model(self, fitted: Fitted, X: Any, rows: Rows) -> np.ndarray | None:
        folds = functools.cache(lambda: shared_folds(rows, self.seed))
        context = Context(self.seed, folds, rows.times is not None, lambda member: self._member(member, rows, folds()))
        categorical = rows.categorical if fitted.preprocessor is None else fitted.preprocessor.output_categorical
        held = fitted.model.fit(X, rows.target, rows.n_classes, categorical, context)
        self.on_fit()
        return held

    def _inner_scores(
        self, classifier: ModelEntry, grid: list[dict[str, Any]], rows: Rows, folds: list[Partition]
    ) -> np.ndarray:
        """Each candidate's mean score over the folds on which all have one."""
        by_fold = np.array([self._fold_scores(classifier, grid, rows, fold) for fold in folds])
        defined = by_fold[~np.isnan(by_fold).any(axis=1)]
        if not len(defined):
            raise HeldoutError(
                f"tune_metric {classifier.tune_metric} is undefined on every inner fold (brier and log_loss need "
                "probabilities, roc_auc scores and two classes in a fold). Set `tune_metric: accuracy`, or fewer folds."
            )
        return defined.mean(axis=0)

    def _fold_scores(
        self, classifier: ModelEntry, grid: list[dict[str, Any]], rows: Rows, fold: Partition
    ) -> list[float]:
        """Each candidate's score on one inner fold. Candidates that take the same input share their preprocessing."""
        train, test = rows.take(fold.train), rows.take(fold.test)
        scores, prepared_for = [], None
        for settings in grid:
            model, steps = make_model(classifier, settings, rows.schema, self.seed)
            if (needs := (steps, model.takes_sparse, model.most_levels)) != prepared_for:
                fitted, prepared_for = Fitted(_preprocessor(model, steps, train), model), needs
                X_train, X_test = fitted.transform(train.values), fitted.transform(test.values)
            self._fit_model(replace(fitted, model=model), X_train, train)
            predictions = as_predictions(model, *model.scores_and_decisions(X_test))
            scores.append(METRICS[str(classifier.tune_metric)].score(test.target, predictions))
        return scores

    def _member(self, classifier: ModelEntry, rows: Rows, folds: list[Partition]) -> tuple[Scorer, np.ndarray]:
        @functools.cache
        def fit() -> tuple[Fitted, np.ndarray | None]:
            # A memo may save this fit, and the warnings that a trial reports must not depend on that.
            with contextlib.nullcontext() if built_in_class(classifier) else warnings.catch_warnings(action="ignore"):
                return self.fit(classifier, rows)

        member: Scorer
        notes = self._notes(classifier, rows)
        if notes and (held := notes.read(_HELD)) is not None:
            member = Recalled(notes, lambda: fit()[0])
        else:
            member, held = fit()
        if held is None or not len(held):
            inner = replace(self, memo=None)
            fits = ((inner.fit(classifier, rows.take(fold.train))[0], fold.test) for fold in folds)
            held = np.concatenate([fitted.scores(take_rows(rows.values, test)) for fitted, test in fits])
        return member, compact(held)

    def _notes(self, classifier: ModelEntry, rows: Rows) -> Notes | None:
        if self.memo is None or identity(classifier) not in self.shared:
            return None
        return Notes.of(self.memo, classifier, rows, self.seed)


def _preprocessor(model: Model, steps: frozenset[str] | None, rows: Rows) -> Preprocessor | None:
    if steps is None:
        return None
    return Preprocessor.fit(
        rows.values, rows.categorical, steps, may_be_sparse=model.takes_sparse, most_levels=model.most_levels
    )
