"""Classes, as the checks for data leakage see them."""

import numpy as np

from heldout.data.leaks.label_view import LeakChecks
from heldout.data.leaks.probe import TREES


class ClassificationLeakChecks(LeakChecks):
    score_title = "ROC AUC"
    chance = 0.5

    def labels(self, target: np.ndarray) -> np.ndarray:
        return target

    def classes(self, target: np.ndarray) -> np.ndarray:
        return target

    def distance(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return 1.0 * (first != second)

    def quick_predictions(self, X: np.ndarray, labels: np.ndarray, fold_of_row: np.ndarray) -> list[np.ndarray]:
        """Class probabilities. The linear model is discriminant analysis, which is quick even for many classes."""
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
        from sklearn.ensemble import ExtraTreesClassifier

        predictions = []
        # The trace of shrinkage only keeps the covariance invertible.
        for model in LinearDiscriminantAnalysis("lsqr", shrinkage=1e-4), ExtraTreesClassifier(TREES, random_state=0):
            probabilities = np.zeros((len(labels), labels.max() + 1))
            for fold in np.unique(fold_of_row):
                test = fold_of_row == fold
                # The covariance of a class takes two rows.
                train = ~test & (np.bincount(labels, ~test)[labels] > 1)
                if len(np.unique(labels[train])) > 1:
                    model.fit(X[train], labels[train])
                    probabilities[np.ix_(test, model.classes_)] = model.predict_proba(X[test])
            predictions.append(probabilities)
        return predictions

    def row_scores(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """ROC AUC of each class against the rest, averaged, with the influences of DeLong et al. (1988).

        A row's placement is the share of the other side's rows that it is ranked correctly against. Its influence is
        (placement - AUC) / (its own side's share of the rows).
        """
        by_class = []
        for label in np.unique(labels):
            inside, score = labels == label, predictions[:, label]
            placement = np.empty(len(labels))
            placement[inside] = _share_below(score[inside], score[~inside])
            placement[~inside] = 1 - _share_below(score[~inside], score[inside])
            auc = placement[inside].mean()
            by_class.append(auc + (placement - auc) / np.where(inside, inside.mean(), 1 - inside.mean()))
        return np.mean(by_class, axis=0)


def _share_below(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each score, the share of `others` that are lower. Ties count half."""
    others = np.sort(others)
    return (others.searchsorted(scores, "left") + others.searchsorted(scores, "right")) / (2 * len(others))
