"""Which columns are free text, and that its words stay private."""

import itertools
import re

import numpy as np
import pytest

from heldout import HeldoutError
from tests.data.helpers import clinics, prepared, sentences, with_column
from tests.helpers import as_bytes
from tests.studies import make_frame

FIRST = ["Alba", "Bruno", "Chen", "Dara", "Emil", "Farah", "Goran", "Hana", "Ivo", "Jun"]
LAST = ["Novak", "O'Hara", "van Dam", "Silva-Reis", "Müller", "Okoro", "Ito", "Lind", "Rossi", "Kaya"]
PEOPLE = [f"{first} {last}" for first, last in itertools.product(FIRST, LAST)]
TITLES = [
    " ".join(words).strip()
    for words in itertools.product(
        ["Senior", "asst.", "Head of", ""], sentences(12, 1), ["officer", "Clerk II", "aide"]
    )
]


def kind_of(table, name):
    feature = {feature.name: feature for feature in table.schema.features}.get(name)
    return "left out" if feature is None else "text" if feature.is_text else "categories"


@pytest.mark.parametrize(
    ("name", "cells", "keys", "kind"),
    [
        ("note", sentences(200), {}, "text"),
        ("note", sentences(30) + [""] * 170, {}, "text"),
        ("note", ["".join(chr(0x4E00 + (i * k) % 997) for k in range(1, 12)) for i in range(200)], {}, "text"),
        ("job", TITLES, {}, "text"),
        ("subject", sentences(200, 3), {}, "text"),
        ("answer", sentences(5), {}, "categories"),
        ("town", [f"{name}ville" for name in PEOPLE[:10]], {}, "categories"),
        ("who", PEOPLE, {}, "categories"),
        ("who", [f"{name} {last}" for name in PEOPLE for last in ("Berg", "Diaz")], {}, "left out"),
        ("who", [f"{last}, Dr. {first} {k}." for first in FIRST for last in LAST[3:] for k in "ABC"], {}, "left out"),
        (
            "cast",
            [", ".join(names) for names in zip(PEOPLE, PEOPLE[::-1], PEOPLE, strict=True)],
            {"rows": 100},
            "left out",
        ),
        ("author", [name.lower() for name in PEOPLE], {"rows": 100}, "left out"),
        ("tube", [f"blood sample {i}" for i in range(200)], {}, "left out"),
        ("mail", [f"user{i}@example.org" for i in range(200)], {}, "left out"),
        ("name", PEOPLE, {"text": "name"}, "text"),
        ("note", sentences(200), {"keep": "note"}, "text"),
        ("job", TITLES, {"categorical": "job"}, "categories"),
        ("note", sentences(200), {"drop": "note"}, "left out"),
    ],
)
def test_prose_and_messy_names_of_things_are_text_but_ids_and_people_are_not(name, cells, keys, kind):
    assert kind_of(with_column(cells, name, **{"rows": 200} | keys)[0], name) == kind


def test_a_table_of_text_alone_is_read():
    messages = [*sentences(57), "", "same words", "same words"]
    table, _ = prepared(as_bytes(make_frame(60)[["label"]].assign(message=messages)))
    assert table.inputs.frame().message.tolist() == messages
    hashes = table.values[:, 0]
    assert (np.isnan(hashes[57]), hashes[58] == hashes[59], len(set(hashes[:57]))) == (True, True, 57)


def test_no_word_of_the_text_is_in_the_card_or_the_schema():
    ours, theirs = clinics()
    ours["note"], theirs["note"] = sentences(30) * 10 + [""] * 100, sentences(200, seed=1)
    table, card = prepared(ours, external=theirs, independent=True)
    assert kind_of(table, "note") == "text"
    assert not re.search("zor|qui|vex|pla(bel|dax|tig)|mun", repr([card, table.schema]))
    with pytest.raises(HeldoutError, match="subgroups lists note, which is free text"):
        prepared(ours, subgroups=["note"], independent=True)
