"""What the card says of the rows, and what it must not say."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from heldout.core.privacy import hidden_counts
from tests.data.helpers import clinics, prepared, with_column
from tests.studies import make_frame


def test_the_participants_by_outcome():
    frame = clinics()[0]
    lines = {line[0]: line[1:] for line in prepared(frame)[1].participants}
    for (_, rows), age, women in zip(
        frame.groupby("label"), lines["age, median (quartiles)"], lines["sex: f"], strict=True
    ):
        assert age == "{:.3g} ({:.3g} to {:.3g})".format(*rows.age.quantile([0.5, 0.25, 0.75]))
        assert women == f"{(rows.sex == 'f').sum()} ({(rows.sex == 'f').mean():.0%})"


def test_the_card_quotes_nothing_that_few_rows_hold():
    ours, theirs = (frame.assign(dx="flu", sparse=0.0, lab=np.nan) for frame in clinics())
    ours.loc[:8, "dx"], ours.loc[9:99, "dx"], theirs.loc[400, "dx"] = "Zyxitis", "cold", "Qwertosis"
    ours.loc[3, "sparse"], ours.loc[:3, "lab"] = 73_519, [86_421, 86_422, 86_421, 86_423]
    table, card = prepared(ours, external=theirs, subgroups=["dx", "sparse", "lab", "id"])
    shared = repr([card, [own.levels for own in table.subgroups.values()]]).replace(",", "")
    assert not [secret for secret in ("Zyx", "Qwert", "735", "864", "P3") if secret in shared]
    # Were the rare level alone hidden, subtraction would give its count.
    hidden = [line[0] for line in card.participants if line[0].startswith("dx") and line[1] == "\u2013"]
    assert hidden == ["dx: cold", "dx: (other)", "dx: (missing)"]


@given(arrays(np.int64, st.tuples(st.integers(1, 6), st.integers(1, 5)), elements=st.integers(0, 60)))
def test_no_total_gives_a_hidden_count_away(counts):
    hidden = hidden_counts(counts)
    assert hidden[counts < 10].all()
    assert hidden.any() == (counts < 10).any()
    for line, flags in [*zip(counts, hidden, strict=True), *zip(counts.T, hidden.T, strict=True)]:
        assert flags.all() or not flags.any() or (flags.sum() > 1 and line[flags].sum() >= 10)


def test_subtraction_does_not_give_one_persons_outcome():
    frame = make_frame(300, features=1).assign(sex=["nonbinary", *np.resize(["female", "male", "male"], 299)])
    lines = {line[0]: line[1:] for line in prepared(frame)[1].participants}
    assert lines["sex: female"] == lines["sex: (other)"] == ["\u2013"] * 2
    assert "\u2013" not in lines["sex: male"]


def test_a_rare_class_has_no_name_count_or_line_outside_the_terminal():
    card = with_column(["flu"] * 110 + ["cold"] * 57 + ["syphilis"] + ["cough"] * 32, "label", rows=200)[1]
    assert card.label_summary == "cold (57), cough, flu (110) and 1 class of fewer than 10 rows"
    assert card.participants[:2] == [["", "cold", "flu", "(other)"], ["Rows", "57", "110", "33"]]
    assert "line" not in " ".join(card.describe())
    assert "line 169" in " ".join(card.describe(private=True))


def test_few_events_are_not_counted():
    card = with_column(["no"] * 195 + ["yes"] * 5, "label", rows=200)[1]
    assert card.label_summary == "no and yes; the positive class is yes"
    assert card.participants[:2] == [["", "All"], ["Rows", "200"]]
    assert [line[0] for line in card.participants[2:]] == ["x1, median (quartiles)"]


def test_a_label_that_is_mostly_zero_is_described_by_how_often():
    frame = make_frame(400, features=2).assign(label=np.where(np.arange(400) < 60, np.arange(400) + 0.5, 0))
    assert prepared(frame, task="regression")[1].label_summary == "a number, which is 0 in 340 rows"
    assert prepared(frame[53:], task="regression")[1].label_summary == "a number, which is 0 in most rows"


def test_with_many_classes_both_tables_of_participants_have_one_column():
    frame = make_frame(460, features=2).assign(label=[*np.resize([*"abcdefghij"], 430), *"a" * 30])
    assert prepared(frame[:400], external=frame[400:])[1].participants[0] == ["", "All", "External All"]
