"""A value that its source stores with a type is read as stored."""

import datetime
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.datasets import dump_svmlight_file

from heldout import HeldoutError
from tests.helpers import read
from tests.readers.files import binary, cells_of, texts, written

IDS = [uuid.UUID(int=2**127 + 7919 * i) for i in range(3)]
TYPED = pa.table({
    "uuid": pa.array([value.bytes for value in IDS], pa.uuid()),
    "bytes": [b"P1", b"\xff\0", None],
    "decimal": [Decimal("1.001"), Decimal("2.500"), None],
    "long id": pa.array([10**20, 10**20 + 1, None], pa.decimal128(38)),
    "stay": [datetime.timedelta(hours=36), datetime.timedelta(0), None],
    "day": [datetime.date(2024, 1, 31), None, None],
    "kind": pa.array(["oak", None, "elm"]).dictionary_encode(),
    "list": [[1], [], None],
    "y": [1, None, 0],
})  # fmt: skip
AS_TEXT = {
    "uuid": [str(value) for value in IDS],
    "bytes": ["P1", "%FF%00", ""],
    "decimal": ["1.001", "2.5", ""],
    "long id": [str(10**20), str(10**20 + 1), ""],
    "stay": ["1.5", "0", ""],
    "day": ["2024-01-31", "", ""],
    "kind": ["oak", "", "elm"],
    "list": ["", "", ""],
    "y": ["1", "", "0"],
}


def arrow_file(table, new_writer):
    def write(out):
        with new_writer(out, table.schema) as writer:
            writer.write_table(table, max_chunksize=2)

    return binary(write)


ARROW_SOURCES = {
    "Parquet": lambda table: binary(lambda out: pq.write_table(table, out, row_group_size=2)),
    "Feather": lambda table: arrow_file(table, pa.ipc.new_file),
    "Arrow stream": lambda table: arrow_file(table, pa.ipc.new_stream),
    "Arrow table": lambda table: table,
    "pandas with Arrow's types": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("source", ARROW_SOURCES)
def test_arrow_types(source):
    cells = cells_of(ARROW_SOURCES[source](TYPED))
    assert texts(cells) == AS_TEXT
    assert pa.types.is_floating(cells.columns[2].type)
    assert pa.types.is_dictionary(cells.columns[6].type)


@pytest.mark.parametrize("save", [lambda frame: pl.DataFrame(frame), lambda f: binary(pl.DataFrame(f).write_ipc)])
def test_polars(save):
    content = {
        "note": ["a longer text than a view holds inline", None],
        "kind": pl.Series(["oak", None], dtype=pl.Categorical),
        "size": pl.Series(["big", "small"], dtype=pl.Enum(["small", "big"])),
        "y": [1, 0],
    }
    expected = {"note": [content["note"][0], ""], "kind": ["oak", ""], "size": ["big", "small"], "y": ["1", "0"]}
    assert texts(cells_of(save(content))) == expected


def test_a_polars_table_reaches_estimators_as_pandas():
    content = {"kind": pl.Series(["oak", "elm"], dtype=pl.Categorical), "day": [datetime.date(2024, 1, 31)] * 2}
    frame = cells_of(pl.DataFrame(content)).frame
    assert (frame.kind.cat.categories.size, frame.day.dt.year.tolist()) == (2, [2024, 2024])


def test_a_decimal_is_not_read_by_another_columns_decimal_comma():
    content = pa.table({"dose": [Decimal("1.001"), Decimal(2)] * 6, "b": ["1,5", "2,25"] * 6, "label": [0, 0, 1] * 4})
    assert read(ARROW_SOURCES["Parquet"](content))[0].values[:2].tolist() == [[1.001, 1.5], [2, 2.25]]


def test_a_named_index_changes_no_position_and_rows_keep_their_dtypes():
    frame = pd.DataFrame({"when": pd.date_range("2024", periods=3), 7: ["", "b", "c"]}, index=[5, 6, 4])
    cells = cells_of(frame.rename_axis("row")).take(np.array([0, 2]))
    assert cells.names == ["when", "7", "row"]
    assert_frame_equal(cells.frame, frame.assign(row=frame.index).iloc[[0, 2]].reset_index(drop=True))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (np.eye(3), "an array .* no column names"),
        (pl.LazyFrame({"y": [1]}), r"Pass data\.collect"),
        (pd.Series([1]), "of type Series"),
        (pd.DataFrame({"y": []}), "is empty"),
    ],
)
def test_what_is_no_table_is_named(given, message):
    with pytest.raises(HeldoutError, match=message):
        cells_of(given)


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm(zero_based):
    X, y = np.array([[0, 0, 0], [1.5, 0, 2], [0, -1e-7, 0]]), [1, -1, 1]
    content = binary(lambda out: dump_svmlight_file(X, y, out, zero_based=zero_based, comment="made up"))
    cells = cells_of(content)
    assert cells.names == (["y", "x0", "x1", "x2"] if zero_based else ["y", "x1", "x2", "x3"])
    assert_array_equal(np.transpose(cells.columns), np.column_stack([y, X]))
    new_rows = cells_of("0 1:4\n", names=tuple(cells.names[1:]))
    assert (new_rows.names, texts(new_rows)["x1"], texts(new_rows)["x2"]) == (cells.names, ["4"], ["0"])


