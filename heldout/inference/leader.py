"""The best of several means is too high, because part of what made it the best is luck."""

import itertools
from collections.abc import Sequence

import numpy as np

from heldout.inference.metrics import Metric
from heldout.inference.noise import Evidence

_DRAWS = 4000


def corrected_best(scores: Sequence[Evidence], metric: Metric) -> float:
    """What choosing the best of these classifiers scores on rows that had no say in the choice.

    This is the bootstrap bias correction of Tsamardinos et al. (2018): choose on resampled rows, and score the choice
    on the rows left out. To first order, resampling adds normal noise to the means and the rows left out get the
    opposite noise, so that noise is drawn directly.
    """
    means = np.array([score.trials.mean for score in scores])
    gaps = np.zeros((len(scores), len(scores)))
    for i, j in itertools.combinations(range(len(scores)), 2):
        gaps[i, j] = gaps[j, i] = (scores[i] - scores[j]).resampling_variance()
    # Noise that all classifiers share changes no choice, so the variances of their differences are all that matters.
    covariance = (gaps.mean(axis=0) + gaps.mean(axis=1, keepdims=True) - gaps.mean() - gaps) / 2
    variances, axes = np.linalg.eigh(covariance)
    root = (axes * np.sqrt(variances.clip(0))) @ axes.T
    luck = np.einsum("dc,ce->de", np.random.default_rng(0).standard_normal((_DRAWS // 2, len(scores))), root)
    luck = np.concatenate([luck, -luck])
    chosen = (metric.direction * (means + luck)).argmax(axis=1)
    return float((means - luck)[np.arange(_DRAWS), chosen].mean().clip(*metric.limits))
