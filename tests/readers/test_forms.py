"""A table reads the same however it was saved."""

import bz2
import csv
import gzip
import io
import lzma
import pickle
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from heldout.core.errors import HeldoutError
from tests.helpers import names, read
from tests.readers.files import binary, written


def clinic(seed=0, rows=30):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({
        "age": rng.integers(20, 40, rows),
        "change": rng.normal(0, 30, rows).round(2),
        "income": rng.uniform(0, 9000, rows).round(1),
        "tree": np.resize(["oak", "red elm", "épicéa", "oak"], rows),
        "label": np.resize(["no", "no", "yes"], rows),
    })  # fmt: skip
    frame.loc[rng.integers(0, rows, 2), "change"] = np.nan
    return frame


def text(frame, **options):
    return frame.to_csv(**{"index": False} | options)


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def arff(frame):
    kinds = ["integer", "numeric", "real", "{oak,'red elm',épicéa}", "{no,yes}"]
    attributes = "".join(f"@attribute {name} {kind}\n" for name, kind in zip(frame.columns, kinds, strict=True))
    rows = text(frame, header=False, na_rep="?").replace("red elm", "'red elm'")
    return f"% comment\n@RELATION clinic\n{attributes}\n@data\n{rows}"


def incomes(frame, spell):
    return frame.assign(income=[spell(f"{value:,.1f}") for value in frame.income])


FORMS = {
    "semicolons and decimal commas": lambda f: text(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: text(f, decimal=","),
    "tabs": lambda f: text(f, sep="\t"),
    "bars": lambda f: text(f, sep="|"),
    "runs of spaces": lambda f: " " + text(f, sep="|", na_rep="?").replace("red elm", '"red elm"').replace("|", "   "),
    "spaces after commas": lambda f: text(f, quoting=csv.QUOTE_NONNUMERIC).replace(",", ", "),
    "comments": lambda f: "# made by hand, 2024\n#\n" + text(f) + "# end\n",
    "a commented header": lambda f: "# " + text(f),
    "a title": lambda f: "Clinic visits, spring\n\n" + text(f),
    "a spreadsheet's title": lambda f: "Visits,,,,\nExported,2024-01-01,,,\n,,,,\n" + text(f),
    "Excel's sep line": lambda f: "sep=;\n" + text(f, sep=";"),
    "empty rows": lambda f: text(f).replace("yes\n", "yes\n\n,,,,\n  \n", 2) + ",,,,\n\n",
    "a separator after each row": lambda f: text(f).replace("\n", ",\n"),
    "a row of totals": lambda f: text(f) + "Total,1,2,,30\n",
    "totals and averages": lambda f: text(f) + "Total,1,2,,30\n\nAverage,1,2,,0.3\n",
    "two exports joined": lambda f: text(f[:5]) + text(f[5:]),
    "negatives in brackets": lambda f: re.sub(r"-([\d.]+)", r"(\1)", text(f)),
    "a BOM and CRLF": lambda f: "\ufeff" + text(f, lineterminator="\r\n"),
    "old Mac line ends": lambda f: text(f, lineterminator="\r"),
    "UTF-16": lambda f: text(f, sep="\t").encode("utf-16"),
    "spaces in names": lambda f: text(f.add_suffix(" ")),
    "NA": lambda f: text(f, na_rep="NA"),
    "a dash for a gap": lambda f: text(f, na_rep=" - "),
    "pandas's index": lambda f: text(f, index=True),
    "R's row names": lambda f: text(f.set_axis(f.index + 1), index=True, index_label=False, sep=" ", na_rep="NA"),
    "thousands commas": lambda f: text(incomes(f, str)),
    "thousands dots": lambda f: text(incomes(f, lambda s: s.translate({44: 46, 46: 44})), sep=";", decimal=","),
    "a currency": lambda f: text(incomes(f, lambda s: f"${s}")),
    "a unit": lambda f: text(f.assign(age=[f"{age} years" for age in f.age])),
    "a typographic minus": lambda f: text(f).replace("-", "\u2212"),
    "gzip": lambda f: gzip.compress(text(f).encode()),
    "bzip2": lambda f: bz2.compress(text(f).encode()),
    "xlsx": lambda f: binary(lambda out: f.to_excel(out, index=False, startrow=2, startcol=1)),
    "Parquet": lambda f: binary(f.to_parquet),
    "Parquet with narrow types": lambda f: binary(f.astype({"change": "float32", "tree": "category"}).to_parquet),
    "ARFF": arff,
    "cp1252": lambda f: text(f).encode("cp1252"),
    "single quotes": lambda f: text(f, quotechar="'", quoting=csv.QUOTE_ALL),
    "xz": lambda f: lzma.compress(text(f).encode()),
    "zip": lambda f: zipped({"README.txt": "Visits", "__MACOSX/._t.csv": "", "visits/t.csv": text(f)}),
    "JSON lines": lambda f: f.to_json(orient="records", lines=True),
    **{f"JSON by {way}": lambda f, way=way: f.to_json(orient=way) for way in ("records", "columns", "split", "index")},
    "Stata": lambda f: binary(lambda out: f.to_stata(out, write_index=False, version=118)),
    "SPSS": lambda f: written(lambda path: pyreadstat.write_sav(f, path)),
    "Feather": lambda f: binary(f.to_feather),
    "UTF-32": lambda f: text(f).encode("utf-32"),
    "a footnote": lambda f: text(f) + "\nSource: the clinic's records\n",
    "SAS transport": lambda f: written(lambda path: pyreadstat.write_xport(f, path)),
}


def assert_same(found, clean):
    assert [feature.levels for feature in found.schema.features] == [f.levels for f in clean.schema.features]
    assert found.schema.classes == clean.schema.classes
    assert_array_equal(found.values, clean.values)
    assert_array_equal(found.target, clean.target)


def test_the_clean_file():
    frame = clinic()
    table, _ = read(frame)
    assert_array_equal(table.values[:, :3], frame.iloc[:, :3])
    assert [table.schema.features[3].levels[int(code)] for code in table.values[:, 3]] == frame.tree.tolist()
    assert [table.schema.classes[code] for code in table.target] == frame.label.tolist()


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=3)
@given(seed=st.integers(0, 2**32 - 1), rows=st.integers(12, 60), by_position=st.booleans())
def test_every_form_reads_as_the_clean_file(form, seed, rows, by_position):
    frame = clinic(seed, rows)
    position = 6 if form in ("pandas's index", "R's row names") else 5
    found, _ = read(FORMS[form](frame), label=position if by_position else "label")
    assert names(found) == ["age", "change", "income", "tree"]
    assert_same(found, read(frame)[0])


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"sep": " ", "na_rep": "?"}, {"sep": "\t"}])
@pytest.mark.parametrize("above", ["", "# age, change, and so on\n", "Visits\n"])
def test_a_file_without_a_header_loses_no_row(options, above):
    assert_same(read(above + text(clinic(), header=False, **options), label=5)[0], read(clinic())[0])


