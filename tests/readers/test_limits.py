"""Past a limit, the real command refuses by name, under a cap on memory and processor time."""

import gzip
import sys

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.leaks.generated import binary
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


CASES = {
    "1,073,741,824 bytes when unpacked": lambda: gzip.compress(b"1,0\n" * 2**22) * 200,
    "10,000,000 rows": lambda: b"a,label\n" + b"1,0\n2,1\n" * 5_000_001,
    "25,000 columns": lambda: b"label" + b",a" * 500_000 + b"\n" + (b"0" + b",1" * 500_000 + b"\n") * 3,
    "200,000,000 cells": sparse_workbook,
    "100 classes": lambda: ("a,label\n" + "".join(f"{i % 7},c{i % 101}\n" for i in range(999))).encode(),
    "50,000 category levels": lambda: (
        "type_id,label\n" + "".join(f"{i // 5},{i % 2}\n" for i in range(250_005))
    ).encode(),
    "1,073,741,824 bytes when unpacked. Study": repetitive_parquet,
    "1,073,741,824 bytes.": lambda: None,
}


@pytest.mark.parametrize("limit", CASES)
def test_a_limit_is_named(limit, tmp_path):
    with (tmp_path / "table").open("wb") as file:
        content = CASES[limit]()
        file.truncate(2**34) if content is None else file.write(content)
    capped = ["sh", "-c", 'ulimit -d 1000000 && ulimit -t 20 && exec "$@"', "sh", sys.executable, "-m", "heldout"]
    arguments = ["init", tmp_path / "study", "--data", tmp_path / "table", "--label", "label"]
    assert f"past the limit of {limit}" in run(ROOT, *capped, *arguments, check=False, OPENBLAS_NUM_THREADS="1")
    assert not (tmp_path / "study").exists()
