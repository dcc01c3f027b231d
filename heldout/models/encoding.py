"""Turn any table into a modest number of well-scaled columns without gaps, for the models that train on folds."""

from dataclasses import dataclass

import numpy as np

from heldout.core.inputs import take_rows
from heldout.core.stored import stored_as
from heldout.models.arrays import class_shares, evenly, indicators, quantiles
from heldout.models.densities import Normal
from heldout.models.levels import kept_levels, positions
from heldout.models.preprocessing import reciprocal

_SAMPLE_ROWS = 10_000  # enough to find a column's middle and spread
_FEWEST_GAPS = 5  # that earn a column a flag of its own
_PRIOR_ROWS = 5  # of the overall class shares, added to each level's rows
_MOST_RATES = 8  # columns that one category becomes, however many classes there are
_SELF_EVIDENT_ROWS = 50  # of a level, below which one row's label shows in its rate
_PARTS = 5
_MOST_CELLS = 30_000_000


@stored_as("level_coding")
@dataclass
class LevelCoding:
    """One category as columns of numbers: a row of `table` for each kept level, all others, and a gap."""

    column: int
    kept: np.ndarray
    table: np.ndarray

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self.table[positions(X[:, self.column], self.kept)]


@stored_as("encoder")
@dataclass
class Encoder:
    """Its output holds the measures first: numbers, and each level's class rates. Flags of gaps and levels follow."""

    numbers: np.ndarray  # the input's columns
    rates: list[LevelCoding]
    flags: list[LevelCoding]
    gappy: np.ndarray  # positions among the measures
    middle: np.ndarray
    reach: np.ndarray  # 1 / the distance from the middle at which a measure starts to be squashed
    mean: np.ndarray  # of the output's columns, as is `factor`
    factor: np.ndarray

    @classmethod
    def fit(
        cls, X: np.ndarray, y: np.ndarray, n_classes: int, categorical: np.ndarray, most_flags: int, seed: int
    ) -> tuple["Encoder", np.ndarray]:
        """The encoder and the encoded rows. A category with more levels than `most_flags` becomes class rates."""
        rng = np.random.default_rng(seed)
        columns = _promising_columns(X, y, n_classes, categorical)
        numbers = columns[~categorical[columns]]
        rates, flags, measures = [], [], [X[:, numbers]]
        for column in columns[categorical[columns]].tolist():
            kept, _ = kept_levels(X[:, column], None)
            places = positions(X[:, column], kept)
            seen = np.bincount(places, minlength=len(kept) + 2) > 0
            if seen.sum() <= most_flags:
                flags.append(LevelCoding(column, kept, np.eye(len(seen))[:, seen]))
            else:
                table, own_rates = _class_rates(places, len(seen), y, n_classes, rng)
                rates.append(LevelCoding(column, kept, table))
                measures.append(own_rates)
        values = np.hstack(measures)
        sample = evenly(len(X), _SAMPLE_ROWS)
        gappy = (np.count_nonzero(np.isnan(values), axis=0) >= _FEWEST_GAPS).nonzero()[0]
        lowest, low, middle, high, highest = quantiles(values[sample], [0, 0.25, 0.5, 0.75, 1])
        spread = np.where(high > low, 1.5 * (high - low), (highest - lowest) / 4)
        self = cls(numbers, rates, flags, gappy, middle, reciprocal(spread, spread > 1e-150), np.zeros(1), np.ones(1))
        encoded = self._encoded(X, values)
        sd = encoded[sample].std(axis=0, dtype=float)
        sd[len(middle) :] = 1  # scaling a rare flag would make it shout
        self.mean = encoded[sample].mean(axis=0, dtype=float).astype(np.float32)
        self.factor = reciprocal(sd, sd > 1e-6).astype(np.float32)
        return self, self._standardised(encoded)

    @property
    def n_measures(self) -> int:
        return len(self.middle)

    def transform(self, X: np.ndarray) -> np.ndarray:
        values = np.hstack([X[:, self.numbers], *(coding.transform(X) for coding in self.rates)])
        return self._standardised(self._encoded(X, values))

    def _encoded(self, X: np.ndarray, values: np.ndarray) -> np.ndarray:
        gaps = np.isnan(values)
        # arcsinh keeps the order of the values, and draws long tails in.
        squashed = np.arcsinh(((values - self.middle) * self.reach).clip(-1e30, 1e30).astype(np.float32))
        squashed[gaps] = 0
        flags = (coding.transform(X) for coding in self.flags)
        return np.hstack([squashed, gaps[:, self.gappy], *flags], dtype=np.float32)

    def _standardised(self, encoded: np.ndarray) -> np.ndarray:
        encoded -= self.mean
        encoded *= self.factor
        return encoded


def _promising_columns(X: np.ndarray, y: np.ndarray, n_classes: int, categorical: np.ndarray) -> np.ndarray:
    """All columns, or of a wide table those whose means differ most between the classes."""
    most = max(128, min(len(X) // 2, 1000, _MOST_CELLS // len(X)))
    if X.shape[1] <= most:
        return np.arange(X.shape[1])
    sample = evenly(len(X), _SAMPLE_ROWS)
    normal = Normal.fit(X if len(sample) == len(X) else take_rows(X, sample), y[sample], np.arange(n_classes))
    overall = (normal.count * normal.mean).sum(axis=0) / normal.count.sum(axis=0).clip(1)
    between = (normal.count * (normal.mean - overall) ** 2).sum(axis=0)
    promise = between * reciprocal((normal.count * normal.sd**2).sum(axis=0), normal.varies)
    if categorical.sum() <= most // 2:
        promise[categorical] = np.inf  # the mean of level codes says little, so a few categories always stay
    return np.sort(np.argsort(-promise, kind="stable")[:most])


def _class_rates(
    places: np.ndarray, size: int, y: np.ndarray, n_classes: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """How each level's class shares depart from the overall ones, and the same for each training row.

    A row of a small level gets the rate among other rows, or its own label would give itself away.
    """
    shares = class_shares(y, n_classes)

    def departures(rows: np.ndarray | slice) -> np.ndarray:
        counts = np.bincount(places[rows] * n_classes + y[rows], minlength=size * n_classes).reshape(size, -1)
        totals = counts.sum(axis=1, keepdims=True)
        return (counts - totals * shares) / (totals + _PRIOR_ROWS)

    table = departures(slice(None))
    if n_classes > _MOST_RATES:
        directions = np.linalg.svd(table, full_matrices=False)[2][:_MOST_RATES].T
    else:
        directions = indicators(np.arange(n_classes), n_classes)[:, int(n_classes == 2) :]
    own = (table @ directions)[places]
    parts = np.where(np.bincount(places)[places] < _SELF_EVIDENT_ROWS, rng.integers(_PARTS, size=len(y)), -1)
    for part in np.unique(parts[parts >= 0]):
        own[parts == part] = (departures(parts != part) @ directions)[places[parts == part]]
    return table @ directions, own
