import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from heldout import HeldoutError
from heldout.core.config import Score
from heldout.core.partition import Partition
from heldout.models.fitter import Fitter
from tests.models.helpers import entry_of, study_of, table_of
from tests.studies import make_table


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    ("metric", "scoring"),
    [
        *[(name, name) for name in ("accuracy", "balanced_accuracy", "roc_auc", "r2")],
        ("brier", "neg_brier_score"),
        ("rmse", "neg_root_mean_squared_error"),
    ],
)
def test_tuning_agrees_with_grid_search(metric, scoring, is_weighted):
    X, y = make_table(200)
    model, key = (Ridge(), "alpha") if metric in ("rmse", "r2") else (LogisticRegression(), "C")
    y = y + X[:, 0] / 50 if key == "alpha" else y
    weights = np.random.default_rng(0).gamma(2, 0.5, 200) if is_weighted else None
    folds, grid = np.arange(200) % 4, [1e-3, 0.03, 10]

    entry = entry_of(f"sklearn.linear_model.{type(model).__name__}", tune={key: grid}, tune_metric=metric)
    partitions = [Partition(200, np.flatnonzero(folds == fold)) for fold in range(4)]
    chosen, candidates = Fitter(table_of(X, y, weights=weights), 0, Score()).tune(entry, partitions)

    with sklearn.config_context(enable_metadata_routing=True):
        steps = StandardScaler().set_fit_request(sample_weight=False), model.set_fit_request(sample_weight=True)
        name, scorer = (
            f"{type(model).__name__.lower()}__{key}",
            get_scorer(scoring).set_score_request(sample_weight=True),
        )
        oracle = GridSearchCV(make_pipeline(*steps), {name: grid}, scoring=scorer, cv=PredefinedSplit(folds))
        oracle.fit(X, y, **({"sample_weight": weights} if is_weighted else {}))
    expected = oracle.cv_results_["mean_test_score"] * (-1 if scoring.startswith("neg") else 1)
    assert_allclose([score for _, score in candidates], expected, atol=1e-6)
    assert chosen == {key: grid[oracle.best_index_]}


def test_the_best_candidate_is_refitted_on_all_rows(clinic):
    tuned = study_of(clinic, {"model": "logistic", "tune": {"C": [1e-6, 1]}, "tune_metric": "brier", "folds": 3})
    assert tuned.predictions.equals(study_of(clinic, {"model": "logistic", "C": 1}).predictions)


def test_a_metric_that_the_model_cannot_give_is_told_its_fix(clinic):
    with pytest.raises(HeldoutError, match="undefined on every inner fold"):
        study_of(clinic, {"model": "linear_svm", "tune": {"C": [1e-3, 1e-2]}, "tune_metric": "brier", "folds": 2})
