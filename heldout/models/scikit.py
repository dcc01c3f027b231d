"""Any scikit-learn classifier, named by its import path, as a Model."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from heldout.base.errors import HeldoutError, suggest
from heldout.base.stored import stored_as
from heldout.models.base import Learned, Model, linear_weights

# What to do about the commonest of scikit-learn's complaints, by a part of its message.
_FIXES = {
    "Got 'None'": "In YAML, None is written null.",
    "Got [": "To try several values, put the setting under `tune`.",
    "Negative values": "Scaling makes values negative; `preprocess: [impute, onehot]` leaves it out.",
    "class_weight": "Classes are numbered from 0 in the order that `prepare` prints, so the positive one of two is 1.",
}


def import_classifier(path: str) -> type:
    """The class at `path`. Nothing is called unless it is a scikit-learn classifier."""
    from sklearn.base import ClassifierMixin

    module_name, _, name = path.rpartition(".")
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        raise HeldoutError(
            f"cannot import {module_name} ({error}). Check the spelling of `model`, or install its package."
        ) from None

    def is_classifier(candidate: object) -> bool:
        return isinstance(candidate, type) and issubclass(candidate, ClassifierMixin)

    if not is_classifier(getattr(module, name, None)):
        others = [key for key, value in vars(module).items() if is_classifier(value)]
        hint = suggest(name, others) if others else "Name one such as sklearn.svm.SVC."
        raise HeldoutError(f"{path} is not a scikit-learn classifier class. {hint}")
    return getattr(module, name)


@stored_as("scikit_model")
class ScikitModel(Model):
    default_preprocess = ("impute", "scale", "onehot")

    def __init__(self, path: str, settings: dict[str, Any], seed: int):
        from sklearn.utils import get_tags

        self.path = path
        kind = import_classifier(path)
        with self._reporting():
            try:
                self.estimator = kind(**settings)
            except TypeError:
                known = kind._get_param_names()  # type: ignore[attr-defined]
                for key in [key for key in settings if key not in known]:
                    raise HeldoutError(f"{key} is not a setting of {path}. {suggest(key, known)}") from None
                raise
            if self.estimator.get_params().get("random_state", 0) is None:
                self.estimator.set_params(random_state=seed)
            self.takes_missing = get_tags(self.estimator).input_tags.allow_nan

    def fit(self, X: np.ndarray, y: np.ndarray, n_classes: int, categorical: np.ndarray) -> None:
        self.n_classes = n_classes
        self.seen, codes = np.unique(y, return_inverse=True)
        self.gives_probabilities = hasattr(self.estimator, "predict_proba")
        if len(self.seen) > 1:
            with self._reporting():
                self.estimator.fit(X, codes)

    def predict(self, X: np.ndarray) -> np.ndarray:
        if len(self.seen) == 1:
            return self.seen.repeat(len(X))
        with self._reporting():
            return self.seen[np.ravel(self.estimator.predict(X))]

    def scores(self, X: np.ndarray) -> np.ndarray:
        scores = np.full((len(X), self.n_classes), -np.inf)
        with self._reporting(), np.errstate(divide="ignore"):
            if len(self.seen) == 1:
                scores[:, self.seen] = 0
            elif self.gives_probabilities:
                scores[:, self.seen] = np.log(self.estimator.predict_proba(X), dtype=float)
            elif hasattr(self.estimator, "decision_function"):
                margins = self.estimator.decision_function(X)
                scores[:, self.seen] = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
            else:
                scores[:, self.seen] = np.where(self.predict(X)[:, None] == self.seen, 1, -1)
        if not np.isfinite(scores.max(axis=1)).all():
            raise HeldoutError(f"{self.path} gave scores that are not numbers. Check its settings.")
        return scores

    def scores_and_decisions(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.scores(X), self.predict(X)

    def learned(self, features: list[str], classes: list[str]) -> Learned:
        if hasattr(self.estimator, "feature_importances_"):
            return {"importance": dict(zip(features, self.estimator.feature_importances_, strict=True))}
        weights = getattr(self.estimator, "coef_", None)
        functions = 1 if len(self.seen) == 2 else len(self.seen)
        # A multi-class SVC has a function per pair of classes, not per class.
        if weights is None or (functions > 1 and hasattr(self.estimator, "support_")):
            return {}
        intercepts = np.broadcast_to(getattr(self.estimator, "intercept_", 0.0), functions)
        names = [classes[label] for label in self.seen]
        return linear_weights(np.reshape(weights, (functions, -1)), intercepts, features, names)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Turn whatever the estimator raises into a short error of ours."""
        try:
            yield
        except (HeldoutError, MemoryError):
            raise
        except Exception as error:
            cause = " ".join(str(error).split())[:500].rstrip(".") or type(error).__name__
            fix = next((fix for sign, fix in _FIXES.items() if sign in cause), "Change its settings in params.yaml.")
            raise HeldoutError(f"{self.path} failed: {cause}. {fix}") from None
