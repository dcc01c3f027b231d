"""A user's estimator gets the user's data, in the same dtypes for all rows."""

import itertools

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from heldout.core.config import Dataset
from heldout.data.columns.missing import mark_missing
from tests.data.helpers import new_inputs, prepared, sentences
from tests.helpers import as_bytes, names


def every_dtype(rows=60):
    def repeated(values, dtype=None):
        return pd.Series(list(itertools.islice(itertools.cycle(values), rows)), dtype=dtype)

    return pd.DataFrame(
        {
            "float": np.random.default_rng(0).normal(size=rows),
            "single": repeated([0.1, 2.5, np.nan], "float32"),
            "whole": repeated([0, 3, 7, 9], "int16"),
            "nullable": repeated([1, None, 4], "Int64"),
            "flag": repeated([True, False]),
            "colour": repeated(["red", "Blue ", "green"]),
            "size": repeated(["S", "L", None], pd.CategoricalDtype(["S", "M", "L"], ordered=True)),
            "ward": repeated([7, 3, 5], "category"),
            "zip": repeated([90210, 10001]),
            "seen": pd.date_range("2024-01-31 08:30", periods=rows, freq="37h"),
            "sent": pd.date_range("2024-01-31 08:30", periods=rows, freq="41h", tz="Europe/Oslo"),
            "price": repeated([f"${amount:,}" for amount in range(900, 2200, 100)]),
            "note": ["", *sentences(rows - 1)],
            "two  spaces ": repeated([1.5, 2.5]),
        }
    )


def study_of(features, as_file=False, **keys):
    frame = features.assign(label=np.arange(len(features)) // 7 % 2)
    dates = [name for name in ("seen", "sent") if name in features]
    return prepared(as_bytes(frame) if as_file else frame, keep=dates, independent=True, **keys)[0]


def test_a_frames_columns_arrive_as_they_were_given():
    features = every_dtype().assign(
        band=pd.cut(np.arange(60), 3), stay=pd.to_timedelta(np.arange(60) % 9, "D"), mixed=[1, "a", ""] * 20
    )
    table = study_of(features)
    assert_frame_equal(table.inputs.frame(), features)
    assert_frame_equal(new_inputs(features[5:9], table).frame(), features[5:9].reset_index(drop=True))


def test_columns_of_numbers_are_not_stored_twice():
    numbers = every_dtype()[["float", "single", "whole", "nullable"]]
    assert study_of(numbers).given == study_of(numbers, as_file=True).given == {}


def test_a_files_columns_arrive_as_floats_categories_dates_and_text():
    features = every_dtype()
    frame = study_of(features, as_file=True).inputs.frame()
    assert list(frame.select_dtypes("category")) == ["flag", "colour", "size", "zip"]
    assert (frame.whole.dtype, frame.price[1]) == (float, 1000)
    assert frame.seen.tolist() == features.seen.tolist()
    assert frame.note.tolist() == features.note.tolist()


@pytest.mark.parametrize("study_is_file", [False, True])
@pytest.mark.parametrize(
    "form", [as_bytes, lambda rows: rows, lambda rows: rows.astype(object)], ids=["file", "frame", "objects"]
)
def test_new_rows_arrive_in_the_studys_dtypes_whatever_their_source(study_is_file, form):
    features = every_dtype()
    table = study_of(features, study_is_file)
    assert_frame_equal(new_inputs(form(features[:5]), table).frame(), table.inputs.frame()[:5])


@pytest.mark.parametrize("study_is_file", [False, True])
@pytest.mark.parametrize("form", [as_bytes, lambda rows: rows], ids=["file", "frame"])
def test_values_that_the_study_never_saw_arrive_as_they_are(study_is_file, form):
    table = study_of(every_dtype(), study_is_file)
    row = every_dtype()[:1].assign(colour="mauve", size="XL", ward=9, whole=2.5, note="Quite new words")
    inputs = new_inputs(form(row), table)
    assert inputs.frame().loc[0, ["colour", "size", "ward", "whole", "note"]].tolist() == [
        "mauve",
        "XL",
        9,
        2.5,
        "Quite new words",
    ]
    assert np.isnan(inputs.values[0, names(table).index("colour")])


@pytest.mark.parametrize("as_file", [False, True])
def test_marked_zeros_and_markers_are_gaps(as_file):
    features = pd.DataFrame({"dose": [0, 5, 8] * 20, "age": [-99, 30, 41] * 20, "blood": ["lost", "A", "B"] * 20})
    features["paid"] = ["$0", "$5", "$9"] * 20
    table = study_of(features, as_file, missing_markers=[-99, "lost"])
    marked = mark_missing(table, Dataset("t", "label", ("dose", "paid")), "d")
    for inputs in (marked.inputs, new_inputs(features, marked), new_inputs(as_bytes(features), marked)):
        assert inputs.frame()[:3].isna().to_numpy().tolist() == [[True] * 4, [False] * 4, [False] * 4]
    assert (new_inputs(features[1:2], marked).frame().dtypes == marked.inputs.frame().dtypes).all()
    assert table.inputs.frame().dose[0] == 0


def test_external_rows_arrive_as_given():
    features = every_dtype(120)
    table = study_of(features[:60], external=features[60:].assign(label=[0, 1] * 30))
    assert_frame_equal(table.external.inputs.frame(), features[60:].reset_index(drop=True))
