"""Row weights, the user's own folds, and predictions that the table holds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from heldout import HeldoutError
from heldout.core.config import Dataset, OtherColumns
from heldout.data.prepare import prepare
from heldout.tasks import TASKS
from tests.data.helpers import clinics, prepared, with_column
from tests.helpers import as_bytes, names
from tests.studies import make_frame


def test_a_row_without_its_group_is_an_error():
    with pytest.raises(HeldoutError, match=r"line 4 of t\.csv has no value there"):
        with_column(["a", "b", ""], group="extra")


def test_weights_are_no_feature_and_their_unit_changes_nothing():
    frame = make_frame(2000, features=2).assign(w=np.random.default_rng(0).lognormal(size=2000))
    table, _ = prepared(frame, weight="w")
    assert names(table) == ["x1", "x2"]
    assert_allclose(table.weights, frame.w / frame.w.mean(), rtol=1e-7)
    assert_array_equal(prepared(frame.assign(w=frame.w * 1000), weight="w")[0].weights, table.weights)


def test_rows_of_weight_zero_are_dropped_with_a_caveat():
    table, card = with_column([0, 1, 3, 2], weight="extra")
    assert_array_equal(table.positions, np.flatnonzero(np.arange(40) % 4))
    assert table.weights[:3].tolist() == [0.5, 1.5, 1]
    assert card.caveats[0].startswith("10 rows with a weight of 0 (25%) were dropped")


def test_external_rows_have_their_own_weights_or_a_caveat():
    ours, theirs = (frame.drop(columns="site") for frame in clinics())
    external = prepared(ours, external=theirs, weight="age")[0].external
    assert_allclose(external.weights, theirs.age / theirs.age.mean(), rtol=1e-7)
    table, card = prepared(ours, external=theirs.drop(columns="age"), weight="age")
    assert table.external.weights is None
    assert "no column age" in card.caveats[0]


def test_folds_are_numbered_in_order_and_are_no_feature():
    table, _ = with_column([10, 2, 7], folds="extra")
    assert (names(table), table.folds[:3].tolist()) == (["x1"], [2, 0, 1])


@pytest.mark.parametrize(
    ("cells", "keys", "message"),
    [
        ([1, -2], {"weight": "extra"}, "weight: line 3 .*'-2' is negative"),
        ([1, ""], {"weight": "extra"}, "weight is extra, but line 3 of t.csv has no value"),
        (["heavy", "light"], {"weight": "extra"}, "weight: line 2 .* is not a number"),
        ([0], {"weight": "extra"}, "0 in every row"),
        ([1], {"weight": "label"}, "which is the label"),
        ([1, 2, ""], {"folds": "extra"}, "split.column is extra, but line 4"),
        ([1], {"folds": "extra"}, "two folds or more"),
        ([0.1, 0.7, ""], {"supplied": {"old": "extra"}}, "classifiers.old.column is extra, but line 4"),
        (["1", "0", ""], {"supplied": {"old": "extra"}}, "classifiers.old.column is extra, but line 4"),
        (["yes", "no", ""], {"supplied": {"old": "extra"}}, "classifiers.old.column is extra, but line 4"),
        (["high", "low"], {"supplied": {"old": "extra"}}, "old.column: .*'high' is none of the labels"),
        ([1], {"supplied": {"old": "label"}}, "`column` of old is the label"),
        ([1], {"supplied": {"old": "extr"}}, "Did you mean 'extra'"),
    ],
)
def test_a_fault_names_its_key(cells, keys, message):
    with pytest.raises(HeldoutError, match=message):
        with_column(cells, **keys)


@pytest.mark.parametrize(
    ("labels", "cells", "expected"),
    [
        (["no", "yes"], [0.25, 0.5, 1], [0.25, 0.5, 1.0]),
        (["no", "yes"], ["25%", "50%", "100%"], [0.25, 0.5, 1.0]),
        ([0, 1], [0, 1, 2], [0.0, 1.0, 2.0]),
        (["no", "yes"], ["YES", "no", "yes"], [1, 0, 1]),
        (["ill", "well", "well"], [1, 0, 0], [1, 0, 0]),
        ([1, 2, 2], [1, 2, 2], [1, 0, 0]),
        (["a", "b", "c"], ["c", "a", "b"], [2, 0, 1]),
        (np.arange(60) / 7, [1, 2.5, 4], [1.0, 2.5, 4.0]),
    ],
)
def test_supplied_labels_are_class_codes_and_all_else_is_floats(labels, cells, expected):
    frame = make_frame(60, features=1).assign(label=np.resize(labels, 60), old=cells * 20)
    table, _ = prepared(as_bytes(frame), supplied={"model": "old"}, independent=True)
    assert names(table) == ["x1"]
    assert repr(table.supplied["model"][:3].tolist()) == repr(expected)


def test_an_external_score_stays_a_score_even_if_it_looks_like_labels():
    ours, theirs = (frame.assign(score=frame.index % points) for frame, points in zip(clinics(), (5, 2), strict=True))
    external = prepared(ours, external=theirs, supplied={"old": "score"})[0].external
    assert external.supplied["old"].dtype == float
    with pytest.raises(HeldoutError, match="no column 'score', the predictions of old"):
        prepared(ours, external=theirs.drop(columns="score"), supplied={"old": "score"})


def test_a_table_of_a_label_and_predictions_alone_is_scored_once():
    ours, theirs = (as_bytes(frame[["x1", "label"]]) for frame in clinics())
    others = OtherColumns(supplied={"old": "x1"}, all_supplied=True)
    table, _ = prepare(ours, Dataset("t", "label"), "d", [*TASKS.values()], external=theirs, other_columns=others)
    assert (table.values.shape, table.external.values.shape) == ((400, 0), (200, 0))
    assert table.folds.tolist() == [0] * 400
