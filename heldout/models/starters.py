"""The classifiers that `init` and `compare` start with."""

from typing import Any

from heldout.table.typed import Table

# A forest's time and memory grow with the rows much faster than boosting's.
_FOREST_ROWS = 20_000


def starter_classifiers(table: Table) -> dict[str, dict[str, Any]]:
    """Entries as in params.yaml, chosen by the table's shape."""
    entries: dict[str, dict[str, Any]] = {
        "gaussian_nb": {"model": "naive_bayes", "density": "normal", "prior": "empirical"},
        "tuned_nb": {"model": "naive_bayes", "tune": {"density": ["normal", "kernel"]}},
        "linear_svm": {"model": "linear_svm", "preprocess": ["impute", "scale", "onehot"], "C": 1},
        "spline_logistic": {
            "model": "sklearn.linear_model.LogisticRegression",
            "preprocess": ["impute", "splines", "onehot"],
            "C": 3,
            "solver": "newton-cg",
        },
    }
    if len(table.labels) <= _FOREST_ROWS:
        return entries | {"random_forest": {"model": "sklearn.ensemble.RandomForestClassifier", "n_estimators": 100}}
    boosting = {"model": "sklearn.ensemble.HistGradientBoostingClassifier", "early_stopping": False}
    return entries | {"gradient_boosting": boosting | {"l2_regularization": 1.0}}
