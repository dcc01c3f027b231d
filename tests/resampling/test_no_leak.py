import dataclasses
import pickle

import numpy as np
import pytest

from heldout.models.fitting import Fitter
from heldout.resampling.splitters import Partition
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
    "histograms": {"model": "sklearn.ensemble.HistGradientBoostingClassifier", "max_iter": 3},
    "stack": {"model": "stack"},
}


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_changing_the_test_rows_changes_no_fitted_model(name, monkeypatch):
    frame = make_frame(200, features=3, gaps=0.1).assign(kind=list("bdf") * 66 + ["b", "d"])
    changed = frame.copy()
    changed.loc[:39, ["x1", "x2", "kind", "label"]] = [1e6, np.nan, "f", 1]
    models, fit = [], Fitter.fit_and_share

    def recording(*arguments):
        models.append(fit(*arguments))
        return models[-1]

    monkeypatch.setattr(Fitter, "fit_and_share", recording)
    first, second = (
        job_of(CLASSIFIERS[name], dataclasses.replace(read(content)[0], groups=None)).run(
            0, Partition(200, np.arange(40))
        )
        for content in (frame, changed)
    )
    assert pickle.dumps(models[0]) == pickle.dumps(models[1])
    assert (first.learned, first.inner_scores) == (second.learned, second.inner_scores)
    assert not np.array_equal(first.predictions.scores, second.predictions.scores)
