"""What each format knows of its cells reaches the table."""

import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from numpy.testing import assert_array_equal

from heldout import HeldoutError
from heldout.core.config import parse_dataset
from heldout.data.prepare import prepare
from heldout.tasks import TASKS
from tests.helpers import names, read
from tests.readers.files import binary, cells_of, texts, written

LABELS = ["no", "yes", "no"] * 8


def read_source(source):
    """Unlike `read`, this hands a DataFrame over as it is."""
    dataset = parse_dataset({"source": "t", "label": "label"}, "datasets.t")
    return prepare(source, dataset, "datasets.t", [TASKS["classification"]])


def column(table, name):
    """A feature's cells: numbers, or the names of levels."""
    feature, values = table.schema.features[names(table).index(name)], table.values[:, names(table).index(name)]
    cells = [None if np.isnan(value) else feature.levels[int(value)] if feature.levels else value for value in values]
    return cells[:4]


def workbook(edit=None, **columns):
    book = openpyxl.Workbook()
    book.active.append([*columns, "label"])
    for row, label in enumerate(LABELS):
        book.active.append([*(cells[row % len(cells)] for cells in columns.values()), label])
    if edit:
        edit(book.active)
    return binary(book.save)


TYPED = {"dose": [1, 1.125, 2, 2.375], "mixed": [1.125, "NA", 2, "3"], "symptoms": ["1,2", "2,3", "1,3", "1,2"]}


@pytest.mark.parametrize(
    "save",
    [
        lambda frame: workbook(**TYPED),
        lambda frame: frame,
        lambda frame: frame.to_json(orient="records").encode(),
    ],
    ids=["xlsx", "DataFrame", "JSON"],
)
def test_typed_numbers_are_not_read_by_another_columns_decimal_mark(save):
    table, _ = read_source(save(pd.DataFrame({name: cells * 6 for name, cells in TYPED.items()}).assign(label=LABELS)))
    assert column(table, "dose") == [1, 1.125, 2, 2.375]
    assert column(table, "mixed") == [1.125, None, 2, 3]


def test_a_merged_cell_fills_its_rows():
    def merge(sheet):
        for top in range(2, 26, 3):
            sheet.merge_cells(f"A{top}:A{top + 2}")

    assert column(read(workbook(merge, ward=[*"aaabbb"]))[0], "ward") == [*"aaab"]


def test_formulas_without_results_are_refused():
    content = workbook(x=[1, 2], double=["=A2*2"])
    with pytest.raises(HeldoutError, match=r"cell B2 .* must be recalculated and saved"):
        read(content)

    def with_result(result):
        out = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(out, "w") as new:
            for name in old.namelist():
                new.writestr(name, old.read(name).replace(b"<v />", result).replace(b"<v></v>", result))
        return out.getvalue()

    assert column(read(with_result(b"<v>2</v>"))[0], "double") == [2] * 4
    with pytest.raises(HeldoutError, match="must be recalculated"):
        read(with_result(b"<v>0</v>"))


def test_formatted_empty_cells_do_not_make_a_sheet_large():
    def format_far_away(sheet):
        sheet["AMJ1"].number_format = sheet["A1048576"].number_format = "0.00"

    assert read(workbook(format_far_away, x=[1, 2]))[0].values.shape == (24, 1)


@pytest.mark.parametrize(
    "save", [lambda frame: frame, lambda frame: binary(frame.to_parquet)], ids=["frame", "Parquet"]
)
def test_categories_of_numbers_stay_categories(save):
    frame = pd.DataFrame({"code": pd.Categorical([1, 2, 9, None] * 6), "n": pd.array([1, None, 2, 2] * 6, "Int64")})
    table, card = read_source(save(frame.assign(lists=[[1, 2]] * 24, label=LABELS)))
    assert (column(table, "code"), column(table, "n")) == (["1", "2", "9", None], [1, None, 2, 2])
    assert "Left out lists" in card.notes[0]


def test_parquet_text_in_any_encoding():
    content = pa.table({"tree": ["oak", "elm", None, "oak"] * 6, "label": LABELS})
    options = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY", "row_group_size": 5}
    table, _ = read(binary(lambda out: pq.write_table(content, out, **options)))
    assert column(table, "tree") == ["oak", "elm", None, "oak"]


@pytest.mark.parametrize("form", ["sav", "dta"])
def test_value_labels_and_declared_gaps(form):
    gap = {"sav": 99, "dta": "a"}[form]
    frame = pd.DataFrame({"sex": [1, 2, 2, gap] * 6, "age": [30, 41, gap, 52] * 6, "label": [0, 1, 0] * 8})
    options = {"missing_ranges" if form == "sav" else "missing_user_values": {"sex": [gap], "age": [gap]}}
    options["variable_value_labels"] = {"sex": {1: "male", 2: "female"}, "label": {0: "no", 1: "yes"}}
    table, _ = read(written(lambda path: getattr(pyreadstat, f"write_{form}")(frame, path, **options)))
    assert (column(table, "sex"), column(table, "age")) == (["male", "female", "female", None], [30, 41, None, 52])
    assert table.schema.classes == ("no", "yes")


def test_a_file_that_crashes_its_reader_gets_a_message():
    frame, labels = pd.DataFrame({"label": [0, 1, 0] * 8}), {"label": {0: "no", 1: "yes"}}
    content = bytearray(written(lambda path: pyreadstat.write_sav(frame, path, variable_value_labels=labels)))
    content[180] = 255  # the first variable's type
    with pytest.raises(HeldoutError, match="could not be read as an SPSS file"):
        read(bytes(content))


