"""A multilayer perceptron."""

import copy
import itertools
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from heldout.core.stored import stored_as
from heldout.models.base import Training, auto_or_count
from heldout.models.learners.ensemble import Fold, FoldEnsemble, Rows, stop_early

_LAYERS = 3
_UNITS = 64
_BATCH_ROWS = 128
_LEARNING_RATE = 0.01
_PENALTY = 30  # MLP's alpha, times the training rows
_WHITENING_FLOOR = 0.1  # added to each principal component's variance, so that noise is not blown up
_STAGES = 30  # looks at the validation rows, in a training of the usual length
_PATIENCE = 3  # looks without a lower loss
_CALL_STEPS = 200  # in one call of `partial_fit`, whose rows are a copy


@stored_as("perceptron")
class NeuralNetModel(FoldEnsemble):
    """Three hidden layers of `units` each, trained by Adam for up to `steps` minibatches. All folds stop together."""

    name = "neural_net"
    title = (
        "a neural network with three hidden layers (scikit-learn's MLP{Kind}), "
        "stopped early and calibrated on inner folds"
    )
    settings: ClassVar = {"units": auto_or_count(1024), "steps": auto_or_count(1_000_000)}

    pca: Any = None

    def __init__(self, units: Any = "auto", steps: Any = "auto"):
        self.units, self.steps = units, steps

    def fit_features(self, X: np.ndarray, training: Training) -> None:
        """Whiten the numbers, so that small differences between correlated columns are learned as fast as the rest."""
        from sklearn.decomposition import PCA

        assert training.preprocessor
        self.mean, numbers = X.mean(axis=0), X[:, : training.preprocessor.n_numbers]
        if numbers.any():
            self.pca = PCA(random_state=0).fit(numbers)
            variances = self.pca.explained_variance_
            floored = variances + _WHITENING_FLOOR
            self.scales = (floored * np.mean(variances / floored)) ** -0.5  # which leave a mean variance of 1

    def features(self, X: np.ndarray) -> np.ndarray:
        if self.pca is None:
            return X - self.mean
        count = self.pca.n_features_in_
        return np.hstack([self.pca.transform(X[:, :count]) * self.scales, X[:, count:] - self.mean[count:]])

    def fit_folds(self, folds: list[Fold], training: Training) -> list[Any]:
        steps = _usual_steps(len(folds[0].train.y)) if self.steps == "auto" else self.steps
        by_stage = zip(*(self._stages(fold.train, steps, training, fold.seed) for fold in folds), strict=True)
        return stop_early(((self.validation_loss(list(nets), folds), list(nets)) for nets in by_stage), _PATIENCE)

    def refit(self, rows: Rows, estimators: list[Any], training: Training) -> Any:
        *_, net = self._stages(rows, estimators[0].t_ // _BATCH_ROWS, training, training.seed)
        return net

    def _stages(self, train: Rows, steps: int, training: Training, seed: int) -> Iterator[Any]:
        """Copies of one net after more and more steps."""
        units, rows = _UNITS if self.units == "auto" else self.units, len(train.y)
        net = training.table.task.learning.estimator_classes().neural_net(
            hidden_layer_sizes=(units,) * _LAYERS,
            alpha=_PENALTY / rows,
            batch_size=_BATCH_ROWS,
            learning_rate_init=_LEARNING_RATE,
            shuffle=False,
            random_state=seed,
        )
        # One array in double precision would make all of the arithmetic so, at half the speed.
        X, y, weights = train
        y = y.astype(np.float32) if y.dtype == float else y
        train = Rows(X, y, None if weights is None else weights.astype(np.float32))
        rng, stage = np.random.default_rng(seed), None
        order = rng.permutation(rows)
        for first, last in itertools.pairwise([*range(0, steps, -(-_usual_steps(rows) // _STAGES)), steps]):
            for start in range(first, last, _CALL_STEPS):
                visits = np.arange(start * _BATCH_ROWS, min(start + _CALL_STEPS, last) * _BATCH_ROWS)
                part = train.take(rng.permutation(order[visits % rows]))  # so each row comes up equally often
                expected = getattr(net, "t_", 0) + len(part.y)
                net.partial_fit(*part, **training.objective.partial_fit_options())
                if net.t_ < expected:
                    raise KeyboardInterrupt  # which scikit-learn turns into a warning
            stage = _averaged(net, stage or net)
            yield stage


def _usual_steps(rows: int) -> int:
    """50 passes over a table of 2,000 to 12,500 rows, more over a smaller one, and never fewer than 4."""
    return max(int(np.clip(0.4 * rows, 750, 5000)), 4 * rows // _BATCH_ROWS)


def _averaged(net: Any, earlier: Any) -> Any:
    """A copy of `net` with its weights halfway to those of the earlier copy, which evens out Adam's noise."""
    averaged = copy.copy(net)
    averaged.coefs_ = [(a + b) / 2 for a, b in zip(net.coefs_, earlier.coefs_, strict=True)]
    averaged.intercepts_ = [(a + b) / 2 for a, b in zip(net.intercepts_, earlier.intercepts_, strict=True)]
    del averaged._optimizer  # Adam's state, which predictions and exports do not need
    return averaged
