"""The external table, and subgroups in both tables."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from heldout import HeldoutError
from heldout.project.storage.tables import load_card, load_for_scoring, load_table, save_prepared
from tests.data.helpers import clinics, prepared
from tests.studies import make_frame


def test_external_rows_are_read_as_the_studys():
    ours, theirs = clinics()
    expected = prepared(pd.concat([ours, theirs]), group="site")[0]
    theirs["label"] = theirs.label.mask(theirs.index == 402)
    saved = theirs[theirs.columns[::-1]].assign(sex=theirs.sex.str.lower()).to_csv(sep=";", decimal=",", index=False)
    external = prepared(ours, external=saved.encode(), group="site")[0].external
    rows = np.delete(np.arange(200), 2)
    assert_array_equal(external.positions, rows)
    assert_array_equal(external.values, expected.values[400 + rows])
    assert_array_equal(external.target, expected.target[400 + rows])
    assert_array_equal(external.groups, rows // 100)
    assert external.ids["id"].to_pylist() == [f"P{400 + row}" for row in rows]


@pytest.mark.parametrize(
    ("spoil", "keys", "message"),
    [
        (lambda ours, theirs: pd.concat([theirs, ours[7:8]]), {}, "shares 1 of its rows .* row 201"),
        (lambda ours, theirs: ours, {"independent": True}, "shares 400 of its rows"),
        (lambda ours, theirs: theirs.replace({"site": {4: 0}}), {"group": "site"}, "shares 1 groups? of site"),
        (lambda ours, theirs: theirs.drop(columns="label"), {}, "no column 'label'"),
        (lambda ours, theirs: theirs.replace({"label": {1: 2}}), {}, "'2' is none of the study's labels"),
        (lambda ours, theirs: theirs.assign(label=0), {}, "fewer than two classes"),
        (lambda ours, theirs: theirs.drop(columns="x2"), {}, "no column 'x2'"),
    ],
)
def test_a_fault_in_the_external_table(spoil, keys, message):
    ours, theirs = clinics()
    with pytest.raises(HeldoutError, match=message):
        prepared(ours, external=spoil(ours, theirs), **keys)


def test_found_subjects_may_not_be_in_both_tables():
    ours, theirs = (frame.assign(patient=np.arange(len(frame)) // 2) for frame in clinics())
    with pytest.raises(HeldoutError, match="shares 100 groups of patient"):
        prepared(ours, external=theirs)


@pytest.mark.parametrize("shape", [{"features": 3, "levels": 3}, {"features": 6, "levels": 4}])
def test_few_valued_rows_coincide_by_nature(shape):
    frame = make_frame(1500, **shape)
    assert len(prepared(frame[:1000], external=frame[1000:])[0].external.target) == 500
    with pytest.raises(HeldoutError, match="shares 500 of its rows"):
        prepared(frame, external=frame[1000:])


def test_shifts_are_standardised_differences():
    ours, theirs = (frame.drop(columns="site") for frame in clinics())
    assert prepared(ours, external=theirs)[1].shifts == []
    theirs = theirs.assign(age=theirs.age - 15, x1=theirs.x1.mask(theirs.index % 2 == 0), sex="m", x3=theirs.x3 * 1000)
    card = prepared(ours, external=theirs)[1]
    shifts = {shift.feature: shift for shift in card.shifts}
    changes = {"age": "lower", "x1": "more often missing", "sex": "other shares of its levels", "x3": "higher"}
    assert {name: shift.change for name, shift in shifts.items()} == changes
    expected = (ours.age.mean() - theirs.age.mean()) / np.sqrt((ours.age.var() + theirs.age.var()) / 2)
    assert shifts["age"].size == pytest.approx(expected, abs=0.01)
    assert card.caveats[-1].startswith("In the external table, x3 is about 1,000 times larger")


def test_subgroups_are_banded_and_pooled_alike_in_both_tables():
    ours, theirs = clinics()
    ours.loc[:4, "sex"], ours.loc[5:6, "sex"] = "rare", ""
    table, _ = prepared(ours, external=theirs, subgroups=["sex", "age"], drop=["sex"])
    assert table.subgroups["sex"].levels == ("f", "m", "(other)", "(missing)")
    assert table.subgroups["sex"].codes[3:9].tolist() == [2, 2, 3, 3, 1, 0]
    levels = table.subgroups["age"].levels
    cuts = [int(level.split()[0]) for level in levels[1:]]
    assert (levels[0], levels[3]) == (f"under {cuts[0]}", f"{cuts[2]} or more")
    assert_allclose(cuts, ours.age.quantile([0.25, 0.5, 0.75]), atol=1)
    for own, frame in [(table, ours), (table.external, theirs)]:
        assert own.subgroups["age"].levels == levels
        assert_array_equal(own.subgroups["age"].codes, np.digitize(frame.age, cuts))


def test_the_stored_table_is_the_prepared_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ours, theirs = clinics()
    table, card = prepared(ours, external=theirs.drop(columns="site"), subgroups=["sex"], group="site", time="age")
    save_prepared(table, card)
    loaded, scoring = load_table(), load_for_scoring()
    assert (load_card(), scoring.sites.levels, loaded.external.groups) == (card, ("0", "1", "2", "3"), None)
    assert_array_equal(loaded.times, ours.age)
    assert_array_equal(loaded.groups, ours.site)
    for own, with_values, with_annex in [(table, loaded, scoring), (table.external, loaded.external, scoring.external)]:
        assert_array_equal(with_values.values, own.values)
        assert_array_equal(with_annex.target, own.target)
        assert_array_equal(with_annex.positions, own.positions)
        assert_array_equal(with_annex.subgroups["sex"].codes, own.subgroups["sex"].codes)
        assert with_annex.ids == own.ids


def test_external_rows_without_a_label_are_a_caveat():
    ours, theirs = clinics()
    card = prepared(ours, external=theirs.assign(label=theirs.label.mask(theirs.index < 482)), drop="site")[1]
    assert card.external_rows == 118
    assert card.caveats[0].startswith("82 external rows without a label (41%) were dropped")


def test_a_numeric_label_must_have_the_same_unit_in_both_tables():
    ours, theirs = clinics()
    ours["label"] = [f"{age} kg" for age in ours.age + ours.index % 50]
    assert_array_equal(prepared(ours, external=theirs.assign(label=theirs.age))[0].external.target, theirs.age)
    with pytest.raises(HeldoutError, match="gives label in lb, but the study's table gives it in kg"):
        prepared(ours, external=theirs.assign(label=[f"{age} lb" for age in theirs.age]))


def test_a_code_without_a_value_label_spoils_only_its_own_cell():
    def spss(frame):
        labels = {"sex": {1: "female", 2: "male"}, "label": {0: "well", 1: "ill"}}
        with tempfile.TemporaryDirectory() as folder:
            pyreadstat.write_sav(frame, path := Path(folder, "t.sav"), variable_value_labels=labels)
            return path.read_bytes()

    frame = make_frame(200, features=2).assign(sex=[1, 2] * 99 + [1, 9])
    table, _ = prepared(spss(frame[:100]), external=spss(frame[100:]))
    assert table.schema.features[2].levels == ("female", "male")
    assert_array_equal(table.external.values[-3:, 2], [1, 0, np.nan])


def test_a_value_near_zero_is_in_range_for_a_column_with_both_signs():
    ours, theirs = (frame.drop(columns="site") for frame in clinics())
    ours["change"] = np.resize([-2.0, -0.5, 0.5, 2.0], len(ours))
    theirs["change"] = np.resize([-2.0, -0.5, 0.5, 2.0, 0.001], len(theirs))
    assert prepared(ours, external=theirs)[1].caveats == []
