"""The fitted models in exports of formats 1 and 2, which releases 0.1.0 and 0.2.0 wrote.

These classes can only predict. skops fills in their attributes from the file, so none has a constructor, and no
attribute may be renamed. An attribute with a default is one that format 1 lacks.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import logsumexp

from heldout.core.errors import HeldoutError
from heldout.core.inputs import Inputs
from heldout.core.predictions import Predictions
from heldout.core.schema import Feature
from heldout.core.stored import STORED_CLASSES, stored_as
from heldout.project.migrations import old_learner_models

# Format 1 named heldout's classes by their modules. These are the names that format 2 gave them.
_FORMAT_1_CLASSES = {
    "heldout.base.table.Feature": "feature",
    "heldout.base.table.Schema": "schema",
    "heldout.models.bridge.ScikitModel": "scikit_model",
    "heldout.models.densities.Frequencies": "level_frequencies",
    "heldout.models.densities.Normal": "normal_density",
    "heldout.models.kernel.Kernel": "kernel_density",
    "heldout.models.kernel.KernelTable": "kernel_table",
    "heldout.models.linear_svm.LinearSVMModel": "linear_svm",
    "heldout.models.naive_bayes.NaiveBayesModel": "naive_bayes",
    "heldout.models.preprocessing.Preprocessor": "preprocessor",
    "heldout.predictor.Predictor": "predictor",
    "heldout.trials.fitting.Fitted": "fitted",
}


def stored_name(written: str, version: int) -> str | None:
    """Today's stored name for a class in an export of format 1 or 2, or None if the class is not heldout's."""
    if version == 1:
        name = _FORMAT_1_CLASSES.get(written)
    else:
        name = written.removeprefix("stored.") if written.startswith("stored.") else None
    return f"old_{name}" if f"old_{name}" in STORED_CLASSES else name


@stored_as("old_fitted")
class OldFitted:
    """A model and its preprocessing. Every model's `scores` are log probabilities up to a constant, or margins."""

    preprocessor: "OldPreprocessor | None"
    model: Any

    @property
    def gives_probabilities(self) -> bool:
        if isinstance(self.model, OldEstimator):
            return self.model.gives_probabilities
        return not isinstance(self.model, STORED_CLASSES["linear_svm"])

    def scores(self, X: np.ndarray) -> np.ndarray:
        return self.model.scores(self._transform(X))

    def predictions(self, inputs: Inputs) -> Predictions:
        X = self._transform(inputs.values)
        scores = self.model.scores(X)
        is_estimator = isinstance(self.model, OldEstimator)
        predicted = self.model.predict(X) if is_estimator else scores.argmax(axis=1)
        if self.gives_probabilities:
            # The log odds of each class against all the others.
            others = [logsumexp(np.delete(scores, label, axis=1), axis=1) for label in range(scores.shape[1])]
            scores = scores - np.column_stack(others)
        events = (scores[:, 1:] if scores.shape[1] == 2 else scores).clip(-1e30, 1e30).round(12).astype(np.float32)
        return Predictions(predicted, events, self.gives_probabilities, not is_estimator or self.model.gives_scores)

    def _transform(self, X: np.ndarray) -> Any:
        return X if self.preprocessor is None else self.preprocessor.transform(X)


@stored_as("old_preprocessor")
class OldPreprocessor:
    """Imputes, scales and expands the numbers, and then codes the categories. None stands for a step not taken."""

    categorical: np.ndarray
    medians: np.ndarray | None
    origin: np.ndarray | None
    factor: np.ndarray | None
    middle_knots: np.ndarray | None
    seen_levels: list[np.ndarray] | None  # by category: the levels that have an indicator column
    pooled: list[bool] | None = None  # by category: whether one more indicator stands for all other levels
    sparse: bool = False
    renumbered: list[np.ndarray] | None = None  # by category, without indicators: the levels that keep a code

    def transform(self, X: np.ndarray) -> Any:
        from scipy.sparse import csr_matrix, hstack

        numbers, categories = X[:, ~self.categorical], list(X[:, self.categorical].T)
        if self.medians is not None:
            numbers = np.where(np.isnan(numbers), self.medians, numbers)
        if self.factor is not None:
            numbers = (numbers - self.origin) * self.factor
        if self.middle_knots is not None:
            numbers = _quadratic_splines(numbers, self.middle_knots)
        if self.seen_levels is None:
            if self.renumbered is not None:
                categories = list(map(old_learner_models.level_positions, categories, self.renumbered))
            return np.column_stack([numbers, *categories])

        blocks = [csr_matrix(numbers)]
        for j, (codes, levels) in enumerate(zip(categories, self.seen_levels, strict=True)):
            width = len(levels) + bool(self.pooled and self.pooled[j])
            positions = old_learner_models.level_positions(codes, levels)
            rows = np.flatnonzero(positions < width)
            blocks.append(csr_matrix((np.ones(len(rows)), (rows, positions[rows])), shape=(len(X), width)))
        matrix = hstack(blocks, format="csr")
        return matrix if self.sparse else matrix.toarray()


