"""What each column is taken for, and what must not be learned from."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml

from heldout import HeldoutError
from heldout.core.config import Dataset
from heldout.data.columns.missing import gap_code, mark_missing, zeros_look_like_gaps
from tests.data.helpers import prepared, sentences, with_column
from tests.helpers import as_bytes, names, read
from tests.studies import make_frame


@pytest.mark.parametrize("numbers", [np.arange(20) * 1.25, np.arange(20) * 7, [1, 2], ["1,5", "22,25"]], ids=str)
@pytest.mark.parametrize("bad", ["22.880.000.000", "about 5", "inf"])
def test_a_faulty_cell_among_numbers_is_an_error(numbers, bad):
    cells = np.resize(np.array(numbers, dtype=object), 40)
    cells[[6, 30]] = bad
    with pytest.raises(HeldoutError, match=f"line 8 of t.csv, column 'extra': '{bad}'"):
        with_column(cells)


@pytest.mark.parametrize(
    "cells",
    [
        [" $1,200.50 ", " $(4.00)", " $-   "],
        [" $   1,200.50 ", " $      (4.00)", " $         -   "],
        ["$1,200.50", "($4.00)", "$0.00"],
        [" 1.200,50 € ", "-4,00 € ", " -   € "],
    ],
)
def test_amounts_in_a_spreadsheets_accounting_format(cells):
    assert with_column(cells)[0].values[:3, 1].tolist() == [1200.5, -4, 0]


def test_missing_markers_and_categorical():
    table, _ = with_column([1, -99, "unknown", 2, "-99.0"], missing_markers=[-99, "unknown"])
    assert np.isnan(table.values[:5, 1]).tolist() == [False, True, True, False, True]
    assert with_column([10, 2], categorical="extra")[0].schema.features[1].levels == ("2", "10")


@pytest.mark.parametrize(
    "levels",
    [["1", "2", "3+"], ["A11", "A12"], ["10-19", "20-29"], ["1st", "2nd", "3rd"], ["1A", "2A"], ["02134", "90210"]],
)
def test_codes_with_digits_are_categories(levels):
    assert with_column(levels)[0].schema.features[1].levels == tuple(levels)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("id", range(1, 41), "row counter"),
        ("n", np.random.default_rng(0).permutation(40) + 100, "row counter"),
        ("code", [f"P{i}" for i in range(40)], "different in every row"),
        ("PatientID", [7, 9, 30, 41], "named as an id"),
        ("Subject", ["S1", "S2", "S3", "S4"], "named as an id"),
        ("contact", np.random.default_rng(0).integers(10**9, 10**10, 40), "phone numbers"),
        ("seen", ["2024-01-31", "2024-02-01"], "dates"),
        ("seen", ["31.01.2024", "1.2.2024"], "dates"),
        ("seen", ["3 Jan 2024", "Feb 4, 2024"], "dates"),
        ("visit_date", [45300, 45320], "dates"),
        ("time", np.random.default_rng(0).permutation(40) / 4, "dates"),
        ("policy_number", np.random.default_rng(0).integers(10**5, 10**6, 40), "named as an id"),
        ("x", np.random.default_rng(0).integers(10**5, 10**6, 40), "look like ids"),
        ("seen", [20240131 - i for i in range(25)], "timestamps"),
        ("claim no", np.random.default_rng(0).integers(10**4, 10**5, 40), "look like ids"),
    ],
)
def test_what_is_left_out_is_named_and_keep_overrides(name, values, reason):
    table, card = with_column(list(values), name)
    assert names(table) == ["x1"]
    assert pd.Series(card.describe()).str.match(f"Left out {name}: .*{reason}").any()
    assert names(with_column(list(values), name, keep=name)[0]) == ["x1", name]


@pytest.mark.parametrize("name", ["income", "lipid", "valid", "body mass index"])
def test_distinct_whole_numbers_are_a_feature(name):
    assert name in names(with_column(np.sort(np.random.default_rng(0).choice(90_000, 40, replace=False)), name)[0])


def test_an_id_of_a_few_kinds_is_a_category():
    table, _ = with_column([4, 2, 3, 1], "ward_type_id")
    assert table.schema.features[1].levels == ("1", "2", "3", "4")


@pytest.mark.parametrize("answer", ["tea", "None", "1"])
def test_ticked_against_blank_is_two_levels(answer):
    table, _ = with_column([answer, "", ""])
    assert table.schema.features[1].levels == ("(blank)", answer)
    assert table.values[:3, 1].tolist() == [1, 0, 0]


def test_amounts_in_thousands_and_millions():
    table, _ = with_column(["$4.1M", "$300K", "-", "$950", "$1.2B"])
    np.testing.assert_array_equal(table.values[:5, 1], [4_100_000, 300_000, np.nan, 950, 1_200_000_000])
    assert with_column([f"{i}m" for i in range(20)])[0].values[:3, 1].tolist() == [0, 1, 2]


def test_padded_numbers_are_codes_until_listed_as_numeric():
    assert "`numeric`" in with_column(["00142", "00091"])[1].notes[0]
    assert with_column(["00142", "00091"], numeric="extra")[0].values[:2, 1].tolist() == [142, 91]


def test_numbered_diagnoses_with_a_few_letters_are_categories():
    assert len(with_column([*range(101, 130), "V22", "E880"], rows=200)[0].schema.features[1].levels) == 31


def test_all_faults_come_together_with_a_fix_that_works():
    frame = make_frame(40, features=3).astype(object)
    frame.iloc[3, 0], frame.iloc[5, 1], frame.iloc[[7, 8], 2] = "*", "it's: #1", [np.inf, -np.inf]
    with pytest.raises(HeldoutError, match=r"(?s)'x1'.*'x2'.*'x3'") as error:
        read(frame)
    fix = yaml.safe_load(re.search("`(missing_markers: .*?)`", str(error.value))[1])
    assert np.isnan(read(frame, **fix)[0].values).sum(axis=0).tolist() == [1, 1, 2]


@pytest.mark.parametrize(
    "leak",
    [
        lambda f: f.x1 + 1000 * f.label,
        lambda f: f.x1.where(f.label == 1),
        lambda f: f.label.map({0: "home", 1: "ward"}),
    ],
    ids=["by size", "by being missing", "by level"],
)
def test_a_feature_that_gives_the_label_away_is_named(leak):
    [caveat] = read(make_frame(200).assign(leak=leak))[1].caveats
    assert "leak" in caveat


def test_the_notes_name_zeros_that_look_like_gaps_until_they_are_marked():
    frame = make_frame(100).assign(pulse=np.r_[np.zeros(12), np.arange(88) + 50.5])
    assert any("gaps in pulse (12)" in note for note in read(frame)[1].private_notes)
    assert not any("pulse" in note for note in read(frame, zero_is_missing=["pulse"])[1].private_notes)


def test_a_code_for_gaps_lies_far_from_the_other_values():
    ages = np.arange(20.0, 90)
    assert [gap_code(np.append(ages, last)) for last in (-999, 999, 99, np.nan)] == [-999, 999, None, None]


def test_zeros_are_marked_only_where_listed():
    table, _ = read("a,b,c,label\n" + "0,0,x,0\n1,2,y,1\n" * 5)
    marked = mark_missing(table, Dataset("t.csv", "label", (2,)), "d")
    assert np.isnan(marked.values).sum(axis=0).tolist() == [0, 5, 0]
    assert not np.isnan(table.values).any()
    with pytest.raises(HeldoutError, match="lists label, which is the label"):
        mark_missing(table, Dataset("t.csv", "label", ("label",)), "d")


def test_zeros_look_like_gaps_only_far_from_the_other_values():
    assert zeros_look_like_gaps(np.append(np.arange(60.0, 100), [0, 0]))
    assert not zeros_look_like_gaps(np.arange(40.0))
    assert not zeros_look_like_gaps(np.array([0.0, 100, 0, 100]))


RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("takings", np.round(10 ** RNG.uniform(5, 8, 1000))),
        ("takings", np.round(RNG.normal(550_000, 90_000, 1000))),
        ("north", np.round(RNG.normal(38_000_000, 4_000_000, 1000))),
        ("revenue", RNG.integers(10**7, 10**8, 1000)),
        ("class_rank", np.arange(1, 1001)),
        ("time", np.round(RNG.exponential(20_000, 1000))),
    ],
)
def test_a_measurement_is_a_feature_in_any_order_of_the_rows(name, values):
    frame = make_frame(1000, features=1).assign(**{name: values})
    for rows in (frame.sort_values(name), frame.sort_values(name)[::-1], frame.sample(frac=1, random_state=0)):
        assert names(prepared(as_bytes(rows), independent=True)[0]) == ["x1", name]


def test_the_order_of_the_rows_changes_no_reading():
    frame = make_frame(1000, features=1).assign(
        postal=[f"{10 * (i // 10) + 5000 + 9000 * (i < 900):05d}" for i in range(1000)],
        note=["ok"] * 300 + sentences(700),
        answer=["YES", "no", "No", "yes"] * 250,
    )
    forwards, backwards = (prepared(as_bytes(rows), independent=True)[0] for rows in (frame, frame[::-1]))
    assert forwards.schema == backwards.schema
    assert (forwards.schema.categorical[1], forwards.schema.text[2]) == (True, True)
