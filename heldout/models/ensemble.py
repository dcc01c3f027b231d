"""Models that train once per inner fold, and so find their own settings and calibration without a grid."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from heldout.core.errors import HeldoutError
from heldout.core.inputs import take_rows
from heldout.models.base import NO_CONTEXT, Context, Model, Scorer
from heldout.models.calibration import Calibration
from heldout.models.encoding import Encoder
from heldout.models.rows import Rows
from heldout.splitting import Partition, draw_folds

FOLDS = 5
_WORK = 40_000  # rows times the folds that are used, where more than one is
_PREDICTED_ROWS = 4096  # at a time


def shared_folds(rows: Rows, seed: int) -> list[Partition]:
    """The inner folds on which all of a trial's models are judged. A large table needs only some of them."""
    size = len(rows.target) * max(1, rows.n_classes // 8)
    count = FOLDS if len(rows.target) <= _WORK // 2 else 2 * FOLDS
    try:
        folds = draw_folds(rows, count, np.random.default_rng(seed))
    except HeldoutError:
        # One group or one time cannot be divided, and its rows are the only thing left to hold out.
        folds = draw_folds(replace(rows, groups=None, times=None), count, np.random.default_rng(seed))
    return folds[-max(1, _WORK // size) :]


def held_labels(y: np.ndarray, folds: Sequence[Partition]) -> np.ndarray:
    """The labels of the folds' test rows, fold after fold."""
    return np.concatenate([y[fold.test] for fold in folds])


@dataclass(frozen=True)
class Part:
    """One fold's encoded rows: those to train on, and those held out."""

    X: np.ndarray
    y: np.ndarray
    held_X: np.ndarray
    held_y: np.ndarray
    n_measures: int  # the leading columns that are not flags


class FoldEnsemble(Model):
    """The mean score of a learner per fold, calibrated on the rows that each one held out."""

    takes_missing = True
    takes_categories = True
    gives_probabilities = True
    most_flags = 16  # levels of a category that gets a flag for each
    refits = False  # whether one more learner, trained on all rows, always replaces those of the folds

    @abstractmethod
    def train(self, parts: list[Part], n_classes: int, rng: np.random.Generator) -> Sequence[Scorer]:
        """A learner per part, all with the settings that do best on the held rows together."""

    def fit(
        self, X: np.ndarray, y: np.ndarray, n_classes: int, categorical: np.ndarray, context: Context = NO_CONTEXT
    ) -> np.ndarray:
        folds = context.folds()
        # Folds in time order never train on the latest rows, which matter most.
        refits = self.refits or context.is_ordered
        everything = [Partition(len(y), np.zeros(0, dtype=np.intp))] if refits else []
        encoders, parts = [], []
        for fold in folds + everything:
            train = fold.train
            encoder, encoded = Encoder.fit(
                take_rows(X, train), y[train], n_classes, categorical, self.most_flags, context.seed
            )
            held = encoder.transform(take_rows(X, fold.test))
            encoders.append(encoder)
            parts.append(Part(encoded, y[train], held, y[fold.test], encoder.n_measures))
        learners = self.train(parts, n_classes, np.random.default_rng(context.seed))
        scores = np.concatenate([learners[i].scores(parts[i].held_X) for i in range(len(folds))])
        self.calibration = Calibration.fit(scores, held_labels(y, folds))
        kept = slice(-1 if refits else 0, None)
        self.encoders, self.learners = encoders[kept], list(learners[kept])
        return self.calibration.apply(scores)

    def scores(self, X: np.ndarray) -> np.ndarray:
        total = np.zeros((len(X), len(self.calibration.offsets)))
        for start in range(0, len(X), _PREDICTED_ROWS):
            block = slice(start, start + _PREDICTED_ROWS)
            for encoder, learner in zip(self.encoders, self.learners, strict=True):
                total[block] += learner.scores(encoder.transform(X[block]))
        return self.calibration.apply(total / len(self.learners))
