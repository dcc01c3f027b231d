"""Kernel ridge regression on random Fourier features (Rahimi and Recht 2007).

Unlike exact kernel ridge regression, it keeps no training rows.
"""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from heldout.core.stored import stored_as
from heldout.core.table import Table
from heldout.models.base import Training, auto_or_count
from heldout.models.learners.ensemble import Fold, FoldEnsemble, Rows, stop_early
from heldout.models.learners.sampling import ROWS, sample_size

_WAVES = 256
_PENALTIES = (10, 1, 0.1, 0.01)  # the candidates for Ridge's alpha
# The kernel is the mean of four Gaussian ones, so that no one width must be tuned. These are their gammas, times the
# mean squared distance between two rows.
_GAMMAS = (0.1, 0.4, 1.6, 6.4)
_FITTED_ROWS = 100_000  # whose features take 200 MB


@stored_as("fourier_kernel_ridge")
class KernelRidgeModel(FoldEnsemble):
    """Each fold draws 2 * `waves` features of its own. The folds together choose the penalty."""

    name = "kernel_ridge"
    title = (
        "kernel ridge regression on random Fourier features (scikit-learn's RBFSampler and Ridge), "
        "tuned and calibrated on inner folds"
    )
    settings: ClassVar = {"waves": auto_or_count(2048), "rows": ROWS}

    def __init__(self, waves: Any = "auto", rows: Any = "auto"):
        self.waves, self.rows = waves, rows

    def notes(self, table: Table) -> list[str]:
        rows = len(table.target)
        if (size := sample_size(self.rows, _FITTED_ROWS, rows)) == rows:
            return []
        return [f"Kernel ridge regression was fitted on a sample of {size:,} rows. `rows: all` gives it every row."]

    def fit_folds(self, folds: list[Fold], training: Training) -> list[Any]:
        by_penalty = zip(*(self._fits(fold.train, _PENALTIES, training, fold.seed) for fold in folds), strict=True)
        return stop_early((self.validation_loss(list(fits), folds), list(fits)) for fits in by_penalty)

    def refit(self, rows: Rows, estimators: list[Any], training: Training) -> Any:
        return next(self._fits(rows, (estimators[0][-1].alpha,), training, training.seed))

    def _fits(self, train: Rows, penalties: tuple[float, ...], training: Training, seed: int) -> Iterator[Any]:
        """A fitted Pipeline for each penalty in turn, all on the same features."""
        from sklearn.kernel_approximation import RBFSampler
        from sklearn.pipeline import FeatureUnion, make_pipeline

        rng = np.random.default_rng(seed)
        X, y, weights = train.take(rng.permutation(len(train.y))[: sample_size(self.rows, _FITTED_ROWS, len(train.y))])
        squared_distance = float(2 * X.var(axis=0).sum()) or 1.0
        size = -(-2 * (_WAVES if self.waves == "auto" else self.waves) // len(_GAMMAS))
        samplers = {
            f"rbf{i}": RBFSampler(gamma=gamma / squared_distance, n_components=size, random_state=int(state))
            for i, (gamma, state) in enumerate(zip(_GAMMAS, rng.integers(2**31, size=len(_GAMMAS)), strict=True))
        }
        scales = dict.fromkeys(samplers, len(_GAMMAS) ** -0.5)
        union = FeatureUnion(list(samplers.items()), transformer_weights=scales, n_jobs=1)
        features = union.fit_transform(X)
        for penalty in penalties:
            ridge = training.table.task.learning.estimator_classes().ridge(alpha=penalty)
            yield make_pipeline(union, ridge.fit(features, y, sample_weight=weights))
