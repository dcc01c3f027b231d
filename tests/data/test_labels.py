"""The label: its task, its classes and its values."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from heldout import HeldoutError
from tests.data.helpers import prepared, with_column
from tests.helpers import read
from tests.studies import make_frame


@pytest.mark.parametrize(
    ("labels", "keys", "classes"),
    [
        (["yes", "Yes ", "YES", "yes", "no"], {}, ("no", "yes")),
        (["1.0", "1.0", "0.0", "1"], {}, ("0.0", "1.0")),
        (["TRUE", "TRUE", "FALSE"], {"positive": True}, ("FALSE", "TRUE")),
        (["yes", "Y", "yes", "no", "n", "no"], {}, ("no", "yes")),
        (["+", "+", "-"], {}, ("-", "+")),
        (["1", "1", "-1"], {}, ("-1", "1")),
        (["2", "2", "2", "2", "4", "4"], {}, ("2", "4")),
        (["1", "1", "2"], {}, ("1", "2")),
        (["g", "b", "g"], {}, ("g", "b")),
        (["a", "b", "b"], {"positive": "b"}, ("a", "b")),
        (["0", "1", "2"], {"positive": [1, 2]}, ("0", "1 or 2")),
        (["10", "9", "2"], {}, ("2", "9", "10")),
        (["yes", "no", "NA"], {}, ("no", "yes")),
        (["NA", "EU", "AS"], {}, ("AS", "EU", "NA")),
        (["aa", "Aa", "AA"], {}, ("AA", "Aa", "aa")),
    ],
)
def test_classes_and_the_event(labels, keys, classes):
    assert with_column(labels, "label", **keys)[0].schema.classes == classes


def test_none_is_a_class_and_na_a_place():
    table, _ = read("dose,region,effect\n1,NA,None\n2,EU,Mild\n3,NA,None\n4,EU,Mild\n", label="effect")
    assert table.schema.classes == ("None", "Mild")
    assert table.target.tolist() == [0, 1, 0, 1]
    assert table.schema.features[1].levels == ("EU", "NA")


def test_unlabelled_rows_are_dropped_and_counted():
    frame = make_frame(100, gaps=0.1).astype({"label": float})
    frame.loc[::20, "label"] = np.nan
    table, card = read(frame.to_csv(index=False, na_rep="?"))
    np.testing.assert_array_equal(table.values, frame.dropna(subset="label").iloc[:, :8])
    assert card.private_notes == ["Dropped 5 rows without a label."]
    assert card.caveats[0].startswith("Fewer than 10 rows without a label were dropped")


@pytest.mark.parametrize(
    ("labels", "keys", "message"),
    [
        (np.arange(40) * 1.5, {"section": "classifiers"}, "looks continuous.* list `regressors`"),
        (["no", "yes"], {"section": "regressors"}, "holds text.* List `classifiers`"),
        ([*np.arange(39) * 1.5, "unknown"], {}, r"(?s)line 41 .*'unknown' is not a number.*missing_markers"),
        ([2.5], {"task": "regression"}, "the same in every row"),
        ([0, 1], {"task": "regression", "positive": 1}, "predicts a number"),
        ([""], {}, "has no values"),
        (["a"], {}, "only the class 'a'"),
        (["no", "yes"], {"positive": "ye"}, "Did you mean 'yes'"),
        (["no", "yes"], {"positive": ["no", "yes"]}, "lists every class"),
        (["no", "yes"], {"label": "lable"}, "datasets.t.label is 'lable', but t.csv has no such .* mean 'label'"),
        (["no", "yes"], {"drop": "label"}, "drop lists label, which is the label"),
        (["no", "yes"], {"drop": 1}, "no column to learn from"),
        (["no", "yes"], {"keep": 7}, "has columns 1 to 2"),
    ],
)
def test_a_fault_in_the_label_or_a_key(labels, keys, message):
    with pytest.raises(HeldoutError, match=message):
        with_column(labels, "label", **keys)


def test_two_columns_with_the_labels_name():
    with pytest.raises(HeldoutError, match="in columns 1 and 3"):
        read("label,a,label\n" + "0,5,0\n1,6,1\n" * 5)


def test_a_class_of_one_row_is_pointed_at():
    assert (
        "class on line 41 has one row" in with_column(["no", "yes"] * 19 + ["no", "maybe"], "label")[1].private_notes[0]
    )


@pytest.mark.parametrize(
    ("labels", "keys", "task"),
    [
        (np.arange(31), {}, "regression"),
        (np.arange(11) / 2, {}, "regression"),
        (np.arange(30), {}, "classification"),
        (np.arange(10) / 2, {}, "classification"),
        (np.arange(40), {"task": "classification"}, "classification"),
        (np.arange(5), {"task": "regression"}, "regression"),
        (np.arange(5), {"section": "regressors"}, "regression"),
    ],
)
def test_many_different_numbers_are_a_quantity_unless_the_user_says_otherwise(labels, keys, task):
    assert with_column(labels, "label", rows=400, **keys)[0].task.name == task


def test_numbered_classes_that_may_be_a_quantity_get_a_note_that_names_task():
    assert "`task: regression`" in with_column(range(21), "label", rows=300)[1].notes[0]
    assert with_column(range(21), "label", rows=300, task="classification")[1].notes == []
    assert with_column(range(3), "label", rows=300)[1].notes == []


def test_a_numeric_label_is_read_as_a_feature_would_be():
    prices = np.arange(60) * 150.0 + 900
    table, card = with_column([*(f"${price:,.0f}" for price in prices), "-"], "label", rows=61)
    assert_array_equal(table.target, prices)
    assert table.schema.label_unit == "$"
    assert card.label_summary == "a number in $, with median 5,320 and quartiles 3,110 and 7,540"


@pytest.mark.parametrize(
    "labels", [["01", "02"], ["1", "2"], [1, 2], [0.5, 1.5], [False, True], ["False", "True"], ["no", "yes"]], ids=repr
)
def test_labels_come_back_as_a_frame_gave_them(labels):
    frame = make_frame(40).assign(label=labels * 20)
    table, _ = prepared(frame)
    assert repr(table.task.labelling.as_given(table.schema, table.target).tolist()) == repr(labels * 20)


def test_leading_zeros_in_a_files_labels_are_kept():
    table, _ = with_column(["01", "02"], "label")
    assert table.task.labelling.as_given(table.schema, table.target[:2]).tolist() == ["01", "02"]