def test_a_file_longer_than_the_sample():
    frame = clinic(rows=5000)
    assert_same(read(text(frame, sep=";", decimal=","))[0], read(frame)[0])
    with pytest.raises(HeldoutError, match=r"line 5,002 of t\.csv has 2 cells"):
        read(text(frame) + "1,2\n")


def test_a_table_of_words_alone():
    frame = clinic()[["tree", "label"]]
    assert len(read(frame, label=2)[0].target) == len(read(text(frame, header=False), label=2)[0].target) == 30


def test_a_header_of_numbers_is_never_a_third_class():
    rows = np.column_stack([np.random.default_rng(0).integers(0, 9, (40, 8)), np.arange(40) % 2])
    table, _ = read(pd.DataFrame(rows, columns=range(1, 10)), label=9)
    assert (table.schema.classes, len(table.target)) == (("0", "1"), 40)
    years = pd.DataFrame(rows, columns=range(1980, 2025, 5))
    with pytest.raises(HeldoutError, match="Set `header: true` or `header: false`"):
        read(years, label=9)
    assert len(read(years, label=9, header=True)[0].target) == 40


def test_the_first_sheet_is_read_and_named_whichever_is_active():
    book = openpyxl.Workbook()
    for sheet, rows in [(book.active, 30), (book.create_sheet("Later"), 12)]:
        for row in csv.reader(io.StringIO(text(clinic(rows=rows)))):
            sheet.append(row)
    book.active = 1
    content = binary(book.save)
    table, card = read(content)
    assert len(table.target) == 30
    assert "Read sheet 'Sheet'" in card.notes[0]
    assert len(read(content, sheet="Later")[0].target) == len(read(content, sheet=2)[0].target) == 12
    with pytest.raises(HeldoutError, match="Did you mean 'Later'"):
        read(content, sheet="Late")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b,label\n", "has no rows of data"),
        ("<!DOCTYPE html><html><body>Sign in</body></html>", "is a web page"),
        (bytes(range(256)), "Name its encoding"),
        (gzip.compress(b"X\n\0\0\0\3\0\4\3\1"), "is an R data file"),
        (gzip.compress(b"RDX3\nX\n\0\0\0\3"), "is an R data file"),
        (pickle.dumps(clinic()), "is a Python pickle"),
        (binary(lambda out: np.save(out, np.eye(3))), "is a numpy array"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "is protected by a password"),
        (clinic().T.to_csv(), "its samples seem to be in columns"),
        (clinic().iloc[:, ::-1].T.to_csv(header=False), "its samples seem to be in columns"),
        (bytes(99), "is not a table that heldout reads"),
        ('[{"a": 1, "label": "no"}', "could not be read as JSON"),
        ("[[1, 2], [3, 4]]", "is JSON, but no table"),
        (FORMS["Stata"](clinic())[:-200], "could not be read as a Stata file"),
        (zipped({"train.csv": "", "test.csv": ""}), "a zip archive with train.csv and test.csv"),
        (gzip.compress(text(clinic()).encode())[:-20], "could not be read as a compressed file"),
        (binary(clinic().to_parquet)[:-20], "could not be read as Parquet"),
        (FORMS["xlsx"](clinic())[:-20], "could not be read as a workbook"),
        (text(clinic()).replace(",yes", ',"yes', 1), "line 4 of t.csv has a quote that does not close"),
        (text(clinic()).replace(",yes", ",1,yes", 1), "line 4 of t.csv has 6 cells, but the table has 5"),
        (text(clinic()).replace("change,", "", 1), "has 4 names, but its rows have 5 cells"),
        ("a,label\n" + "".join(f"{i} kg,no\n" for i in range(20)) + "9 lb,yes\n" * 2, "'9 lb' has another unit"),
        ("a;label\n" + "950;no\n1.200;yes\n" * 5, "line 3 .* decimal or a thousands separator"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_file_that_cannot_be_read_says_why(content, message):
    with pytest.raises(HeldoutError, match=message):
        read(content)
