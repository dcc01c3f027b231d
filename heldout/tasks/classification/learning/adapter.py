"""A user's classifier as a `Model`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from heldout.core.errors import HeldoutError
from heldout.core.stored import stored_as
from heldout.models.base import Training
from heldout.models.scikit import libraries
from heldout.models.scikit.adapter import ScikitModel

# Settings that have a value for each class, or that name one.
_PER_CLASS = ("class_weight", "class_weights", "class_prior", "priors", "sampling_strategy", "pos_label", "constant")
# The modules whose `predict` is known to be the class with the highest probability.
_ARGMAX_MODULES = (
    "sklearn.ensemble._forest",
    "sklearn.ensemble._gb",
    "sklearn.ensemble._hist_gradient_boosting",
    "sklearn.linear_model._base",
    "sklearn.naive_bayes",
    "sklearn.neural_network",
    "sklearn.tree",
)


@stored_as("scikit_classifier")
class ScikitClassifier(ScikitModel):
    """The classes are numbered from 0, with the positive one of two last, as scikit-learn's scorers expect.

    An object whose settings refer to the table's own labels, as `class_weight` does, is fitted to those instead.
    """

    kind = "classifier"

    def fit(self, X: Any, training: Training) -> None:
        table = training.table
        self.n_classes = len(table.schema.classes)
        seen, y = np.unique(table.target, return_inverse=True)
        labels = table.task.labelling.as_given(table.schema, seen)
        if not (self.is_object and _refers_to_labels(self.estimator, labels.tolist())):
            labels = np.arange(len(seen))
        # An estimator's columns of scores are in the order of its sorted labels.
        order = np.argsort(labels)
        self.seen, self.labels = seen[order], labels[order]
        if len(seen) > 1:
            self.fit_estimator(X, labels[y], training)
        self.gives_probabilities = hasattr(self.estimator, "predict_proba")
        self.gives_scores = self.gives_probabilities or hasattr(self.estimator, "decision_function")

    def scores(self, X: Any) -> np.ndarray:
        scores = np.full((X.shape[0] if hasattr(X, "shape") else len(X), self.n_classes), -np.inf)
        with self.reporting_errors(), np.errstate(divide="ignore", invalid="ignore"):
            if len(self.seen) == 1:
                scores[:, self.seen] = 0
            elif self.gives_probabilities:
                scores[:, self.seen] = np.log(self.ask("predict_proba", X), dtype=float)
            elif self.gives_scores:
                margins = self.ask("decision_function", X)
                scores[:, self.seen] = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
            else:
                scores[:, self.seen] = np.where(self._predict(X)[:, None] == self.seen, 1, -1)
        if not np.isfinite(scores.max(axis=1)).all():
            raise HeldoutError(f"{self.path} gave scores that are not numbers. Check its settings.")
        return scores

    def decisions(self, X: Any) -> np.ndarray | None:
        follows_scores = len(self.seen) == 1 or not self.gives_scores or _decides_by_probability(self.estimator)
        return None if follows_scores else self._predict(X)

    def _predict(self, X: Any) -> np.ndarray:
        predicted = self.ask("predict", X).ravel()
        # CatBoost answers in strings where the labels are True and False.
        labels = self.labels.astype(str) if str in map(type, predicted[:1].tolist()) else self.labels
        matches = predicted[:, None] == labels
        if not matches.any(axis=1).all():
            raise HeldoutError(f"{self.path} predicted a label that it was not fitted to. Check its `predict`.")
        return self.seen[matches.argmax(axis=1)]


def _decides_by_probability(estimator: Any) -> bool:
    """Whether `predict` would only repeat the work of `predict_proba`."""
    module = getattr(type(estimator).predict, "__module__", "")
    if module == "sklearn.pipeline":
        return _decides_by_probability(estimator.steps[-1][1])
    return module.startswith(_ARGMAX_MODULES)


def _refers_to_labels(estimator: Any, labels: list[Any]) -> bool:
    """Whether some setting names the table's labels, or lists a value for each in their order."""
    values = (value for part in libraries.parts_of(estimator) for value in _per_class(libraries.settings_of(part)))
    for value in values:
        if isinstance(value, list | tuple | np.ndarray):
            return True
        if any(key in labels for key in (value if isinstance(value, dict) else [value])):
            return True
    return False


def _per_class(settings: dict[str, Any], are_candidates: bool = False) -> Iterator[Any]:
    """The values of the settings in _PER_CLASS, those within a search's grid and a scorer's arguments included."""
    for key, value in settings.items():
        if key.rpartition("__")[2] in _PER_CLASS:
            yield from value if are_candidates and isinstance(value, list | tuple) else [value]
        elif key in ("param_grid", "param_distributions"):
            for grid in value if isinstance(value, list) else [value]:
                yield from _per_class(grid, are_candidates=True)
        elif key == "scoring":
            yield from _per_class(getattr(value, "_kwargs", {}))
