"""Fit a study's entries to training rows: tune, preprocess, fit, and choose the threshold."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from heldout.core.config import ModelEntry, Score
from heldout.core.errors import HeldoutError
from heldout.core.partition import Partition
from heldout.core.predictions import Predictions
from heldout.core.table import Table
from heldout.models.base import Predicts, Training
from heldout.models.catalog import make_model, member_notes
from heldout.models.fitted import FittedModel
from heldout.models.folds import inner_folds
from heldout.models.preprocessing import Preprocessor, Recipe
from heldout.splitting import draw_folds

Settings = dict[str, Any]


class Member(Predicts, Protocol):
    """All that a stack uses of a member. It passes to `predictions` the very `Inputs` that it was given."""

    def inner_predictions(self) -> Predictions:
        """For the test rows of `inner_folds`, fold after fold, each from a fit that did not train on them."""


class Fitter:
    """Fits models to one set of training rows. They share its seed, inner folds and preprocessing."""

    def __init__(self, table: Table, seed: int, score: Score):
        self.table, self.seed, self.score = table, seed, score
        self._objective = table.task.learning.objective(table)
        self._preprocessed: dict[Recipe | None, tuple[Preprocessor | None, Any]] = {None: (None, table.inputs)}
        # By the id of each entry that was fitted: the entry, its chosen settings, and its inner predictions if known.
        self._fits: dict[int, tuple[ModelEntry, Settings, Predictions | None]] = {}

    def fit(self, entry: ModelEntry, fit_member: Callable[[ModelEntry], Member] | None = None) -> FittedModel:
        """Tune where the entry asks for it, and fit on all rows. A stack gets its members from `fit_member`."""
        chosen, candidates = self.tune(entry)
        fitted = self._fit_with(entry, chosen, fit_member)

        def validate() -> tuple[Table, Predictions]:
            return self._test_rows(inner_folds(self.table, self.seed)), self.inner_predictions(entry)

        objective = fitted.objective.with_costs(self.score, fitted.model, validate)
        preprocessing_notes = fitted.preprocessor.notes if fitted.preprocessor else []
        notes = (*preprocessing_notes, *fitted.model.notes(self.table), *member_notes(entry, self.table))
        return replace(fitted, objective=objective, candidates=candidates, chosen=chosen, notes=notes)

    def inner_predictions(self, entry: ModelEntry) -> Predictions:
        """As `Member.inner_predictions`. After `fit(entry)` this is free for the models that train on folds."""
        if id(entry) not in self._fits:
            self.fit(entry)
        _, chosen, inner = self._fits[id(entry)]
        inner = inner or self._refit_on_folds(entry, chosen)
        self._fits[id(entry)] = entry, chosen, inner
        return inner

    def tune(
        self, entry: ModelEntry, folds: list[Partition] | None = None
    ) -> tuple[Settings, list[tuple[Settings, float]]]:
        """Grid search: the best settings, and each candidate with its mean score over the folds.

        A fold counts only if the metric is defined on it for all candidates. A tie goes to the earlier candidate.
        """
        grid = [dict(zip(entry.tune, values, strict=True)) for values in itertools.product(*entry.tune.values())]
        if len(grid) == 1:
            return grid[0], []
        folds = folds or draw_folds(self.table, entry.folds, np.random.default_rng([self.seed, 1]))
        metric = self.table.task.scoring.metric(self.score, entry.tune_metric, "tune_metric")
        scores = np.array(
            [
                [metric.score(test.target, predictions, test.weights) for test, predictions in by_fold]
                for by_fold in self._cross_validate(entry, grid, folds)
            ]
        )
        defined = ~np.isnan(scores).any(axis=0)
        if not defined.any():
            raise HeldoutError(
                f"tune_metric, {metric.title}, is undefined on every inner fold. It may need probabilities or scores "
                "that this model does not give, or more rows in a fold. Choose another `tune_metric`, or fewer `folds`."
            )
        means = scores[:, defined].mean(axis=1)
        merit = metric.direction * means
        best = np.isclose(merit, merit.max(), rtol=1e-12, atol=0).argmax()
        return grid[best], list(zip(grid, means.tolist(), strict=True))

    def _cross_validate(
        self, entry: ModelEntry, grid: list[Settings], folds: list[Partition]
    ) -> list[list[tuple[Table, Predictions]]]:
        """For each candidate and each fold, the fold's test rows and the predictions for them."""
        tests = [self.table.take(fold.test) for fold in folds]
        by_candidate: list[list[Predictions]] = [[] for _ in grid]
        for fold, test in zip(folds, tests, strict=True):
            fitter = Fitter(self.table.take(fold.train), self.seed, self.score)
            for settings, by_fold in zip(grid, by_candidate, strict=True):
                by_fold.append(fitter._fit_with(entry, settings).predictions(test.inputs))
        results = []
        for settings, by_fold in zip(grid, by_candidate, strict=True):
            # Under costs, each candidate is judged at its own best threshold.
            model = make_model(entry, settings, self.table.task, self.seed)
            validate = functools.partial(self._pooled, folds, by_fold)
            objective = self._objective.with_costs(self.score, model, validate)
            results.append(list(zip(tests, map(objective.decide, by_fold), strict=True)))
        return results

    def _fit_with(
        self, entry: ModelEntry, chosen: Settings, fit_member: Callable[[ModelEntry], Member] | None = None
    ) -> FittedModel:
        def member_of_stack(member: ModelEntry) -> tuple[Predicts, Predictions]:
            if fit_member is None:
                return self.fit(member), self.inner_predictions(member)
            supplied = fit_member(member)
            return supplied, supplied.inner_predictions()

        model = make_model(entry, chosen, self.table.task, self.seed, self.table.weights is not None)
        preprocessor, X = self._preprocess(model.recipe(entry.preprocess))
        training = Training(self.table, self._objective, self.seed, preprocessor, member_of_stack)
        inner_scores = model.fit(X, training)
        inner = None if inner_scores is None else self._objective.predictions(model, inner_scores)
        self._fits[id(entry)] = entry, chosen, inner
        return FittedModel(preprocessor, model, self._objective)

    def _preprocess(self, recipe: Recipe | None) -> tuple[Preprocessor | None, Any]:
        if recipe not in self._preprocessed:
            assert recipe is not None
            preprocessor = Preprocessor()
            X = preprocessor.fit_transform(self.table, recipe, self._objective, self.seed)
            self._preprocessed[recipe] = preprocessor, X
        return self._preprocessed[recipe]

    def _refit_on_folds(self, entry: ModelEntry, chosen: Settings) -> Predictions:
        """Out-of-fold predictions. These models' preprocessing sees no labels, so it is not repeated for each fold."""
        by_fold = []
        for fold in inner_folds(self.table, self.seed):
            model = make_model(entry, chosen, self.table.task, self.seed)
            preprocessor, X = self._preprocess(model.recipe(entry.preprocess))
            train, test = (X.take(rows) if preprocessor is None else X[rows] for rows in (fold.train, fold.test))
            model.fit(train, Training(self.table.take(fold.train), self._objective, self.seed, preprocessor))
            by_fold.append(self._objective.predictions(model, model.scores(test), model.decisions(test)))
        return Predictions.joined(by_fold)

    def _pooled(self, folds: list[Partition], by_fold: list[Predictions]) -> tuple[Table, Predictions]:
        return self._test_rows(folds), Predictions.joined(by_fold)

    def _test_rows(self, folds: list[Partition]) -> Table:
        return self.table.take(np.concatenate([fold.test for fold in folds]))
