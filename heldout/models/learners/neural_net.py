"""A multilayer perceptron."""

import copy
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from heldout.core.stored import stored_as
from heldout.models.base import Training, auto_or_count
from heldout.models.learners.ensemble import Fold, FoldEnsemble, Rows, stop_early

_UNITS = 64
_BATCH_ROWS = 128
_LEARNING_RATE = 0.005
_PENALTY = 100  # MLP's alpha, times the training rows
_WHITENING_FLOOR = 0.1  # added to each principal component's variance, so that noise is not blown up
_FIRST_STEPS = 25  # between looks at the validation rows. Later stretches are an eighth of the steps so far.
_PATIENCE = 3  # looks without a lower loss


@stored_as("perceptron")
class NeuralNetModel(FoldEnsemble):
    """Two hidden layers of `units` each, trained by Adam for up to `steps` minibatches. All folds stop together."""

    name = "neural_net"
    title = (
        "a neural network with two hidden layers (scikit-learn's MLP{Kind}), "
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
        rows = len(folds[0].train.y)
        steps = max(600, rows // 3) if self.steps == "auto" else self.steps
        by_stage = zip(*(self._stages(fold.train, steps, training, fold.seed) for fold in folds), strict=True)
        return stop_early(((self.validation_loss(list(nets), folds), list(nets)) for nets in by_stage), _PATIENCE)

    def refit(self, rows: Rows, estimators: list[Any], training: Training) -> Any:
        *_, net = self._stages(rows, estimators[0].t_ // _BATCH_ROWS, training, training.seed)
        return net

    def _stages(self, train: Rows, steps: int, training: Training, seed: int) -> Iterator[Any]:
        """Copies of one net after more and more steps."""
        units, rows = _UNITS if self.units == "auto" else self.units, len(train.y)
        net = training.table.task.learning.estimator_classes().neural_net(
            hidden_layer_sizes=(units, units),
            alpha=_PENALTY / rows,
            batch_size=_BATCH_ROWS,
            learning_rate_init=_LEARNING_RATE,
            shuffle=False,
            random_state=seed,
        )
        rng, done = np.random.default_rng(seed), 0
        while done < steps:
            more = min(max(_FIRST_STEPS, done // 8), steps - done)
            batches = np.resize(rng.choice(rows, min(rows, more * _BATCH_ROWS), replace=False), more * _BATCH_ROWS)
            net.partial_fit(*train.take(batches), **training.objective.partial_fit_options())
            done += more
            if net.t_ < done * _BATCH_ROWS:
                raise KeyboardInterrupt  # which scikit-learn turns into a warning
            stage = copy.deepcopy(net)
            del stage._optimizer  # Adam's state, which predictions and exports do not need
            yield stage
