"""No hash in git is of the labels alone: with a few events, every way to place them could be tried."""

import re

import numpy as np
import pandas as pd

from heldout.project.tracking.pairing_keys import pairing_keys
from heldout.splitting import Partition
from tests.helpers import edit_params, table_of
from tests.studies import run


def hashes_in_git(study):
    text = "".join((study / name).read_text() for name in ("dvc.lock", "plots/fingerprint.json"))
    return set(re.findall(r"\b[0-9a-f]{16,}", text))


def test_tables_with_the_same_labels_share_no_hash_that_depends_on_them(small_study):
    """The model ignores the features, so its predictions follow from the labels, as the splits do."""
    table = small_study / "data/input/table.csv"
    edit_params(small_study, {"classifiers": {"constant": {"model": "sklearn.dummy.DummyClassifier"}}})
    edit_params(small_study, {"datasets.table.zero_is_missing": []})
    (small_study / "dvc.lock").unlink()

    def hashes_for(features_seed, labels):
        features = np.random.default_rng(features_seed).normal(size=(100, 2)).round(3)
        pd.DataFrame(features, columns=["a", "b"]).assign(label=labels).to_csv(table, index=False)
        run(small_study, "dvc", "repro", "score")
        return hashes_in_git(small_study)

    events = np.isin(np.arange(100), [3, 17, 40, 41, 88]).astype(int)
    studied, right_guess, wrong_guess = hashes_for(0, events), hashes_for(1, events), hashes_for(1, np.roll(events, 1))
    assert len(studied - right_guess) > 5
    assert studied & right_guess == studied & wrong_guess


def test_a_column_that_is_easy_to_guess_gives_no_pairing_key():
    rng, rows = np.random.default_rng(0), np.arange(3000)
    easy = [rows, rows % 31, np.ones(3000), np.isin(rows, [5, 900, 2001]), rows // 500]
    splits, labels = [Partition(3000, rows[::5])], rows % 2

    def keys(*columns):
        return pairing_keys(table_of(np.column_stack(columns).astype(float), labels), splits, b"the source")

    assert len(keys(*easy)) == 1
    assert len(keys(*easy, rng.normal(size=3000), rng.integers(0, 2, 3000))) == 3
