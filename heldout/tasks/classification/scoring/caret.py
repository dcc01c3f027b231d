"""All that caret's `confusionMatrix` prints. A matrix may have a leading axis over trials."""

from dataclasses import dataclass

import numpy as np
import scipy

from heldout.inference.intervals import ALPHA

TESTS = ("Accuracy above the no information rate", "McNemar's test")


@dataclass(frozen=True)
class Spread:
    """A statistic over the trials that define it."""

    mean: float
    low: float
    median: float
    high: float
    below_alpha: int
    trials: int

    @classmethod
    def of(cls, values: np.ndarray) -> "Spread | None":
        """None if no trial does."""
        known = values[~np.isnan(values)]
        if not len(known):
            return None
        figures = (float(figure) for figure in (known.mean(), known.min(), np.median(known), known.max()))
        mean, low, median, high = figures
        return cls(mean, low, median, high, int(np.count_nonzero(known < ALPHA)), len(known))


@np.errstate(invalid="ignore", divide="ignore")
def overall_statistics(matrix: np.ndarray) -> dict[str, np.ndarray]:
    """The statistics of the matrix as a whole, by their titles. The exact tests need counts, and not weights."""
    actual, called = matrix.sum(axis=-1), matrix.sum(axis=-2)
    total, correct = actual.sum(axis=-1), matrix.trace(axis1=-2, axis2=-1)
    commonest, chance = actual.max(axis=-1) / total, (actual * called).sum(axis=-1) / total**2
    wrong = total - correct
    kappa = np.where(chance < 1, (correct / total - chance) / (1 - chance), np.nan)
    if not np.issubdtype(matrix.dtype, np.integer):
        return {"Accuracy": correct / total, "No information rate": commonest, "Kappa": kappa}
    return {
        "Accuracy": correct / total,
        "Exact 95% interval, low": np.where(correct, scipy.special.betaincinv(correct, wrong + 1, ALPHA / 2), 0),
        "Exact 95% interval, high": np.where(wrong, scipy.special.betaincinv(correct + 1, wrong, 1 - ALPHA / 2), 1),
        "No information rate": commonest,
        TESTS[0]: scipy.special.bdtrc(correct - 1, total, commonest),
        "Kappa": kappa,
        TESTS[1]: _mcnemar(matrix),
    }


@np.errstate(invalid="ignore")
def class_statistics(matrix: np.ndarray) -> dict[str, np.ndarray]:
    """Each statistic for each class as the event."""
    hits, actual, called = matrix.diagonal(axis1=-2, axis2=-1), matrix.sum(axis=-1), matrix.sum(axis=-2)
    total = actual.sum(axis=-1, keepdims=True)
    # With very uneven weights, rounding could leave more rejections than there are other rows.
    rejections = (total - actual - called + hits).clip(0, total - np.maximum(actual, called))
    sensitivity, specificity = hits / actual, rejections / (total - actual)
    return {
        "Sensitivity (recall)": sensitivity,
        "Specificity": specificity,
        "Positive predictive value (precision)": hits / called,
        "Negative predictive value": rejections / (total - called),
        "F1": 2 * hits / (actual + called),
        "Prevalence": actual / total,
        "Detection rate": hits / total,
        "Detection prevalence": called / total,
        "Balanced accuracy": (sensitivity + specificity) / 2,
    }


def _mcnemar(matrix: np.ndarray) -> np.ndarray:
    """As R's `mcnemar.test`: corrected for continuity with two classes, and Bowker's test with more."""
    above, below = np.triu_indices(matrix.shape[-1], 1)
    one_way, other_way = matrix[..., above, below], matrix[..., below, above]
    gaps = np.abs(one_way - other_way)
    if matrix.shape[-1] == 2:
        gaps = np.maximum(gaps - 1, 0)
    return scipy.special.chdtrc(len(above), (gaps**2 / (one_way + other_way)).sum(axis=-1))
