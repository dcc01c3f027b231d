"""Fit a classifier to training rows: tune it on inner folds, then preprocess and fit."""

import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from heldout.base.errors import HeldoutError
from heldout.base.stored import stored_as
from heldout.config import Classifier
from heldout.evaluation.metrics import METRICS
from heldout.models.base import Model, event_scores
from heldout.models.catalog import make_model, steps_for
from heldout.models.predictions import Predictions
from heldout.models.preprocessing import Preprocessor
from heldout.models.rows import Rows
from heldout.resampling.splitters import Partition, draw_folds


@stored_as("fitted")
@dataclass
class Fitted:
    preprocessor: Preprocessor
    model: Model
    # Each tuning candidate's settings with its inner score, and the settings that won.
    candidates: list[tuple[dict[str, Any], float]] = field(default_factory=list)
    chosen: dict[str, Any] = field(default_factory=dict)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model.predict(self.preprocessor.transform(X))

    def predictions(self, X: np.ndarray) -> Predictions:
        return _predictions(self.model, self.preprocessor.transform(X))


def fit_classifier(
    classifier: Classifier, rows: Rows, rng: np.random.Generator, folds: list[Partition] | None = None
) -> Fitted:
    """Tune on `folds` (drawn from `rng` by default) and refit the best on all rows."""
    seed = int(rng.integers(2**31))
    grid = [dict(zip(classifier.tune, v, strict=True)) for v in itertools.product(*classifier.tune.values())]
    candidates, chosen = [], grid[0]
    if len(grid) > 1:
        if folds is None:
            folds = draw_folds(rows, classifier.folds, rng)
        by_fold = np.array([_fold_scores(classifier, grid, rows, fold, seed) for fold in folds])
        defined = by_fold[~np.isnan(by_fold).any(axis=1)]
        if not len(defined):
            raise HeldoutError(
                f"tune_metric {classifier.tune_metric} is undefined on every inner fold (brier needs "
                "probabilities, roc_auc two classes in a fold). Use accuracy, or fewer folds."
            )
        means = defined.mean(axis=0)
        candidates = list(zip(grid, means.tolist(), strict=True))
        chosen = grid[int((METRICS[str(classifier.tune_metric)].direction * means).round(12).argmax())]
    model = make_model(classifier.model, classifier.settings | chosen, seed)
    preprocessor = Preprocessor.fit(rows.values, rows.categorical, steps_for(model, classifier.preprocess))
    model.fit(preprocessor.transform(rows.values), rows.labels, rows.n_classes, preprocessor.output_categorical)
    return Fitted(preprocessor, model, candidates, chosen)


def _fold_scores(
    classifier: Classifier, grid: list[dict[str, Any]], rows: Rows, fold: Partition, seed: int
) -> list[float]:
    """Each candidate's score on one inner fold. Candidates with the same steps share their preprocessing."""
    train, test = rows.take(fold.train), rows.take(fold.test)
    scores, prepared_for = [], None
    for settings in grid:
        model = make_model(classifier.model, classifier.settings | settings, seed)
        steps = steps_for(model, classifier.preprocess)
        if steps != prepared_for:
            preprocessor = Preprocessor.fit(train.values, rows.categorical, steps)
            X_train, X_test = preprocessor.transform(train.values), preprocessor.transform(test.values)
            prepared_for = steps
        model.fit(X_train, train.labels, rows.n_classes, preprocessor.output_categorical)
        scores.append(METRICS[str(classifier.tune_metric)].score(test.labels, _predictions(model, X_test)))
    return scores


def _predictions(model: Model, X: np.ndarray) -> Predictions:
    scores, predicted = model.scores_and_decisions(X)
    # Seven digits rank and threshold as well as sixteen, and rarely differ between machines.
    events = event_scores(scores, model.gives_probabilities).clip(-1e30, 1e30).round(12).astype(np.float32)
    return Predictions(predicted.astype(np.int16), events + np.float32(0), model.gives_probabilities)
