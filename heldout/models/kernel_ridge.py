"""Ridge regression on random Fourier features of a Matérn kernel. Unlike an exact kernel model, it keeps no rows."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from heldout.core.stored import stored_as
from heldout.models.arrays import class_shares, evenly, indicators
from heldout.models.base import auto_or_count
from heldout.models.ensemble import FoldEnsemble, Part

_RIDGES = (0.01, 0.1, 1.0)
_DEGREES = 3  # of freedom of the frequencies' t distribution, which makes the kernel Matérn 3/2
_MOST_ROWS = 50_000
_BLOCK_ROWS = 4096


@stored_as("fourier_ridge")
@dataclass
class Waves:
    frequencies: np.ndarray  # (columns, waves)
    weights: np.ndarray  # (2 * waves, classes)
    shares: np.ndarray

    def scores(self, X: np.ndarray) -> np.ndarray:
        # A change in a class's share is, to first order, this change in its log share.
        return np.log(self.shares) + _features(X, self.frequencies) @ self.weights / (self.shares**2).sum()


@stored_as("kernel_ridge")
class KernelRidgeModel(FoldEnsemble):
    """A sine and a cosine for each of `waves` random directions. The inner folds choose the penalty."""

    name = "kernel_ridge"
    title = "kernel ridge regression on random Fourier features, tuned and calibrated on inner folds"
    settings: ClassVar = {"waves": auto_or_count(2048)}

    def __init__(self, waves: Any = "auto"):
        self.waves = waves

    def train(self, parts: list[Part], n_classes: int, rng: np.random.Generator) -> list[Waves]:
        count = 256 if self.waves == "auto" else self.waves
        by_part = [_for_each_ridge(part, n_classes, count, rng) for part in parts]
        errors = np.zeros(len(_RIDGES))
        for part, candidates in zip(parts, by_part, strict=True):
            rows = evenly(len(part.held_y), _BLOCK_ROWS)
            features = _features(part.held_X[rows], candidates[0].frequencies)
            departures = indicators(part.held_y[rows], n_classes) - candidates[0].shares
            errors += [((features @ waves.weights - departures) ** 2).sum() for waves in candidates]
        return [candidates[errors.argmin()] for candidates in by_part]


def _for_each_ridge(part: Part, n_classes: int, count: int, rng: np.random.Generator) -> list[Waves]:
    rows, shares = evenly(len(part.y), _MOST_ROWS), class_shares(part.y, n_classes)
    X, departures = part.X[rows], (indicators(part.y[rows], n_classes) - shares).astype(np.float32)
    typical_distance = np.sqrt(2 * X.var(axis=0).sum()) or 1
    directions = rng.normal(size=(X.shape[1], count)) / np.sqrt(rng.chisquare(_DEGREES, count))
    frequencies = (directions / typical_distance).astype(np.float32)
    if len(X) < 2 * count:
        # With fewer rows than features, the same weights come from a system of one unknown per row.
        features = _features(X, frequencies)
        solutions = [features.T @ dual for dual in _solve(features @ features.T, departures)]
    else:
        gram, targets = np.zeros((2 * count, 2 * count)), np.zeros((2 * count, n_classes))
        for start in range(0, len(X), _BLOCK_ROWS):
            features = _features(X[start : start + _BLOCK_ROWS], frequencies)
            gram += features.T @ features
            targets += features.T @ departures[start : start + _BLOCK_ROWS]
        solutions = _solve(gram, targets)
    return [Waves(frequencies, weights.astype(np.float32), shares) for weights in solutions]


def _solve(gram: np.ndarray, targets: np.ndarray) -> list[np.ndarray]:
    return [np.linalg.solve(gram + ridge * np.eye(len(gram)), targets) for ridge in _RIDGES]


def _features(X: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    phases = X @ frequencies
    features = np.hstack([np.cos(phases), np.sin(phases)])
    features *= frequencies.shape[1] ** -0.5
    return features
