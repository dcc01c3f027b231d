"""Tables to test with, most with a known kind of dependence between their rows."""

import numpy as np
import pandas as pd

from heldout.core.config import OtherColumns, parse_dataset
from heldout.data.prepare import prepare
from heldout.tasks import TASKS
from tests.helpers import frame_of


def prepared(frame, *, folds=None, external=None, **keys):
    """The table and card of a DataFrame."""
    keys = {"source": "t", "label": "label", "external": None if external is None else "e"} | keys
    dataset, others = parse_dataset(keys, "datasets.t"), OtherColumns(folds=folds)
    return prepare(frame, dataset, "datasets.t", [*TASKS.values()], external=external, other_columns=others)


def noise(rows, width, seed=0):
    """Features that say nothing of a label of two classes."""
    rng = np.random.default_rng(seed)
    return frame_of(rng.normal(size=(rows, width)).round(2), rng.integers(2, size=rows))


def shuffled(frame):
    return frame.sample(frac=1, random_state=0).reset_index(drop=True)


COLUMNS = {
    "measured": lambda z: z.round(3),
    "skewed": lambda z: np.exp(z).round(2),
    "whole": lambda z: (10 * z + 50).round(),
    "few-valued": lambda z: (1.2 * z + 3).round().clip(1, 5),
    "sparse": lambda z: np.where(z > 1.2, (3 * z).round(1), 0),
    "flag": lambda z: 1.0 * (z > 1),
    "category": lambda z: (1.5 * z + 3).round().clip(0, 6),
}


def independent_rows(seed):
    """Of any size and strength of signal; shuffled, or sorted by the label, a feature or both."""
    rng = np.random.default_rng(seed)
    rows, width = rng.choice([60, 150, 400, 1000, 3000]), rng.choice([2, 3, 5, 8, 15, 40])
    correlation = rng.choice([0, 0, 0.5, 0.8, 0.95, 0.99])
    latent = correlation**0.5 * rng.normal(size=(rows, 1)) + (1 - correlation) ** 0.5 * rng.normal(size=(rows, width))
    kinds = np.resize(rng.choice(list(COLUMNS), width if rng.random() < 0.3 else 1), width)
    values = np.column_stack([COLUMNS[kind](z) for kind, z in zip(kinds, latent.T, strict=True)])
    risk = (values / (values.std(axis=0) + 1e-9)) @ (rng.normal(size=width) if rng.random() < 0.5 else np.eye(width)[0])
    risk = risk / (risk.std() + 1e-9) * rng.choice([0, 1, 2, 5]) + rng.logistic(size=rows)
    labels = np.digitize(risk, np.quantile(risk, [[0.5], [0.8], [0.93], [0.33, 0.66]][rng.integers(4)]))
    values[rng.random(values.shape) < rng.choice([0, 0, 0, 0.1])] = np.nan
    frame = frame_of(values, labels).astype({f"x{j}": "category" for j in np.flatnonzero(kinds == "category")})
    return frame.sort_values([[], ["label"], ["x0"], ["label", "x0"]][rng.integers(4)], kind="stable")


def small_classes(seed):
    """2 to 100 classes of a few independent rows each, with a common size factor and a strong category or without."""
    rng = np.random.default_rng(seed)
    classes, each, width = rng.choice([2, 3, 10, 30, 100]), rng.choice([5, 8, 20, 50]), rng.choice([2, 5, 12])
    labels = np.repeat(np.arange(classes), min(each, 1000 // classes))
    shape = rng.choice([0.5, 2, 10]) * rng.normal(size=(classes, width))[labels] + rng.normal(size=(len(labels), width))
    size = rng.lognormal(0, rng.choice([0, 0.3, 1]), (len(labels), 1))
    frame = frame_of((size * (50 + shape)).round(2), [f"k{label}" for label in labels])
    if levels := rng.choice([0, 1, 3, 10]):
        kinds = np.where(rng.random(len(labels)) < 0.95, labels, rng.permutation(labels)) * levels
        frame["kind"] = [f"c{kind % 30}" for kind in kinds + rng.integers(levels, size=len(labels))]
    return shuffled(frame).sort_values([[], ["label"], ["x0"], ["label", "x0"]][rng.integers(4)], kind="stable")


def subjects(count=100, each=4, noise=0.2, width=8, seed=0):
    """Rows that scatter around their subject's, whose label is chance; and each row's subject."""
    rng = np.random.default_rng(seed)
    subject = np.repeat(np.arange(count), each)
    values = rng.normal(size=(count, width))[subject] + noise * rng.normal(size=(len(subject), width))
    return frame_of(values.round(3), rng.integers(2, size=count)[subject]), subject


def with_id(name, spell, **shape):
    """Subjects with a column that `spell` writes from each row's subject and number."""
    frame, subject = subjects(**shape)
    codes = np.random.default_rng(0).permutation(10 * len(subject))[subject]
    return frame.assign(**{name: [spell(code, row) for row, code in enumerate(codes)]}), subject


def with_rising(name, start, step):
    """Noise that is sorted by class, with a column that rises by uneven steps."""
    values = start + step * np.random.default_rng(0).integers(1, 9, 400).cumsum()
    return noise(400, 4).assign(label=1 * (np.arange(400) >= 250), **{name: values})


def readings(rows=1500, run=75, memory=1.0, seed=0):
    """Features that drift, and a label that changes now and then for no reason."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, 4))
    for row in range(1, rows):
        values[row] += memory * values[row - 1]
    when = pd.date_range("2020-01-01", periods=rows, freq="min")
    return frame_of(values.round(2), np.arange(rows) // run % 2).assign(when=when)


def oversampled(common=450, rare=50, width=5, levels=5):
    """Survey answers, with rows of the rare class drawn again until the classes are as large."""
    rng = np.random.default_rng(0)
    rows = np.append(np.arange(common + rare), rng.integers(common, common + rare, common - rare))
    return frame_of(rng.integers(1, levels + 1, (common + rare, width))[rows], 1 * (rows >= common)), rows


def jittered(common=600, rare=60):
    """Noise, with rows of the rare class drawn again and moved a little."""
    rng = np.random.default_rng(0)
    rows = np.append(np.arange(common + rare), rng.integers(common, common + rare, common - rare))
    values = rng.normal(size=(common + rare, 6))[rows] + 0.3 * rng.normal(size=(len(rows), 6))
    return shuffled(frame_of(values.round(3), 1 * (rows >= common)))


def smoted(common=400, rare=60, width=8, decimals=5, scale=1):
    """Noise, with rows of the rare class added between each and one of its five nearest."""
    rng = np.random.default_rng(0)
    values = (scale * rng.normal(size=(common + rare, width))).round(decimals)
    own = values[common:]
    neighbours = ((own[:, None] - own) ** 2).sum(axis=2).argsort(axis=1)[:, 1:6]
    start = rng.integers(rare, size=common - rare)
    end = neighbours[start, rng.integers(5, size=len(start))]
    made = own[start] + rng.random((len(start), 1)) * (own[end] - own[start])
    return frame_of(np.vstack([values, made.round(decimals)]), 1 * (np.arange(2 * common) >= common))
