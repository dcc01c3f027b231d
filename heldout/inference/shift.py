"""How far all of a classifier's scores would move together, if it were trained on another table.

Every trial learns from nearly the same rows, so the spread of the trials' decisions shows little of that.
"""

import numpy as np

from heldout.inference.sample import Sample
from heldout.inference.tested import Tested

_FARTHEST = 8  # scores beyond this decide nothing, however much they move


def shift_error(kept: Tested, sample: Sample) -> float:
    """The shift's standard error, for two classes. Log odds also follow the chance in the table's share of events."""
    scores = kept.predictions.scores[:, 0].astype(float).clip(-_FARTHEST, _FARTHEST)
    if sample.design == "random":
        by_fit, by_share = _from_repeats(scores, kept, sample), 0.0
    else:
        # The training rows are a few groups or periods, which differ as the tested ones do.
        events = kept.totals(kept.truth) + 0.5
        by_trial = np.array([kept.totals(scores) / kept.sizes, np.log(events / (kept.sizes + 1 - events))])
        by_fit, by_share = by_trial.var(axis=1) / max(len(kept.sizes) - 1, 1)
    sizes = sample.class_sizes
    if len(sizes) > 2:  # one class against the rest
        sizes = np.maximum(sizes.sum() * np.bincount(kept.truth, minlength=2) / len(kept.truth), 1)
    by_share = max(by_share, sample.clustering * (1 / sizes).sum())
    return float(np.sqrt(by_fit + by_share * kept.predictions.are_log_odds))


def _from_repeats(scores: np.ndarray, kept: Tested, sample: Sample) -> float:
    """The variance, from how far a trial's scores lie above or below what the same rows get in other trials."""
    cells = sample.cells(kept)
    if not cells.repeats:
        return 0.0
    rows = cells.by_cell(np.ones(len(scores)))
    departures = cells.departures(cells.by_cell(scores), rows)
    shifts = cells.by_trial(departures) / cells.by_trial(rows) * cells.turns.sum() / cells.repeats
    # The jackknife's factor for leaving out `test_share` of the training rows.
    return float((shifts**2).mean() * (1 - sample.test_share) / sample.test_share)
