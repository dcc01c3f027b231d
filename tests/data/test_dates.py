"""Dates and times, as a feature and as `time`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from heldout import HeldoutError
from tests.data.helpers import prepared, with_column
from tests.helpers import as_bytes, names
from tests.studies import make_frame

MOMENTS = pd.Series(pd.date_range("2019-12-25 13:05", periods=40, freq="61h"))
DAYS = (MOMENTS - pd.Timestamp(0)) / pd.Timedelta(days=1)


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%A, %B %d, %Y", "%d-%b-%y"),
        *("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.000Z", "%m/%d/%Y %I:%M %p"),
    ],
)
def test_dates_become_days(form):
    frame = make_frame(40, features=2).assign(when=MOMENTS.dt.strftime(form))
    expected = DAYS if "%M" in form else DAYS // 1
    table, _ = prepared(as_bytes(frame), time="when")
    assert (names(table), table.dated) == (["x1", "x2"], True)
    assert_allclose(table.times, expected, rtol=1e-12)
    assert_allclose(prepared(as_bytes(frame), keep="when")[0].values[:, 2], expected, rtol=1e-12)


def test_typed_dates_in_a_zone_and_plain_numbers():
    frame = make_frame(40).assign(when=MOMENTS.dt.tz_localize("UTC").dt.tz_convert("-05:00"), year=np.arange(40) // 9)
    assert_allclose(prepared(frame, time="when")[0].times, DAYS, rtol=1e-12)
    table, _ = prepared(frame, time="year")
    assert (table.times.tolist(), table.dated) == (frame.year.tolist(), False)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024", "03/04/2024"], "may have its day or its month first"),
        (["2024-01-31"] * 3 + ["soon"], "row 4 of t, column 'when': 'soon' is not a date"),
        (["2024-01-31", "2024-01-30", "2023-13-29", "2024-01-28"], "'2023-13-29' is not a date"),
        (["2024-01-31", ""], "row 2 of t has no value there"),
        (["early", "late"], "holds text"),
        ([2024], "the same in every row"),
    ],
)
def test_a_fault_in_the_time(cells, message):
    with pytest.raises(HeldoutError, match=message):
        prepared(make_frame(40).assign(when=np.resize(cells, 40)), time="when")


@pytest.mark.parametrize("key", ["keep", "time"])
def test_years_of_two_digits_get_a_note(key):
    assert "1969 to 2068" in with_column(["25/03/65", "26/03/99"], **{key: "extra"})[1].notes[0]
    assert with_column(["25/03/1965", "26/03/1999"], **{key: "extra"})[1].notes == []


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%d/%m/%Y", None])
def test_a_date_can_mark_a_gap_however_the_column_writes_it(form):
    days = MOMENTS.dt.floor("D").mask(MOMENTS.index == 3, pd.Timestamp("1900-01-01"))
    frame = make_frame(40, features=1).assign(when=days.dt.strftime(form) if form else days)
    table, _ = prepared(as_bytes(frame) if form else frame, keep="when", missing_markers=["1900-01-01"])
    assert np.flatnonzero(np.isnan(table.values[:, 1])).tolist() == [3]
    assert np.flatnonzero(table.inputs.frame().when.isna()).tolist() == [3]


def test_dates_are_found_below_any_number_of_gaps():
    assert names(with_column([""] * 300 + ["2024-01-31", "2024-02-01"] * 50, rows=400)[0]) == ["x1"]
