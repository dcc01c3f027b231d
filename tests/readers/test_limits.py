"""Past a limit, reading stops and names the limit, under a cap on memory and processor time."""

import gzip
import io
import sys
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from tests.readers.files import binary, workbook_of
from tests.studies import ROOT, run


def sparse_workbook():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    return binary(book.save)


def repetitive_parquet():
    """Some kilobytes that stand for 10 GB of text."""
    rows = np.zeros(100_000, dtype=np.int32)
    table = pa.table({"a": pa.DictionaryArray.from_arrays(rows, ["x" * 100_000]), "label": rows})
    return binary(lambda out: pq.write_table(table, out, store_schema=False))


def repetitive_feather():
    rows = pa.DictionaryArray.from_arrays(np.zeros(100_000, dtype=np.int32), ["x" * 100_000])
    return binary(pa.table({"a": rows}).to_pandas().to_feather)


def repetitive_workbook():
    """One shared text of 5 MB in 1,000 cells."""
    cell = b'<c r="A%d" t="s"><v>0</v></c>'
    rows = b"".join(b'<row r="%d">' % row + cell % row + b"</row>" for row in range(1, 1001))
    parts = {
        "xl/worksheets/sheet1.xml": b"<worksheet><sheetData>" + rows + b"</sheetData></worksheet>",
        "xl/sharedStrings.xml": b"<sst><si><t>" + b"x" * 5_000_000 + b"</t></si></sst>",
    }
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook_of(one=[["a"]]))) as old, zipfile.ZipFile(out, "w") as new:
        for name, content in ({name: old.read(name) for name in old.namelist()} | parts).items():
            new.writestr(name, content, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def many_levels():
    return ("type_id,label\n" + "".join(f"{i // 5},{i % 2}\n" for i in range(250_005))).encode()


UNPACKED = "1,073,741,824 bytes when unpacked"
CASES = [
    (UNPACKED, lambda: gzip.compress(b"1,0\n" * 2**22) * 200),
    (UNPACKED, repetitive_parquet),
    (UNPACKED, repetitive_feather),
    (UNPACKED, repetitive_workbook),
    ("10,000,000 rows", lambda: b"a,label\n" + b"1,0\n2,1\n" * 5_000_001),
    ("10,000,000 rows", lambda: gzip.compress(b"[" + b"{}," * 11_000_000 + b"{}]")),
    ("25,000 columns", lambda: b"label" + b",a" * 500_000 + b"\n" + (b"0" + b",1" * 500_000 + b"\n") * 3),
    ("25,000 columns", lambda: b"1 1:2 999999999:1\n" * 9),
    ("200,000,000 cells", sparse_workbook),
    ("100 classes", lambda: ("a,label\n" + "".join(f"{i % 7},c{i % 101}\n" for i in range(999))).encode()),
    ("50,000 category levels", many_levels),
    ("1,073,741,824 bytes.", lambda: None),
]
READ_EACH = """
import sys, heldout
for path in sys.argv[1:]:
    try:
        heldout.compare(path, "label")
    except heldout.HeldoutError as error:
        print("refused:", error)
"""


def test_a_limit_is_named_before_memory_runs_out(tmp_path):
    paths = [tmp_path / str(index) for index in range(len(CASES))]
    for path, (_, make) in zip(paths, CASES, strict=True):
        with path.open("wb") as file:
            content = make()
            file.truncate(2**34) if content is None else file.write(content)
    capped = ["sh", "-c", 'ulimit -d 1200000 && ulimit -t 40 && exec "$@"', "sh", sys.executable, "-c", READ_EACH]
    lean = {"OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}  # both would reserve much memory
    refusals = run(ROOT, *capped, *paths, **lean).split("refused:")[1:]
    for refusal, (limit, _) in zip(refusals, CASES, strict=True):
        assert f"past the limit of {limit}" in refusal
