import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from heldout.core.errors import HeldoutError
from heldout.models.fitting import fit_classifier
from heldout.models.scikit import ScikitModel
from tests.helpers import fitted, job_of, partitions_of, table_of
from tests.studies import make_table


@pytest.mark.parametrize("path", ["subprocess.Popen", "os.system", "sklearn.svm.SVR", "sklearn.svm.Nothing"])
def test_what_is_no_classifier_is_refused_before_it_is_called(path, tmp_path):
    command = f"touch {tmp_path / 'called'}"
    with pytest.raises(HeldoutError, match="not a scikit-learn classifier class"):
        ScikitModel(path, {"command": command} if path == "os.system" else {"args": command, "shell": True}, 0)
    assert not list(tmp_path.iterdir())


def test_errors_name_the_fix():
    with pytest.raises(HeldoutError, match="cannot import nowhere"):
        ScikitModel("nowhere.Model", {}, 0)
    with pytest.raises(HeldoutError, match="Did you mean 'max_depth'"):
        ScikitModel("sklearn.tree.DecisionTreeClassifier", {"max_dept": 2}, 0)
    with pytest.raises(HeldoutError, match=r"SVC failed: .*'C' parameter"):
        fitted(ScikitModel("sklearn.svm.SVC", {"C": -1}, 0), *make_table(20))


@pytest.mark.parametrize(("depth", "fix"), [("None", "written null"), ([2, 3], "under `tune`")])
def test_slips_in_yaml_get_their_own_fix(depth, fix):
    with pytest.raises(HeldoutError, match=fix):
        fitted(ScikitModel("sklearn.tree.DecisionTreeClassifier", {"max_depth": depth}, 0), *make_table(20))


def test_random_state_comes_from_the_seed_unless_it_is_set():
    path = "sklearn.ensemble.RandomForestClassifier"
    assert ScikitModel(path, {}, 7).estimator.random_state == 7
    assert ScikitModel(path, {"random_state": 0}, 7).estimator.random_state == 0


def test_margins_are_not_probabilities():
    X, y = make_table(50)
    assert not fitted(ScikitModel("sklearn.svm.SVC", {}, 0), X, y).gives_probabilities
    assert fitted(ScikitModel("sklearn.naive_bayes.GaussianNB", {}, 0), X, y).gives_probabilities


def test_a_class_absent_from_training_is_never_predicted():
    X, y = make_table(60)
    model = fitted(ScikitModel("sklearn.naive_bayes.GaussianNB", {}, 0), X, 2 * y)
    assert set(model.predict(X)) == {0, 2}
    assert np.isneginf(model.scores(X)[:, 1]).all()


@pytest.mark.parametrize(
    ("metric", "scoring"),
    [("accuracy",) * 2, ("balanced_accuracy",) * 2, ("roc_auc",) * 2, ("brier", "neg_brier_score")],
)
def test_tuning_agrees_with_grid_search(metric, scoring):
    X, y = make_table(200)
    folds, grid = np.arange(200) % 4, [1e-3, 0.03, 10]
    entry = {"model": "sklearn.linear_model.LogisticRegression", "tune": {"C": grid}, "tune_metric": metric}
    job = job_of(entry, table_of(X, y))
    ours = fit_classifier(job.classifier, job.rows, np.random.default_rng(0), partitions_of(folds))
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    oracle = GridSearchCV(pipeline, {"logisticregression__C": grid}, scoring=scoring, cv=PredefinedSplit(folds))
    oracle.fit(X, y)
    assert_allclose([score for _, score in ours.candidates], abs(oracle.cv_results_["mean_test_score"]), atol=1e-6)
    assert ours.chosen == {"C": grid[oracle.best_index_]}
    assert_allclose(ours.predictions(X).probabilities[:, 0], oracle.predict_proba(X)[:, 1], atol=1e-6)
