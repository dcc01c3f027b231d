"""The learners that release 0.2.0 trained itself, as far as predicting from their arrays goes.

Each `scores` takes an array of shape (rows, columns), and gives log probabilities up to a constant per row, of shape
(rows, classes). skops fills in the attributes, so none may be renamed.
"""

from typing import Any

import numpy as np
from scipy.special import expit, log_softmax

from heldout.core.stored import stored_as
from heldout.models.naive_bayes import NaiveBayesModel


def level_positions(codes: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Each code's position among the sorted `kept` levels. Any other level is one past them, and a gap two."""
    return np.where(np.isin(codes, kept), kept.searchsorted(codes), len(kept) + np.isnan(codes))


def _with_first_class(scores: np.ndarray) -> np.ndarray:
    """Two classes have one output, which is the log odds of the second."""
    return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores


def _relative_to_best(scores: np.ndarray) -> np.ndarray:
    finite = scores.astype(float).clip(-1e30, 1e30)
    return finite - finite.max(axis=1, keepdims=True)


@stored_as("old_calibration")
class OldCalibration:
    log_shares: np.ndarray
    sharpness: float
    offsets: np.ndarray

    def apply(self, scores: np.ndarray) -> np.ndarray:
        evidence = np.maximum(_relative_to_best(scores), -50) - self.log_shares
        return log_softmax(self.sharpness * evidence + self.log_shares + self.offsets, axis=1)


@stored_as("old_logistic")
class OldLogistic:
    weights: np.ndarray
    intercepts: np.ndarray

    def scores(self, X: Any) -> np.ndarray:
        return _with_first_class(X @ self.weights.T + self.intercepts)


@stored_as("old_stack")
class OldStack:
    members: list[tuple[Any, OldCalibration, float]]  # each with its calibration and its weight
    calibration: OldCalibration

    def scores(self, X: np.ndarray) -> np.ndarray:
        blend = sum(
            weight * np.exp(calibration.apply(_relative_to_best(member.scores(X)).astype(np.float32)))
            for member, calibration, weight in self.members
        )
        return self.calibration.apply(np.log(np.maximum(blend, 1e-300)))


@stored_as("old_level_coding")
class OldLevelCoding:
    column: int
    kept: np.ndarray
    table: np.ndarray  # a row of numbers for each kept level, for all other levels, and for a gap

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self.table[level_positions(X[:, self.column], self.kept)]


@stored_as("old_encoder")
class OldEncoder:
    """Gives the numbers and the target-encoded categories, then indicators of gaps and of levels, all standardised."""

    numbers: np.ndarray
    rates: list[OldLevelCoding]
    flags: list[OldLevelCoding]
    gappy: np.ndarray
    middle: np.ndarray
    reach: np.ndarray
    mean: np.ndarray
    factor: np.ndarray

    def transform(self, X: np.ndarray) -> np.ndarray:
        values = np.hstack([X[:, self.numbers], *(coding.transform(X) for coding in self.rates)])
        gaps = np.isnan(values)
        squashed = np.arcsinh(((values - self.middle) * self.reach).clip(-1e30, 1e30).astype(np.float32))
        squashed[gaps] = 0
        indicators = [gaps[:, self.gappy], *(coding.transform(X) for coding in self.flags)]
        return (np.hstack([squashed, *indicators], dtype=np.float32) - self.mean) * self.factor


@stored_as("old_boosting")
@stored_as("old_forest")
@stored_as("old_neural_net")
@stored_as("old_kernel_ridge")
class OldEnsemble:
    """The calibrated mean of one learner per inner fold."""

    encoders: list[OldEncoder]
    learners: list[Any]
    calibration: OldCalibration

    def scores(self, X: np.ndarray) -> np.ndarray:
        pairs = zip(self.encoders, self.learners, strict=True)
        by_fold = [learner.scores(encoder.transform(X)) for encoder, learner in pairs]
        return self.calibration.apply(np.mean(by_fold, axis=0, dtype=float))


@stored_as("old_symmetric_trees")
class OldBoostedTrees:
    """All nodes on a level of a tree ask the same question, so the answers are the binary digits of a leaf's number."""

    start: np.ndarray  # (outputs,)
    columns: np.ndarray  # (trees, depth), as is `thresholds`
    thresholds: np.ndarray
    leaves: np.ndarray  # (trees, 2 ** depth, outputs)

    def scores(self, X: np.ndarray) -> np.ndarray:
        digit_values = 2 ** np.arange(self.columns.shape[1])[::-1]
        trees = zip(self.columns, self.thresholds, self.leaves, strict=True)
        total = sum(leaves[(X[:, columns] > thresholds) @ digit_values] for columns, thresholds, leaves in trees)
        return _with_first_class(total + self.start)


@stored_as("old_forest_trees")
class OldForestTrees:
    roots: np.ndarray
    columns: np.ndarray  # by node, as are `thresholds`, `children` and `shares`
    thresholds: np.ndarray
    children: np.ndarray  # a leaf is its own two children
    shares: np.ndarray
    floor: np.ndarray

    def scores(self, X: np.ndarray) -> np.ndarray:
        rows, total = np.arange(len(X)), np.zeros((len(X), len(self.floor)))
        for root in self.roots:
            nodes = np.full(len(X), root)
            while (self.children[nodes, 0] != nodes).any():
                goes_right = X[rows, self.columns[nodes]] > self.thresholds[nodes]
                nodes = self.children[nodes, goes_right.astype(int)]
            total += self.shares[nodes]
        return np.log(total / len(self.roots) + self.floor)


@stored_as("old_net_layers")
class OldNet:
    weights: list[np.ndarray]
    biases: list[np.ndarray]

    def scores(self, X: np.ndarray) -> np.ndarray:
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            sums = X @ weights + biases
            X = sums * expit(sums)
        return X @ self.weights[-1] + self.biases[-1]


@stored_as("old_fourier_ridge")
class OldFourierRidge:
    frequencies: np.ndarray
    weights: np.ndarray
    shares: np.ndarray

    def scores(self, X: np.ndarray) -> np.ndarray:
        phases = X @ self.frequencies
        features = np.hstack([np.cos(phases), np.sin(phases)]) * self.frequencies.shape[1] ** -0.5
        return np.log(self.shares) + features @ self.weights / (self.shares**2).sum()


@stored_as("old_kernel_block")
class OldKernelBlock:
    """Kernel densities of many features, each on a grid that reaches 7 bandwidths past the training values."""

    features: np.ndarray
    origin: np.ndarray  # (classes, features, 1), as are `span`, `bandwidth` and `peak`
    span: np.ndarray
    bandwidth: np.ndarray
    peak: np.ndarray
    smooth: np.ndarray  # (classes, features, points), as shares of the peak

    def log_density(self, X: np.ndarray) -> np.ndarray:
        """(rows, classes). As in R's klaR, a value takes the nearest of the points that reach 3 bandwidths out."""
        classes, _, points = self.smooth.shape
        total = np.zeros((len(X), classes))
        for c, j in np.ndindex(classes, len(self.features)):
            span, h, values = self.span[c, j, 0], self.bandwidth[c, j, 0], X[:, self.features[j]] - self.origin[c, j]
            step = (span + 6 * h) / (points - 1)
            nearest = np.floor((values + 3 * h) / step + 0.5).clip(0, points - 1) * step - 3 * h
            shares = np.interp(nearest, np.linspace(-7 * h, span + 7 * h, points), self.smooth[c, j])
            heights = np.maximum(shares * (shares > 1e-14) * self.peak[c, j], 1e-13 * self.peak[:, j].min())
            total[:, c] += np.where(np.isnan(values), 0, np.log(heights))
        return total


@stored_as("old_naive_bayes")
class OldNaiveBayes(NaiveBayesModel):
    """Today's naive Bayes, except that a wide table's kernel densities may be held in one block."""

    old_block: OldKernelBlock | None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"old_block": state.pop("block", None)} | state)

    def scores(self, X: np.ndarray) -> np.ndarray:
        scores = super().scores(X)
        if self.old_block:
            scores[:, self.modelled] += self.old_block.log_density(X)
        return scores
