"""Any scikit-learn classifier, named by its import path or given as an object, as a Model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from heldout.core.errors import HeldoutError
from heldout.core.schema import Feature
from heldout.core.stored import stored_as
from heldout.models import libraries
from heldout.models.arrays import best_class
from heldout.models.base import NO_CONTEXT, Context, Learned, Model, linear_weights
from heldout.models.building import build_classifier, described
from heldout.models.logistic import against_first_class

# What to do about the commonest of scikit-learn's complaints, by a part of its message.
_FIXES = {
    "Got 'None'": "In YAML, None is written null.",
    "Got [": "To try several values, put the setting under `tune`.",
    "Negative values": "Scaling makes values negative; `preprocess: [impute, onehot]` leaves it out.",
    "class_weight": "Classes are numbered from 0 in the order that `prepare` prints, so the positive one of two is 1.",
    "only supported for dataframes": "`preprocess: []` gives a Pipeline the columns with their names.",
}
_OWN_PREPROCESSING = (
    "It gets the columns as they are: put it in a Pipeline that imputes and codes them, "
    'or give it as {"model": estimator, "preprocess": ["impute", "scale", "onehot"]}.'
)


@stored_as("scikit_model")
class ScikitModel(Model):
    default_preprocess: tuple[str, ...] = ("impute", "scale", "onehot")
    features: Sequence[Feature] = ()  # given where the estimator gets the table's own columns, as a DataFrame
    category_sizes: Sequence[int] = ()  # by column, 0 for numbers; given where it takes level codes as categories

    def __init__(self, model: Any, settings: dict[str, Any], seed: int):
        from sklearn.utils import get_tags

        self.path = model if isinstance(model, str) else type(model).__name__
        with self._reporting():
            self.estimator = build_classifier(model, settings)
            libraries.tame(self.estimator, seed)
            tags = get_tags(self.estimator).input_tags
            self.most_levels = libraries.category_levels(self.estimator)
        self.takes_missing, self.takes_sparse = tags.allow_nan, tags.sparse
        if self.most_levels:
            self.takes_categories, self.default_preprocess = True, ("impute", "scale")

    def fit(
        self, X: Any, y: np.ndarray, n_classes: int, categorical: np.ndarray, context: Context = NO_CONTEXT
    ) -> None:
        self.n_classes = n_classes
        self.seen, codes = np.unique(y, return_inverse=True)
        if categorical.any() and not self.features:
            # The two codes past a category's own stand for its pooled levels and its gaps.
            self.category_sizes = [int(X[:, j].max()) + 3 if flag else 0 for j, flag in enumerate(categorical)]
        with self._reporting():
            table = self._input(X)
            if hasattr(table, "select_dtypes") and self.most_levels:
                libraries.declare_categories(self.estimator, list(table.select_dtypes("category")))
            if len(self.seen) > 1:
                self.estimator.fit(table, codes)
        self.gives_probabilities = hasattr(self.estimator, "predict_proba")
        self.gives_scores = self.gives_probabilities or hasattr(self.estimator, "decision_function")

    def predict(self, X: Any) -> np.ndarray:
        if len(self.seen) == 1:
            return self.seen.repeat(X.shape[0])
        with self._reporting():
            return self.seen[np.ravel(self._ask("predict", X)).astype(np.intp)]

    def scores(self, X: Any) -> np.ndarray:
        scores = np.full((X.shape[0], self.n_classes), -np.inf)
        with self._reporting(), np.errstate(divide="ignore", invalid="ignore"):
            if len(self.seen) == 1:
                scores[:, self.seen] = 0
            elif self.gives_probabilities:
                scores[:, self.seen] = np.log(self._ask("predict_proba", X), dtype=float)
            elif hasattr(self.estimator, "decision_function"):
                margins = self._ask("decision_function", X)
                scores[:, self.seen] = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
            else:
                scores[:, self.seen] = np.where(self.predict(X)[:, None] == self.seen, 1, -1)
        if not np.isfinite(scores.max(axis=1)).all():
            raise HeldoutError(f"{self.path} gave scores that are not numbers. Check its settings.")
        return scores

    def scores_and_decisions(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        scores = self.scores(X)
        follows = not self.gives_scores or libraries.decides_by_probability(self.estimator)
        return scores, best_class(scores) if follows else self.predict(X)

    def learned(self, features: list[str], classes: list[str]) -> Learned:
        weights = getattr(self.estimator, "coef_", None)
        functions = 1 if len(self.seen) == 2 else len(self.seen)
        # A multi-class SVC has a function per pair of classes, not per class.
        if weights is None or (functions > 1 and hasattr(self.estimator, "support_")):
            return {}
        weights = weights.toarray() if hasattr(weights, "toarray") else np.asarray(weights)
        if weights.size != functions * len(features):
            return {}
        intercepts = np.broadcast_to(getattr(self.estimator, "intercept_", 0.0), functions)
        names = [classes[label] for label in self.seen]
        return linear_weights(weights.reshape(functions, -1), intercepts, features, names)

    @property
    def is_logistic(self) -> bool:
        kind = type(self.estimator)
        return kind.__module__.startswith("sklearn.") and kind.__name__.startswith("LogisticRegression")

    def log_odds_weights(self) -> np.ndarray | None:
        return against_first_class(self.estimator.coef_) if len(self.seen) == self.n_classes else None

    def _ask(self, method: str, X: Any) -> np.ndarray:
        return getattr(self.estimator, method)(self._input(X), **libraries.prediction_options(self.estimator))

    def _input(self, X: Any) -> Any:
        if self.features:
            names, levels = [feature.name for feature in self.features], [feature.levels for feature in self.features]
            return _frame(X, names, levels, libraries.category_dtype(self.estimator))
        if self.category_sizes:
            return _frame(X, [f"x{j}" for j in range(X.shape[1])], list(map(range, self.category_sizes)), "category")
        return X

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Turn whatever the estimator raises into a short error of ours."""
        try:
            yield
        except (HeldoutError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            cause = described(error)
            fix = next((fix for sign, fix in _FIXES.items() if sign in cause), "Check its settings.")
            if self.features and any(sign in cause for sign in ("contains NaN", "convert string", "Cannot cast")):
                fix = _OWN_PREPROCESSING
            raise HeldoutError(f"{self.path} failed: {cause}. {fix}") from None


def _frame(X: np.ndarray, names: list[str], levels: Sequence[Sequence[Any]], dtype: str) -> Any:
    """A DataFrame in which each column that has levels holds those and not their codes."""
    import pandas as pd

    frame = pd.DataFrame(X, columns=names, copy=True)
    for j, own in enumerate(levels):
        if len(own):
            codes = np.where(X[:, j] < len(own), X[:, j], -1).astype(np.intp)
            frame.isetitem(j, pd.Series(pd.Categorical.from_codes(codes, list(own))).astype(dtype))
    return frame