def test_a_time_of_day_is_no_libsvm_entry():
    assert texts(cells_of("1 10:30\n0 09:15\n1 11:00\n" * 3, 1))["column 2"][:2] == ["10:30", "09:15"]


# 1 March 2021, in each program's own count.
DAYS = (datetime.date(2021, 3, 1) - datetime.date(1960, 1, 1)).days
SECONDS = (datetime.date(2021, 3, 1) - datetime.date(1582, 10, 14)).days * 86_400
DATES = {
    "dta": {"%tdnn/dd/CCYY": DAYS, "%td": DAYS, "%tcDDmonCCYY_HH:MM": DAYS * 86_400_000, "%tm": 61 * 12 + 2},
    "sav": {"MOYR8": SECONDS, "QYR8": SECONDS, "ADATE10": SECONDS, "YMDHMS19": SECONDS},
    "por": {"MOYR8": SECONDS},
    "xport": {"WORDDATE18.": DAYS, "MONYY7.": DAYS, "DDMMYYP10.": DAYS, "DATEAMPM22.": DAYS * 86_400},
}


@pytest.mark.parametrize("extension", DATES)
def test_a_number_with_any_date_format_is_a_date(extension):
    formats = {f"D{j}": form for j, form in enumerate(DATES[extension])}
    frame = pd.DataFrame({name: [DATES[extension][form], np.nan] for name, form in formats.items()}).assign(Y=[1, 2])
    write = getattr(pyreadstat, f"write_{extension}")
    found = texts(cells_of(written(lambda path: write(frame, path, variable_format=formats))))
    assert {name: [cell[:10] for cell in cells] for name, cells in found.items()} == {
        **{name: ["2021-03-01", ""] for name in formats},
        "Y": ["1", "2"],
    }


def test_a_stata_float_equals_its_marker():
    frame = pd.DataFrame({"a": np.float32([99.9, 0.1, 2.5] * 4), "label": [0, 1] * 6})
    table, _ = read(binary(lambda out: frame.to_stata(out, write_index=False)), missing_markers=[99.9])
    assert_array_equal(table.values[:3, 0], [np.nan, 0.1, 2.5])


def test_value_labels_are_used_where_the_study_used_them():
    frame = pd.DataFrame({"sex": [1, 2, 9], "age": [99, 99, 99], "ward": [1, 2, 1]})
    labels = {"sex": {1: "male", 2: "female"}, "age": {99: "99 or over"}, "ward": {1: "east", 2: "west"}}
    content = written(lambda path: pyreadstat.write_sav(frame, path, variable_value_labels=labels))
    levels = {"sex": ("female", "male"), "age": (), "ward": ("1", "2", "3")}
    expected = {"sex": ["male", "female", "9"], "age": ["99"] * 3, "ward": ["1", "2", "1"]}
    assert texts(cells_of(content, levels=levels)) == expected
