"""Gradient-boosted symmetric trees, in which all nodes of a level ask the same question, as in CatBoost."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from heldout.core.stored import stored_as
from heldout.models.arrays import class_shares, evenly, indicators, row_blocks, softmax
from heldout.models.base import AUTO_OR_POSITIVE, auto_or_count
from heldout.models.calibration import log_loss
from heldout.models.ensemble import FoldEnsemble, Part

_RIDGE = 3.0  # on the leaves' values
_LONGEST_STEP = 4.0
_PATIENCE = 15  # rounds without a lower loss on the held rows
_SEARCHED_ROWS = 15_000  # that choose a tree's questions; all rows decide its leaves
_SEARCHED_COLUMNS = 12  # per level
_SMALL_ROWS = 2000
_WORK = 300_000_000  # rows times classes times trees


@stored_as("symmetric_trees")
@dataclass
class Trees:
    start: np.ndarray  # (outputs,): one output for two classes, or else one per class
    columns: np.ndarray  # (trees, depth)
    thresholds: np.ndarray  # (trees, depth)
    leaves: np.ndarray  # (trees, 2 ** depth, outputs)

    def scores(self, X: np.ndarray) -> np.ndarray:
        trees, size, outputs = self.leaves.shape
        total = np.empty((len(X), outputs))
        for block in row_blocks(len(X), trees * outputs):
            by_column = np.ascontiguousarray(X[block].T)
            leaf = np.zeros((trees, by_column.shape[1]), dtype=np.uint8)
            for columns, thresholds in zip(self.columns.T, self.thresholds.T, strict=True):
                leaf += leaf + (by_column[columns] > thresholds[:, None])
            places = leaf + size * np.arange(trees)[:, None]
            total[block] = self.leaves.reshape(-1, outputs).take(places, axis=0).sum(axis=0)
        return _by_class(total + self.start)


@stored_as("boosting")
class BoostingModel(FoldEnsemble):
    """Adds up to `trees` trees, and keeps as many as do best on the inner folds."""

    name = "boosting"
    title = "gradient-boosted symmetric trees, stopped early on inner folds and calibrated there"
    settings: ClassVar = {"trees": auto_or_count(10_000), "depth": auto_or_count(8), "learning_rate": AUTO_OR_POSITIVE}
    most_flags = 0

    def __init__(self, trees: Any = "auto", depth: Any = "auto", learning_rate: Any = "auto"):
        self.trees, self.depth, self.learning_rate = trees, depth, learning_rate

    def train(self, parts: list[Part], n_classes: int, rng: np.random.Generator) -> list[Trees]:
        is_small = len(parts[-1].y) < _SMALL_ROWS
        depth = (4 if is_small else 6) if self.depth == "auto" else self.depth
        rate = (0.15 if is_small else 0.2) if self.learning_rate == "auto" else min(self.learning_rate, 1)
        bins = 32 if is_small else int(np.clip(len(parts[-1].y) // 100, 64, 200))
        growers = [_Grower(part, n_classes, bins) for part in parts]
        held_y = np.concatenate([part.held_y for part in parts])
        affordable = max(250, min(_WORK // (len(parts[-1].y) * n_classes), 1200) // len(parts))
        lowest, best = np.inf, 1
        for count in range(1, 1 + (affordable if self.trees == "auto" else self.trees)):
            held_scores = np.hstack([grower.add_tree(depth, rate, rng) for grower in growers])
            loss = log_loss(_by_class(held_scores.T), held_y)
            if loss < lowest:
                lowest, best = loss, count
            elif count - best >= max(_PATIENCE, best // 10):
                break
        return [grower.first(best) for grower in growers]


class _Grower:
    """One part's trees so far. Arrays run along the rows, training rows first and held rows after."""

    def __init__(self, part: Part, n_classes: int, bins: int):
        self.rows, self.bins = len(part.y), bins
        ordered = np.sort(part.X[evenly(self.rows, 20_000)], axis=0)
        self.edges = _edges(ordered, bins)
        pairs = zip(self.edges, np.vstack([part.X, part.held_X]).T, strict=True)
        self.binned = np.array([edges.searchsorted(column).astype(np.uint8) for edges, column in pairs])
        log_shares = np.log(class_shares(part.y, n_classes))
        self.start = np.diff(log_shares) if n_classes == 2 else log_shares
        self.truth = np.ascontiguousarray(indicators(part.y, n_classes).T[-len(self.start) :])
        self.scores = np.repeat(self.start.astype(np.float32)[:, None], self.binned.shape[1], axis=1)
        self.uses = np.zeros(len(self.binned))
        self.grown: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []

    def add_tree(self, depth: int, rate: float, rng: np.random.Generator) -> np.ndarray:
        """Take one Newton step on the log loss. Return the held rows' scores."""
        own = self.scores[:, : self.rows]
        p = 0.5 + 0.5 * np.tanh(own / 2) if len(own) == 1 else softmax(own, axis=0)
        residuals = self.truth - p
        columns, cuts = self._questions(p, residuals, depth, rng)
        leaf = np.zeros(self.binned.shape[1], dtype=np.uint8)
        for column, cut in zip(columns, cuts, strict=True):
            leaf += leaf + (self.binned[column] > cut)
        places = leaf.astype(np.intp)
        pull, weight = (
            np.array([np.bincount(places[: self.rows], row, 2**depth) for row in terms])
            for terms in (residuals, p * (1 - p))
        )
        values = (rate * (pull / (weight + _RIDGE)).clip(-_LONGEST_STEP, _LONGEST_STEP)).astype(np.float32)
        self.scores += values.take(places, axis=1)
        np.add.at(self.uses, columns, 1)
        self.grown.append((np.array(columns), self.edges[columns, cuts], values.T))
        return self.scores[:, self.rows :]

    def _questions(
        self, p: np.ndarray, residuals: np.ndarray, depth: int, rng: np.random.Generator
    ) -> tuple[list[int], list[int]]:
        """Each level's column and the last bin on its low side."""
        binned = self.binned[:, : self.rows]
        if self.rows > _SEARCHED_ROWS:
            sample = np.sort(rng.integers(self.rows, size=_SEARCHED_ROWS))
            binned, p, residuals = (array.take(sample, axis=1) for array in (binned, p, residuals))
        # A tree that tells a random half of the classes from the rest costs the same for any number of them.
        half = (rng.permutation(len(p)) % 2 == 0).astype(np.float32)
        share, emphasis = half @ p, rng.exponential(size=p.shape[1])
        width = min(len(binned), max(3, min(len(binned) // 2, _SEARCHED_COLUMNS)))
        pulls, weights = np.tile(half @ residuals * emphasis, width), np.tile(share * (1 - share) * emphasis, width)
        offsets, leaf = np.arange(width)[:, None] * self.bins, np.zeros(p.shape[1], dtype=np.intp)
        # Of many columns, those that were of use before are tried more often.
        chances = 1 + max(0, len(binned) - 2 * width) * self.uses / (self.uses.sum() + 50)
        columns, cuts = [], []
        for level in range(depth):
            tried = (rng.exponential(size=len(binned)) / chances).argsort()[:width]
            cells = (binned[tried] + offsets + leaf * (width * self.bins)).ravel()
            pull, weight = (
                np.bincount(cells, terms, 2**level * width * self.bins).reshape(-1, width, self.bins).cumsum(axis=2)
                for terms in (pulls, weights)
            )
            gain = pull**2 / (weight + _RIDGE) + (pull[..., -1:] - pull) ** 2 / (weight[..., -1:] - weight + _RIDGE)
            best, cut = divmod(int(gain.sum(axis=0).argmax()), self.bins)
            leaf += leaf + (binned[tried[best]] > cut)
            columns.append(int(tried[best]))
            cuts.append(cut)
        return columns, cuts

    def first(self, count: int) -> Trees:
        return Trees(self.start, *map(np.array, zip(*self.grown[:count], strict=True)))


def _edges(ordered: np.ndarray, bins: int) -> np.ndarray:
    """(columns, bins): the upper ends of bins of about equal size, halfway between values. The last is infinite."""
    edges = np.full((ordered.shape[1], bins), np.inf, dtype=np.float32)
    for own, column in zip(edges, ordered.T, strict=True):
        steps = (column[1:] > column[:-1]).nonzero()[0]
        if len(steps) >= bins:
            steps = steps[steps.searchsorted(np.arange(1, bins) * len(column) // bins).clip(max=len(steps) - 1)]
        own[: len(steps)] = (column[steps] + column[steps + 1]) / 2
    return edges


def _by_class(scores: np.ndarray) -> np.ndarray:
    return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores
