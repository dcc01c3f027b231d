import numpy as np
import pytest
from scipy.optimize import nnls

import heldout
from heldout import HeldoutError
from heldout.core.config import Score
from heldout.models.catalog import import_paths
from heldout.models.fitter import Fitter
from heldout.models.folds import inner_folds
from tests.models.helpers import entry_of, record_of, study_of, table_of

NEIGHBOURS = "sklearn.neighbors.KNeighborsClassifier"


def test_the_stack_weighs_its_members_by_merit(clinic):
    members = ["logistic", {"model": "sklearn.dummy.DummyClassifier", "strategy": "stratified"}, "linear_svm"]
    weights = record_of(study_of(clinic, {"model": "stack", "of": members})).learned["weight in the blend"]
    assert list(weights) == ["logistic", "DummyClassifier", "linear_svm"]
    assert sum(weights.values()) == pytest.approx(1, abs=1e-4)
    assert weights["DummyClassifier"] < 0.1


def test_a_stack_of_regressors_agrees_with_non_negative_least_squares():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 4))
    table = table_of(X, X.sum(axis=1) + X[:, 0] * X[:, 1] + rng.normal(size=3000))
    fitter, paths = Fitter(table, 0, Score()), ["linear", "sklearn.neighbors.KNeighborsRegressor"]
    inner = np.column_stack([fitter.inner_predictions(entry_of(path)).predicted for path in paths])
    y = table.target[np.concatenate([fold.test for fold in inner_folds(table, 0)])]
    best = nnls(inner, y)[1] ** 2
    ours = ((fitter.inner_predictions(entry_of("stack", of=paths)).predicted - y) ** 2).sum()
    assert ours == pytest.approx(best, rel=2e-3)
    assert best < 0.97 * ((inner - y[:, None]) ** 2).sum(axis=0).min()


def test_members_of_the_study_give_the_stack_that_it_would_be_alone(clinic):
    entries = {"trees": {"model": "boosting", "trees": 10}, "neighbours": {"model": NEIGHBOURS}}
    stack = {"model": "stack", "of": list(entries)}
    shared = heldout.compare(clinic, "label", classifiers={"stack": stack} | entries, split={"trials": 2})
    alone = study_of(clinic, stack | {"of": [*entries.values()]})
    probabilities = shared.predictions.query("classifier == 'stack'").probability
    assert probabilities.tolist() == alone.predictions.probability.tolist()


def test_a_stack_without_of_takes_the_studys_own_settings(clinic):
    entries = {"boosting": {"model": "boosting", "trees": 2}, "stack": {"model": "stack"}}
    study = heldout.compare(clinic, "label", classifiers=entries, split={"trials": 1}, score={"importance": False})
    stack = study.predictor("stack").fitted.model
    boosters = [member.model for member, _ in stack.members if member.model.name == "boosting"]
    assert [booster.trees for booster in boosters] == [2]


def test_an_inline_member_is_tuned_on_the_studys_metric(clinic):
    member = {"model": NEIGHBOURS, "tune": {"n_neighbors": [1, 30]}, "folds": 2}
    study = study_of(clinic, {"model": "stack", "of": [member]}, score={"metric": "log_loss"})
    [(fitted, _)] = study.predictor().fitted.model.members
    (_, with_one), (_, with_thirty) = fitted.candidates
    assert with_one > 1 > with_thirty


def test_nested_and_tuned_models_are_among_the_import_paths():
    nested = {"model": "a.Outer", "inner": [{"model": "b.Inner"}], "tune": {"other": [{"model": "c.Tuned"}, None]}}
    stack = entry_of("stack", of=["forest", "d.Plain", nested])
    assert import_paths(stack) == ["d.Plain", "a.Outer", "b.Inner", "c.Tuned"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"of": []}, "a list of up to 50"),
        ({"of": ["forrest"]}, "of.forrest.model is 'forrest'"),
        ({"of": ["linear"]}, "of.linear.model is 'linear', but must be logistic"),
        ({"of": [{"model": "forest", "tree": 3}]}, "Did you mean 'trees'"),
        ({"of": [{"model": "forest", "without": ["age"]}]}, "gets the columns that its stack gets"),
        ({"of": [{"model": "forest", "only": ["age"]}]}, "Give the stack its `only`"),
        ({"of": [{"column": "age"}]}, "a stack fits its members"),
        ({"preprocess": ["scale"]}, "Give it to the members"),
    ],
)
def test_a_wrong_stack_is_told_its_fix(settings, message, clinic):
    with pytest.raises(HeldoutError, match=message):
        study_of(clinic, {"model": "stack", **settings})
