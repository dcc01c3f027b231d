"""A table comes back from disk as it went in."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from heldout import HeldoutError
from heldout.project.storage import tables
from heldout.project.storage.given import save_given, with_given
from tests.helpers import table_of
from tests.studies import make_table


def test_every_column_of_both_tables_comes_back(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_ROWS_PER_PART", 16)
    rng = np.random.default_rng(0)
    external = replace(table_of(*make_table(20, seed=1)), supplied={"score": rng.random(20)})
    columns = {"groups": np.arange(50) // 2, "times": rng.random(50), "weights": rng.random(50), "folds": np.arange(50)}
    table = replace(
        table_of(*make_table(50, gaps=0.1)), external=external, supplied={"score": rng.random(50)}, **columns
    )
    tables.save_table(table, tmp_path / "table.parquet")
    loaded = tables.load_table(tmp_path / "table.parquet")
    for before, after in zip(table.with_external(), loaded.with_external(), strict=True):
        assert after.schema == before.schema
        for name in ["values", "target", "supplied", *columns]:
            np.testing.assert_equal(getattr(after, name), getattr(before, name))


def test_given_columns_keep_their_dtypes(tmp_path):
    frame = pd.DataFrame(
        {
            "text": ["", "a b", None],
            "count": pd.array([1, None, 3], dtype="Int64"),
            "band": pd.cut([1, 5, 9], [0, 2, 4, 10]),
            "level": pd.Categorical([3, 1, 3], categories=[3, 2, 1]),
            "day": pd.date_range("2020-01-01", periods=3, tz="UTC"),
        }
    )
    table = table_of(np.zeros((3, 1)), np.arange(3))
    external = replace(table, given=dict(frame[["text"]].items()))
    save_given(replace(table, given=dict(frame.items()), external=external), tmp_path / "given")
    loaded = with_given(replace(table, external=table), tmp_path / "given")
    pd.testing.assert_frame_equal(pd.DataFrame(loaded.given), frame)
    pd.testing.assert_frame_equal(pd.DataFrame(loaded.external.given), frame[["text"]])


def test_a_column_of_mixed_types_is_refused_by_name(tmp_path):
    table = replace(table_of(np.zeros((2, 1)), np.arange(2)), given={"dose": pd.Series([1, "two"])})
    with pytest.raises(HeldoutError, match=r"several types.*dose"):
        save_given(table, tmp_path / "given")