def _quadratic_splines(numbers: np.ndarray, middle_knots: np.ndarray) -> np.ndarray:
    """For each column, the four B-splines of degree 2 on the knots 0, `middle_knots` and 1."""
    x, left, right = numbers.clip(0, 1), middle_knots, 1 - middle_knots
    is_left = x < left
    falling = np.where(is_left, (1 - x / left) ** 2 / 2, (1 - x) ** 2 / right)
    rising = np.where(is_left, x**2 / left, ((x - left) / right) ** 2 / 2)
    hump = 1 - falling - rising
    basis = [falling * is_left, np.where(is_left, hump, falling), np.where(is_left, rising, hump), rising * ~is_left]
    return np.stack(basis, axis=2).reshape(len(numbers), -1)


@stored_as("old_scikit_model")
class OldEstimator:
    """A scikit-learn classifier that was fitted on the classes in `seen`, numbered from 0."""

    estimator: Any
    n_classes: int
    seen: np.ndarray
    gives_probabilities: bool
    gives_scores: bool = True
    features: Sequence[Feature] = ()  # where it took the table's own columns, as a DataFrame
    category_sizes: Sequence[int] = ()  # where it took level codes as categories: by column, and 0 for a number

    def predict(self, X: Any) -> np.ndarray:
        if len(self.seen) == 1:
            return self.seen.repeat(X.shape[0])
        return self.seen[np.ravel(self._call("predict", X)).astype(np.intp)]

    def scores(self, X: Any) -> np.ndarray:
        scores = np.full((X.shape[0], self.n_classes), -np.inf)
        if len(self.seen) == 1:
            scores[:, self.seen] = 0
        elif self.gives_probabilities:
            with np.errstate(divide="ignore"):
                scores[:, self.seen] = np.log(self._call("predict_proba", X), dtype=float)
        elif hasattr(self.estimator, "decision_function"):
            margins = self._call("decision_function", X)
            scores[:, self.seen] = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
        else:
            scores[:, self.seen] = np.where(self.predict(X)[:, None] == self.seen, 1, -1)
        return scores

    def _call(self, method: str, X: Any) -> np.ndarray:
        if self.features:
            names, levels = zip(*((feature.name, feature.levels) for feature in self.features), strict=True)
            X = _frame(X, names, levels, _category_dtype(self.estimator))
        elif self.category_sizes:
            X = _frame(X, [f"x{j}" for j in range(X.shape[1])], list(map(range, self.category_sizes)), "category")
        try:
            return getattr(self.estimator, method)(X)
        except ValueError as error:
            raise HeldoutError(f"{type(self.estimator).__name__} cannot predict for these rows: {error}") from None


def _frame(X: np.ndarray, names: Sequence[str], levels: Sequence[Sequence[Any]], dtype: str) -> Any:
    """A DataFrame in which each category holds its levels in place of their codes."""
    import pandas as pd

    frame = pd.DataFrame(X, columns=list(names), copy=True)
    for j, column_levels in enumerate(levels):
        if len(column_levels):
            codes = np.where(X[:, j] < len(column_levels), X[:, j], -1).astype(np.intp)
            frame.isetitem(j, pd.Series(pd.Categorical.from_codes(codes, list(column_levels))).astype(dtype))
    return frame


def _category_dtype(estimator: Any) -> str:
    """The dtype in which the estimator got its categories: that by which a ColumnTransformer in it picks columns."""
    parts = [estimator, *estimator.get_params(deep=True).values()]
    selectors = [columns for part in parts for *_, columns in getattr(part, "transformers", [])]
    named = str([getattr(selector, key, None) for selector in selectors for key in ("dtype_include", "dtype_exclude")])
    if "categor" in named.lower():
        return "category"
    return "object" if "object" in named or "'O'" in named else "string" if "str" in named else "category"
