"""All that caret's `confusionMatrix` prints, for one trial's matrix."""

import numpy as np
from scipy.special import bdtrc, betaincinv, chdtrc

from heldout.evaluation.metrics import class_rates, kappa

TESTS = ("Accuracy above the no information rate", "McNemar's test")


def overall_statistics(matrix: np.ndarray) -> dict[str, float]:
    total, correct = int(matrix.sum()), int(matrix.trace())
    commonest = matrix.sum(axis=1).max() / total
    return {
        "Accuracy": correct / total,
        "Exact 95% interval, low": betaincinv(correct, total - correct + 1, 0.025) if correct else 0.0,
        "Exact 95% interval, high": betaincinv(correct + 1, total - correct, 0.975) if correct < total else 1.0,
        "No information rate": commonest,
        TESTS[0]: bdtrc(correct - 1, total, commonest),
        "Kappa": kappa(matrix),
        TESTS[1]: _mcnemar(matrix),
    }


def class_statistics(matrix: np.ndarray) -> dict[str, np.ndarray]:
    """Each statistic for each class as the event."""
    rates, total = class_rates(matrix), matrix.sum()
    return {
        "Sensitivity (recall)": rates["sensitivity"],
        "Specificity": rates["specificity"],
        "Positive predictive value (precision)": rates["positive_predictive_value"],
        "Negative predictive value": rates["negative_predictive_value"],
        "F1": rates["f1"],
        "Prevalence": matrix.sum(axis=1) / total,
        "Detection rate": matrix.diagonal() / total,
        "Detection prevalence": matrix.sum(axis=0) / total,
        "Balanced accuracy": (rates["sensitivity"] + rates["specificity"]) / 2,
    }


def _mcnemar(matrix: np.ndarray) -> float:
    """As R's `mcnemar.test`: corrected for continuity with two classes, and Bowker's test with more."""
    pairs = np.triu_indices(len(matrix), 1)
    gaps, sums = np.abs(matrix - matrix.T)[pairs], (matrix + matrix.T)[pairs]
    if not sums.all():
        return np.nan
    if len(matrix) == 2:
        gaps = np.maximum(gaps - 1, 0)
    return chdtrc(len(sums), (gaps**2 / sums).sum())
