import numpy as np
from scipy.special import softmax

import heldout
from heldout.core.config import Score, parse_entry
from heldout.core.inputs import Inputs
from heldout.core.schema import Feature, Schema
from heldout.core.table import Table
from heldout.models.fitter import Fitter
from heldout.models.naive_bayes import NaiveBayesModel
from heldout.tasks.classification import CLASSIFICATION
from heldout.tasks.regression import REGRESSION

FOLD_MODELS = ["boosting", "forest", "neural_net", "kernel_ridge"]


def fitted(model, X, y, categorical=None):
    """Naive Bayes or the SVM, fitted to arrays."""
    X, y = np.asarray(X, dtype=float), np.asarray(y)
    flags = np.zeros(X.shape[1], dtype=bool) if categorical is None else np.array(categorical)
    model.fit_arrays(X, y, y.max() + 1, *([flags] if isinstance(model, NaiveBayesModel) else []))
    return model


def bayes_probabilities(X, y, new, categorical=None, **settings):
    model = fitted(NaiveBayesModel(**settings), X, y, categorical)
    return softmax(model.scores(np.asarray(new, dtype=float)), axis=1)


def table_of(X, y, levels=(), **fields):
    """A table for regression if y holds floats. `levels` gives the number of levels of the first few columns."""
    sizes = [*levels, *[0] * (X.shape[1] - len(levels))]
    features = tuple(Feature(f"x{j}", j, tuple(map(str, range(size)))) for j, size in enumerate(sizes))
    task, classes = (REGRESSION, ()) if y.dtype.kind == "f" else (CLASSIFICATION, tuple(map(str, range(y.max() + 1))))
    return Table(task, Schema((), X.shape[1], (), features, classes, (), None), X, y, **fields)


def entry_of(model, **keys):
    return parse_entry({"model": model, **keys}, "mine", Score())


def fit(model, table, score=None, **keys):
    return Fitter(table, 0, score or Score()).fit(entry_of(model, **keys))


def predict(model, table, new, score=None, **keys):
    """The `Predictions` for the rows of the array `new`, after a fit on `table`."""
    return fit(model, table, score, **keys).predictions(Inputs(table.schema.features, new))


def study_of(frame, entry, trials=2, section="classifiers", score=None, **options):
    """A study of the one model `mine`, without the measures that only take time here."""
    options = {section: {"mine": entry}, "independent": True} | options
    score = {"importance": False} | (score or {})
    return heldout.compare(frame, "label", split={"trials": trials}, score=score, **options)


def record_of(study, name="mine"):
    return study._study.runs[name].record
