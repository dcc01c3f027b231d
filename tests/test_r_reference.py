"""Row-by-row agreement with R, caret, klaR and SVMlight; see r_reference/README.md."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from heldout.core.config import Score
from heldout.core.partition import Partition
from heldout.models.fitter import Fitter
from heldout.models.naive_bayes import NaiveBayesModel
from heldout.models.svm import LinearSVMModel
from heldout.tasks.classification.scoring import caret
from heldout.tasks.classification.scoring.metrics import confusion_matrix
from tests.models.helpers import bayes_probabilities, entry_of, fitted, predict, table_of

R = {path.stem: pd.read_csv(path) for path in (Path(__file__).parent / "r_reference").glob("*.csv")}
X, Y = R["table"].drop(columns="label").to_numpy(float), R["table"].label.to_numpy()
MARKED = np.where((X == 0) & np.isin(np.arange(8), [2, 3, 5, 7]), np.nan, X)
every_trial = pytest.mark.parametrize("trial", range(5))


def of_trial(trial):
    folds, scores = (R[name][R[name].trial == trial] for name in ("folds", "scores"))
    return folds.row.to_numpy(), scores.row.to_numpy(), scores, R["trials"].iloc[trial]


@every_trial
@pytest.mark.parametrize(("column", "values"), [("gaussian", X), ("gaussian_na", MARKED)])
def test_the_studys_own_naive_bayes(trial, column, values):
    train, test, scores, summary = of_trial(trial)
    model = fitted(NaiveBayesModel(prior="uniform", keep_missing_log_sd=True), values[train], Y[train])
    assert_allclose(np.diff(model.scores(values[test]))[:, 0], scores[column], rtol=0, atol=1e-9)
    assert (model.scores(values[test]).argmax(axis=1) == Y[test]).mean() == pytest.approx(
        summary[f"acc_{column}"], abs=1e-9
    )
    assert (model.scores(values[train]).argmax(axis=1) == Y[train]).mean() == pytest.approx(
        summary[f"train_acc_{column}"], abs=1e-9
    )


@every_trial
@pytest.mark.parametrize("density", ["normal", "kernel"])
def test_klar_probabilities(trial, density):
    train, test, scores, _ = of_trial(trial)
    comparable = (scores.kernel_comparable == 1).to_numpy() | (density == "normal")
    ours = bayes_probabilities(X[train], Y[train], X[test], density=density)[:, 1]
    assert comparable.mean() > 0.8
    assert_allclose(ours[comparable], scores[f"klar_{density}"][comparable], rtol=0, atol=1e-9)


def test_bandwidths():
    train, *_ = of_trial(0)
    kernels = dict(fitted(NaiveBayesModel("kernel"), X[train], Y[train]).tables)
    ours = [kernels[feature].tables[label].bandwidth for label, feature, _ in R["bandwidths"].itertuples(index=False)]
    assert_allclose(ours, R["bandwidths"].bw, rtol=1e-9)


@every_trial
def test_svmlight(trial):
    train, test, scores, summary = of_trial(trial)
    model = fitted(LinearSVMModel(), X[train], Y[train])
    assert model.cost == pytest.approx(summary.svm_c, rel=1e-9)
    assert_allclose(model.scores(X[test])[:, 1], scores.svmlight, rtol=0, atol=0.01)


@every_trial
def test_carets_tuning_and_confusion_matrix(trial):
    train, test, _, summary = of_trial(trial)
    table, folds = table_of(X[train], Y[train]), R["folds"].fold[R["folds"].trial == trial].to_numpy()
    entry = entry_of("naive_bayes", tune={"density": ["normal", "kernel"]}, tune_metric="accuracy")
    partitions = [Partition(len(folds), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]
    chosen, candidates = Fitter(table, 0, Score()).tune(entry, partitions)
    inner = [score for _, score in candidates]
    assert_allclose(inner, [summary.cv_acc_normal, summary.cv_acc_kernel], rtol=0, atol=1e-9)
    assert chosen == {"density": "kernel" if summary.usekernel else "normal"}

    matrix, theirs = (
        confusion_matrix(Y[test], predict("naive_bayes", table, X[test], **chosen)),
        R["confusion"].iloc[trial],
    )
    assert matrix.tolist() == [[theirs[f"pred{called}_ref{true}"] for called in (0, 1)] for true in (0, 1)]
    overall = ["Accuracy", "AccuracyLower", "AccuracyUpper", "AccuracyNull", "AccuracyPValue", "Kappa", "McnemarPValue"]
    assert_allclose(list(caret.overall_statistics(matrix).values()), theirs[overall], rtol=1e-9)
    by_class = ["Sensitivity", "Specificity", "PosPredValue", "NegPredValue", "F1", "Prevalence", "DetectionRate"]
    by_class += ["DetectionPrevalence", "BalancedAccuracy"]
    assert_allclose([values[0] for values in caret.class_statistics(matrix).values()], theirs[by_class], rtol=1e-9)
