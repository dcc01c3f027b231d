"""A small neural net. The nets of all folds train as one stack of arrays, which shares out numpy's overhead."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from heldout.core.stored import stored_as
from heldout.models.arrays import class_shares, evenly, indicators, softmax
from heldout.models.base import auto_or_count
from heldout.models.calibration import log_loss
from heldout.models.ensemble import FoldEnsemble, Part

_LEARNING_RATE = 0.02
_WARM_UP_STEPS = 20
_WEIGHT_DECAY = 0.3
_GATE_PENALTY = 0.1  # over the root of the rows; it closes the gates of columns that do not help
_WHITENING_FLOOR = 0.1  # added to each direction's variance
_CHECKS = 40  # of the loss on held rows, in a training of full length
_PATIENCE = 5  # checks without a lower loss
_CHECKED_ROWS = 4000
_SMALL_ROWS = 5000


@stored_as("net_layers")
@dataclass
class Layers:
    weights: list[np.ndarray]
    biases: list[np.ndarray]

    def scores(self, X: np.ndarray) -> np.ndarray:
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            X = _silu(X @ weights + biases)[0]
        return X @ self.weights[-1] + self.biases[-1]


@stored_as("neural_net")
class NeuralNetModel(FoldEnsemble):
    """Two hidden layers of `units` each, trained by AdamW for up to `steps`, and stopped by the inner folds."""

    name = "neural_net"
    title = "a neural network with two hidden layers, stopped early on inner folds and calibrated there"
    settings: ClassVar = {"units": auto_or_count(1024), "steps": auto_or_count(1_000_000)}

    def __init__(self, units: Any = "auto", steps: Any = "auto"):
        self.units, self.steps = units, steps

    def train(self, parts: list[Part], n_classes: int, rng: np.random.Generator) -> list[Layers]:
        is_small = len(parts[-1].y) < _SMALL_ROWS
        steps = (800 if is_small else 6000 // len(parts)) if self.steps == "auto" else self.steps
        nets = _Nets(parts, n_classes, 64 if self.units == "auto" else self.units, rng)
        checked = [evenly(len(part.held_y), _CHECKED_ROWS) for part in parts]
        held_y = np.concatenate([part.held_y[rows] for part, rows in zip(parts, checked, strict=True)])
        lowest, best, waited = np.inf, nets.averaged(), 0
        for length in np.diff(np.append(evenly(steps, _CHECKS), steps)):
            nets.train(length, 128 if is_small else 256, rng)
            layers = nets.averaged()
            scores = np.vstack([n.scores(p.held_X[rows]) for n, p, rows in zip(layers, parts, checked, strict=True)])
            # Overconfidence alone is no reason to stop, as calibration will undo it.
            loss = min(log_loss(scores * sharpness, held_y) for sharpness in (1, 0.8, 0.6))
            if loss < lowest:
                lowest, best, waited = loss, layers, 0
            elif (waited := waited + 1) >= _PATIENCE:
                break
        return best


class _Nets:
    """A net per part. Each parameter has the parts as its first axis, and all are views of one vector."""

    def __init__(self, parts: list[Part], n_classes: int, units: int, rng: np.random.Generator):
        width = max(part.X.shape[1] for part in parts)
        self.whiteners = [_whitener(part, width) for part in parts]
        self.X = np.vstack([part.X @ whitener for part, whitener in zip(parts, self.whiteners, strict=True)])
        self.y, self.n_classes = np.concatenate([part.y for part in parts]), n_classes
        self.sizes = np.array([len(part.y) for part in parts])[:, None]
        sizes = [(width, 1), (width, units), (units, units), (units, n_classes), (1, units), (1, units), (1, n_classes)]
        self.shapes = [(len(parts), *size) for size in sizes]
        self.ends = np.cumsum([np.prod(shape) for shape in self.shapes])
        self.values, self.gradient, self.momentum, self.energy = np.zeros((4, self.ends[-1]), dtype=np.float32)
        gates, first, second, _, first_biases, _, last_biases = self._views(self.values)
        gates[:] = 1
        first[:] = rng.normal(0, 0.7 / np.sqrt(max(1, (self.X[:1000] ** 2).sum(axis=1).mean())), first.shape)
        second[:] = rng.normal(0, units**-0.5, second.shape)
        first_biases[:] = rng.normal(0, 0.3, first_biases.shape)
        last_biases[:, 0] = [np.log(class_shares(part.y, n_classes)) for part in parts]
        self.average, self.steps = self.values.copy(), 0

    def train(self, steps: int, batch: int, rng: np.random.Generator) -> None:
        starts = self.sizes.cumsum()[:, None] - self.sizes
        values, gradient = self._views(self.values), self._views(self.gradient)
        for rows in starts + _batches(self.sizes[:, 0], steps, batch, rng):
            self._backpropagate(self.X.take(rows, axis=0), indicators(self.y[rows], self.n_classes), values, gradient)
            self.steps += 1
            rate = _LEARNING_RATE * min(1, self.steps / _WARM_UP_STEPS)
            self.momentum += 0.1 * (self.gradient - self.momentum)
            self.energy += 0.05 * (self.gradient**2 + 1e-20 - self.energy)
            self.values -= rate * self.momentum / (np.sqrt(self.energy) + 1e-7)
            self.values[self.ends[0] : self.ends[3]] *= 1 - rate * _WEIGHT_DECAY
            # The running average of the weights is far steadier than the weights.
            self.average += max(0.03, 5 / (self.steps + 4)) * (self.values - self.average)

    def _backpropagate(self, X: np.ndarray, truth: np.ndarray, values: list, gradient: list) -> None:
        gates, weights, biases = values[0], values[1:4], values[4:]
        first, first_sigmoid = _silu(X @ (gates * weights[0]) + biases[0])
        second, second_sigmoid = _silu(first @ weights[1] + biases[1])
        # With the classes on the middle axis, numpy's sums over them run along whole batches.
        scores = np.ascontiguousarray((second @ weights[2] + biases[2]).mT)
        error = (softmax(scores, axis=1).mT - truth) / X.shape[1]
        ones = np.ones((1, X.shape[1]), dtype=np.float32)
        for layer, inputs, sigmoid in (2, second, second_sigmoid), (1, first, first_sigmoid), (0, X, None):
            np.matmul(inputs.mT, error, out=gradient[1 + layer])
            np.matmul(ones, error, out=gradient[4 + layer])
            if sigmoid is not None:
                error = error @ weights[layer].mT
                error *= sigmoid + inputs * (1 - sigmoid)
        penalty = _GATE_PENALTY / np.sqrt(self.sizes[:, None]) * np.sign(gates)
        gradient[0][:] = (gradient[1] * weights[0]).sum(axis=2, keepdims=True) + penalty
        gradient[1] *= gates

    def averaged(self) -> list[Layers]:
        """Each part's net, with its whitening and gates folded into the first layer."""
        by_part = zip(self.whiteners, *self._views(self.average.copy()), strict=True)
        return [Layers([white @ (gates * first), *rest[:2]], rest[2:]) for white, gates, first, *rest in by_part]

    def _views(self, vector: np.ndarray) -> list[np.ndarray]:
        return [
            piece.reshape(shape) for piece, shape in zip(np.split(vector, self.ends[:-1]), self.shapes, strict=True)
        ]


def _batches(sizes: np.ndarray, steps: int, batch: int, rng: np.random.Generator) -> np.ndarray:
    """(steps, parts, batch): row numbers within each part, which come up equally often as far as can be."""
    count = steps * batch
    drawn = [np.resize(rng.choice(size, min(size, count), replace=False), count) for size in sizes]
    return np.array(drawn).reshape(len(sizes), steps, batch).swapaxes(0, 1)


def _silu(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """x sigmoid(x), in place, and the sigmoid."""
    sigmoid = np.tanh(sums * 0.5)
    sigmoid += 1
    sigmoid *= 0.5
    sums *= sigmoid
    return sums, sigmoid


def _whitener(part: Part, width: int) -> np.ndarray:
    """A map to `width` columns that decorrelates the measures, so that small differences between them are learned."""
    whitener, count = np.eye(part.X.shape[1], width, dtype=np.float32), part.n_measures
    measures = part.X[evenly(len(part.X), 10_000), :count].astype(float)
    if measures.any():
        variances, directions = np.linalg.eigh(measures.T @ measures / len(measures))
        floored = variances + _WHITENING_FLOOR
        whitener[:count, :count] = directions / np.sqrt(floored * (variances / floored).mean()) @ directions.T
    return whitener
