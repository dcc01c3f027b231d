"""The R study's models as scikit-learn estimators, over the same code that the pipeline runs."""

from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from heldout.models.arrays import best_class, log_probabilities
from heldout.models.naive_bayes import NaiveBayesModel
from heldout.models.svm import LinearSVMModel


class _Estimator(ClassifierMixin, BaseEstimator):
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to numbers X of shape (rows, features) and labels y of shape (rows,)."""
        self._validate_params()
        values, labels = validate_data(self, X, y, **self._checks())
        self.classes_, codes = _encode(labels)
        self.model_ = self._fitted_model(values, codes)
        return self

    def _fitted_model(self, X: np.ndarray, codes: np.ndarray) -> Any:
        raise NotImplementedError

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class with the highest score; a tie goes to the first."""
        values = self._validated(X)
        return self.classes_.take(best_class(self.model_.scores(values)))

    def _validated(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, **self._checks())

    def _checks(self) -> dict[str, Any]:
        return {"dtype": np.float64, "ensure_all_finite": "allow-nan" if get_tags(self).input_tags.allow_nan else True}


def _encode(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each label's position among them."""
    if labels.dtype.kind in "iu" and 0 <= labels.min() <= labels.max() < 1000:
        # Counting is several times quicker than sorting.
        present = np.bincount(labels.astype(np.intp, copy=False)) > 0
        return present.nonzero()[0].astype(labels.dtype), labels if present.all() else (present.cumsum() - 1)[labels]
    check_classification_targets(labels)
    classes = np.unique(labels)
    return classes, classes.searchsorted(labels)


class NaiveBayes(_Estimator):
    """Naive Bayes that skips missing values, and whose answer does not depend on the features' units.

    Parameters
    ----------
    density : {"normal", "kernel"}
        Each class's density of each feature. Kernel densities are those of R's klaR.
    prior : {"empirical", "uniform"}
        The classes' shares of the training rows, or equal shares.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "density": [StrOptions({"normal", "kernel"})],
        "prior": [StrOptions({"empirical", "uniform"})],
    }

    def __init__(self, density: str = "normal", prior: str = "empirical"):
        self.density = density
        self.prior = prior

    def _fitted_model(self, X: np.ndarray, codes: np.ndarray) -> NaiveBayesModel:
        model = NaiveBayesModel(self.density, self.prior)
        model.fit_arrays(X, codes, len(self.classes_), np.zeros(X.shape[1], dtype=bool))
        return model

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """Log probabilities of shape (rows, classes)."""
        values = self._validated(X)
        return log_probabilities(self.model_.scores(values))

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Probabilities of shape (rows, classes)."""
        return np.exp(self.predict_log_proba(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class LinearSVM(_Estimator):
    """The optimum of `SVC(kernel="linear")` in time linear in the rows, certified by its duality gap.

    It minimises |w|^2 / 2 + C sum max(0, 1 - y (w.x + b)), with one machine per class past two.

    Parameters
    ----------
    C : "auto" or float
        The cost of a margin error. "auto" is SVMlight's default, 1 / (mean |x|)^2.

    Attributes
    ----------
    coef_, intercept_ : arrays of shape (machines, features) and (machines,)
    C_ : the cost that was used
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "C": [StrOptions({"auto"}), Interval(Real, 0, None, closed="neither")]
    }

    def __init__(self, C: float | str = "auto"):
        self.C = C

    def _fitted_model(self, X: np.ndarray, codes: np.ndarray) -> LinearSVMModel:
        model = LinearSVMModel(self.C)
        model.fit_arrays(X, codes, len(self.classes_))
        return model

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        super().fit(X, y)
        if len(self.classes_) < 2:
            raise ValueError("LinearSVM needs two classes or more, but y has one class.")
        self.coef_, self.intercept_, self.C_ = self.model_.weights, self.model_.intercepts, self.model_.cost
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Margins of shape (rows,) for two classes, positive for the second, or else (rows, classes)."""
        values = self._validated(X)
        margins = self.model_.scores(values)
        return margins[:, 1] if len(self.classes_) == 2 else margins
