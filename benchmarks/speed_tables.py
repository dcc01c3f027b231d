"""The tables that `speed` times: public ones found anywhere under $HELDOUT_TABLES, or else generated ones."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from tests.studies import make_frame


class TableFile(NamedTuple):
    path: Path
    label: str
    title: str

    @property
    def keys(self):
        """electricity's rows are in time order. Every side gets plain random splits there, as PyCaret's are."""
        return {"independent": True} if self.path.stem == "electricity" else {}


def numeric_label_frame(rows):
    frame = make_frame(rows)
    noise = np.random.default_rng(1).normal(size=rows)
    return frame.assign(label=(np.log(frame.x1) * frame.x2 / 10 + 5 * frame.label + noise).round(3))


def text_frame(rows):
    """Each row has a note of 25 words, and one class uses the commonest words less often."""
    frame, rng = make_frame(rows), np.random.default_rng(1)
    vocabulary = np.array(["".join(letters) for letters in rng.choice([*"aeioubdklmnprst"], (3000, 6))])
    ranks = rng.zipf(1.3 - 0.05 * frame.label.to_numpy()[:, None], (rows, 25)) % len(vocabulary)
    frame.insert(0, "note", [" ".join(words) for words in vocabulary[ranks]])
    return frame


# The public table's name, as OpenML gives it, then the rows and the maker of the table that stands in for it.
TABLES = {
    "small": ("credit-g", 1_000, make_frame),
    "medium": ("phoneme", 5_000, make_frame),
    "large": ("electricity", 45_000, make_frame),
    "regression": ("space_ga", 5_000, numeric_label_frame),
    "text": ("imdb_genre", 1_000, text_frame),
    "million": (None, 1_000_000, make_frame),
}


def find_table(key, folder):
    """A CSV file with the label last. A generated one is written into `folder`."""
    name, rows, make = TABLES[key]
    public = os.environ.get("HELDOUT_TABLES")
    if name and public and (path := next(Path(public).resolve().rglob(f"{name}.csv"), None)):
        frame = pd.read_csv(path)
    else:
        name, path, frame = "generated", folder / f"{key}.csv", make(rows)
        frame.to_csv(path, index=False)
    return TableFile(path, frame.columns[-1], f"{name}, {len(frame):,} x {frame.shape[1] - 1}")
