from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import heldout
from heldout.core.config import parse_params
from heldout.core.partition import Partition
from heldout.running.parallel import run_study
from heldout.tasks import TASKS
from tests.helpers import read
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
def test_changing_some_test_rows_changes_nothing_that_the_others_are_predicted_with(name):
    words = ["red green", "green blue", "blue pink", "pink red"]
    frame = make_frame(200, features=3, gaps=0.1).assign(kind=list("bdf") * 66 + ["b", "d"], note=words * 50)
    changed = frame.copy()
    changed.loc[:19, ["x1", "x2", "kind", "note", "label"]] = [1e6, np.nan, "f", "red red grey", 1]
    dataset = {"source": "t.csv", "label": "label"}
    raw = {"dataset": "t", "datasets": {"t": dataset}, "classifiers": {name: CLASSIFIERS[name]}}
    params, splits = parse_params(raw, TASKS.values()), [Partition(200, np.arange(40))]
    tables = (read(content, text=["note"], positive=1, independent=True)[0] for content in (frame, changed))
    first, second = (run_study(replace(table, groups=None), params, splits)[name] for table in tables)
    [before], [after] = first.trials, second.trials
    assert np.array_equal(before.scores[20:], after.scores[20:])
    assert not np.array_equal(before.scores[:20], after.scores[:20])
    assert (first.record.learned, first.record.inner_scores) == (second.record.learned, second.record.inner_scores)


STUDIED = {name: CLASSIFIERS[name] for name in ("tuned_nb", "scaled_svm")} | {
    "logistic": {"model": "logistic"},
    "boosting": {"model": "boosting", "trees": 5},
    "stack": {"model": "stack", "of": ["logistic", "boosting"]},
}


def spoiled(rows):
    return rows.assign(x1=rows.x1 * 50, x2=np.nan, label=1 - rows.label)


def test_later_rows_change_nothing_that_an_earlier_period_was_predicted_with():
    frame = make_frame(600, features=3, gaps=0.1).assign(day=np.arange(600) // 10)
    changed = pd.concat([frame[:540], spoiled(frame[540:])])
    options = {"classifiers": STUDIED, "time": "day", "split": {"trials": 5}}
    first, second = (heldout.compare(own, "label", positive=1, **options).predictions for own in (frame, changed))
    assert first.row.min() < 400
    assert_frame_equal(first[first.row < 540], second[second.row < 540], check_exact=True)
    assert not first.probability.equals(second.probability)


def test_external_rows_change_no_model_and_no_other_external_rows_prediction():
    frame = make_frame(400, features=3, gaps=0.1).assign(part=np.where(np.arange(400) < 340, "kept", "spoiled"))
    options = {"classifiers": STUDIED, "drop": "part", "split": {"trials": 2}, "score": {"subgroups": "part"}}
    externals = frame[200:], pd.concat([frame[200:340], spoiled(frame[340:])])
    first, second = (heldout.compare(frame[:200], "label", external=own, **options) for own in externals)
    alone = heldout.compare(frame[:200], "label", **options)
    assert_frame_equal(second.predictions, alone.predictions, check_exact=True)
    kept = "column == 'external part' and level == 'kept'"
    assert len(first.subgroups.query(kept)) == len(STUDIED)
    scores = ["accuracy", "roc_auc", "brier", "log_loss"]
    assert_frame_equal(first.subgroups.query(kept)[scores], second.subgroups.query(kept)[scores], check_exact=True)
    assert not first.external.equals(second.external)
