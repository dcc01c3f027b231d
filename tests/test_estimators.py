import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import estimator_checks_generator

from heldout.estimators import LinearSVM, NaiveBayes
from tests.studies import make_table

ESTIMATORS = NaiveBayes(), NaiveBayes(density="kernel", prior="uniform"), LinearSVM(), LinearSVM(C=1)


@pytest.mark.parametrize(
    ("estimator", "check"), [pair for own in ESTIMATORS for pair in estimator_checks_generator(own)]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("labels", [[3, 7], ["no", "yes"], [-1, 1], [False, True]])
def test_labels_come_back_as_given(labels):
    X, y = make_table(5000)
    y = np.array(labels)[y]
    assert_allclose(NaiveBayes().fit(X, y).predict_proba(X), GaussianNB().fit(X, y).predict_proba(X), atol=0.01)
    ours = LinearSVM().fit(X[:300], y[:300])
    oracle = SVC(kernel="linear", C=ours.C_, tol=1e-8).fit(X[:300], y[:300])
    assert_allclose(ours.coef_, oracle.coef_, atol=1e-6)
    assert (ours.predict(X) == oracle.predict(X)).mean() > 0.999


def test_a_wrong_setting_is_named():
    with pytest.raises(ValueError, match="'density' parameter"):
        NaiveBayes(density="gauss").fit(*make_table(20))