@pytest.mark.parametrize(
    ("kind", "cells", "expected"),
    [
        ("integer", ["0.1", "0.9", "?", "2"], [0.1, 0.9, None, 2]),
        ("real [0.0, 20.0]", ["1.125", "2", "<null>", "3"], [1.125, 2, None, 3]),
        ("{" + ",".join(f"s{i}" for i in range(60)) + "} % state", ["s1", "s2", "?", "s1"], ["s1", "s2", None, "s1"]),
        ("{1, 2, 3}", ["1", " 2", "3", "1"], ["1", "2", "3", "1"]),
        ("string", ["'a, b'", r"'it\'s'", '"5 % off"', "a"], ["a, b", "it's", "5 % off", "a"]),
        ('date "yyyy-MM-dd"', ["1970-01-02", "1970-01-04"] * 2, [1, 3, 1, 3]),
    ],
    ids=lambda value: value[:9] if isinstance(value, str) else "",
)
@pytest.mark.parametrize("end", ["", ",", " % a comment"])
def test_arff_attributes(kind, cells, expected, end):
    header = f"@relation r\n@attribute 'the z' {kind}\n@attribute label {{no,yes}}\n@inputs z\n@outputs label\n@data\n"
    rows = "".join(f"{cell},{label}{end}\n" for cell, label in zip(cells * 6, LABELS, strict=True))
    assert column(read(header + rows, keep="the z")[0], "the z") == expected


def test_sparse_arff_and_a_faulty_row():
    header = "@relation r\n@attribute a numeric\n@attribute label {no,yes}\n@data\n"
    table, _ = read(header + "{0 1.5}\n{1 'yes'}\n{}\n{0 ?, 1 yes}\n")
    assert (column(table, "a"), table.target.tolist()) == ([1.5, 0, 0, None], [0, 1, 0, 1])
    with pytest.raises(HeldoutError, match=r"line 6 of t\.csv has 3 cells"):
        read(header + "1,no\n1,2,yes\n")


def test_a_quoted_brace_does_not_end_a_sparse_arff_row():
    header = "@relation r\n@attribute a {x,'y}'}\n@attribute label {no,yes}\n@data\n"
    table, _ = read(header + "{0 'y}', 1 yes}\n{}\n{1 yes}, {2}\n{0 'y}'}\n")
    assert (column(table, "a"), table.target.tolist()) == (["y}", "x", "x", "y}"], [1, 0, 1, 0])


def test_single_quotes():
    rows = "".join(f"{i}.5,'{i % 7}','{['a, b', 'c'][i % 2]}','{[-1, -1, 1, 1, 1][i % 5]}'\n" for i in range(30))
    table, _ = read(rows, label=4)
    assert (column(table, "column 2"), column(table, "column 3")) == ([0, 1, 2, 3], ["a, b", "c"] * 2)
    assert table.schema.classes == ("-1", "1")


def test_an_apostrophe_is_no_quote():
    assert column(read("town,label\n" + "'s-Hertogenbosch,no\n't Zand,yes\n" * 9)[0], "town")[1] == "'t Zand"


@pytest.mark.parametrize(
    "towns", [["Évry", "Nîmes"], ["Köln", "Gießen"], ["São Paulo", "Belém"], ["£ 5 up", "it\u2019s"]]
)
def test_western_windows_text_is_read_and_its_encoding_is_named(towns):
    table, card = read(pd.DataFrame({"town": towns * 12, "label": LABELS}).to_csv(index=False).encode("cp1252"))
    assert column(table, "town") == towns * 2
    assert "cp1252" in card.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("symbols", [["\u2713", "\u2610"], ["\xb5g", "\xb0C"], ["\u22655", "\u6771\u4eac"]])
def test_unicode_is_never_taken_for_a_code_page(encoding, symbols):
    table, card = read(pd.DataFrame({"mark": symbols * 12, "label": LABELS}).to_csv(index=False).encode(encoding))
    assert (column(table, "mark"), card.notes) == (symbols * 2, [])


def test_another_encoding_can_be_named():
    content = ("town,label\n" + "Łódź,no\nKraków,yes\n" * 9).encode("cp1250")
    assert column(read(content, encoding="cp1250")[0], "town")[0] == "Łódź"
    for wrong in ("utf-8", "nothing", "hex"):
        with pytest.raises(HeldoutError, match="Correct `encoding`"):
            read(content, encoding=wrong)


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("a,b,c,label\n,Response,Response,Response\n", ["a", "b", "c"]),
        ("a,b,c,label\nkg,cm,years,\n", ["a", "b", "c"]),
        ("a,b,c,label\n-,-,,-\n", ["a", "b", "c"]),
        ("Rate each,,,label\nfig,lime,plum,Response\n", ["Rate each: fig", "Rate each: lime", "Rate each: plum"]),
        ("a,b,c,label\nWhy?,How?,Who?,Buy?\n{a},{b},{c},{d}\n", ["a", "b", "c"]),
    ],
)
def test_a_second_header(header, expected):
    table, card = read(header + "1,2,3,no\n4,5,6,yes\n" * 9)
    assert names(table) == expected
    assert_array_equal(table.values, [[1, 2, 3], [4, 5, 6]] * 9)
    assert "second header" in card.notes[0]


def test_a_record_may_lack_a_key():
    records = [{"a": 1.5, "label": "no"}, {"label": "yes", "b": True}, {"a": 2, "b": False, "label": "no"}] * 8
    table, _ = read(json.dumps(records))
    assert (column(table, "a"), column(table, "b")) == ([1.5, None, 2, 1.5], [None, "True", "False", None])


def test_json_by_column_keeps_the_rows_that_its_first_column_lacks():
    columns = {"a": {"0": 1, "2": 3}, "y": {"0": "no", "1": "yes", "2": "no"}}
    assert texts(cells_of(json.dumps(columns))) == {"a": ["1", "", "3"], "y": ["no", "yes", "no"]}
