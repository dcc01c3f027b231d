"""A numeric label, as the checks for data leakage see it: by its ranks, so that neither units nor outliers count."""

import numpy as np

from heldout.data.leaks.features import ranked
from heldout.data.leaks.label_view import LeakChecks
from heldout.data.leaks.probe import TREES


class RegressionLeakChecks(LeakChecks):
    score_title = "R2 of the label's ranks"
    chance = 0.0

    def labels(self, target: np.ndarray) -> np.ndarray:
        return ranked(target[:, None])[:, 0]

    def classes(self, target: np.ndarray) -> np.ndarray:
        return np.zeros(len(target), dtype=np.intp)

    def distance(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.abs(first - second)

    def quick_predictions(self, X: np.ndarray, labels: np.ndarray, fold_of_row: np.ndarray) -> list[np.ndarray]:
        from sklearn.ensemble import ExtraTreesRegressor
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import PredefinedSplit, cross_val_predict

        # A third of the columns at each node is Breiman's default for regression.
        models = Ridge(), ExtraTreesRegressor(TREES, max_features=1 / 3, min_samples_leaf=2, random_state=0)
        return [cross_val_predict(model, X, labels, cv=PredefinedSplit(fold_of_row)).clip(0, 1) for model in models]

    def row_scores(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return 1 - (labels - predictions) ** 2 / labels.var()
