"""Labels, features, and what must not be learned from."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml

from heldout.core.config import Dataset
from heldout.core.errors import HeldoutError
from heldout.data.columns.missing import mark_missing
from heldout.data.leaks.giveaways import gap_code, zeros_look_like_gaps
from tests.helpers import names, read
from tests.studies import make_frame


def with_column(values, name="extra", rows=40, **keys):
    return read(make_frame(rows, features=1).assign(**{name: np.resize(np.array(values, dtype=object), rows)}), **keys)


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
    assert card.notes == ["Dropped 5 rows without a label."]


@pytest.mark.parametrize(
    ("labels", "keys", "message"),
    [
        (np.arange(40) * 1.5, {}, "looks continuous"),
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


@pytest.mark.parametrize("numbers", [np.arange(20) * 1.25, np.arange(20) * 7, [1, 2], ["1,5", "22,25"]], ids=str)
@pytest.mark.parametrize("bad", ["22.880.000.000", "about 5", "inf"])
def test_a_faulty_cell_among_numbers_is_an_error(numbers, bad):
    cells = np.resize(np.array(numbers, dtype=object), 40)
    cells[[6, 30]] = bad
    with pytest.raises(HeldoutError, match=f"line 8 of t.csv, column 'extra': '{bad}'"):
        with_column(cells)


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
        ("remark", [f"felt a good deal better on day {i}" for i in range(25)], "free text"),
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


def test_free_text_alone_is_refused_without_advice_that_fails():
    with pytest.raises(HeldoutError, match="heldout does not learn from") as error:
        with_column([f"felt a good deal better on day {i}" for i in range(40)], "x1")
    assert "keep" not in str(error.value)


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


def test_a_row_without_its_group_is_an_error():
    with pytest.raises(HeldoutError, match=r"line 4 of t\.csv has no value there"):
        with_column(["a", "b", ""], group="extra")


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
    [finding] = read(make_frame(200).assign(leak=leak))[1].findings
    assert finding.startswith("leak alone predicts the label almost perfectly")


def test_a_class_of_one_row_is_pointed_at():
    assert "class on line 41 has one row" in with_column(["no", "yes"] * 19 + ["no", "maybe"], "label")[1].notes[0]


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
