import dataclasses
import pickle

import numpy as np
import pytest

from heldout.models.fitting import fit_classifier
from tests.helpers import job_of, read
from tests.studies import default_params, make_frame

CLASSIFIERS = default_params()["classifiers"] | {
    "scaled_svm": {"model": "linear_svm", "preprocess": ["scale"], "tune": {"C": [0.1, 1]}, "folds": 3},
    "neighbours": {
        "model": "sklearn.neighbors.KNeighborsClassifier",
        "algorithm": "brute",
        "tune": {"n_neighbors": [1, 9]},
        "folds": 3,
    },
    "boosting": {"model": "sklearn.ensemble.HistGradientBoostingClassifier", "max_iter": 3},
}


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_changing_the_test_rows_changes_no_fitted_model(name, monkeypatch):
    frame = make_frame(200, features=3, gaps=0.1).assign(kind=list("bdf") * 66 + ["b", "d"])
    changed = frame.copy()
    changed.loc[:39, ["x1", "x2", "kind", "label"]] = [1e6, np.nan, "z", 1]
    models = []

    def recording(*arguments):
        models.append(fit_classifier(*arguments))
        return models[-1]

    monkeypatch.setattr(job_module, "fit_classifier", recording)
    outcomes = [
        job_of(CLASSIFIERS[name], dataclasses.replace(read(content)[0], groups=None)).run(0, np.arange(40))
        for content in (frame, changed)
    ]
    (columns, record), (changed_columns, changed_record) = outcomes
    assert pickle.dumps(models[0]) == pickle.dumps(models[1])
    assert record == changed_record
    assert not np.array_equal(columns["score_0"], changed_columns["score_0"])
