"""The classifier that ignores the features, which is scored like any other."""

import numpy as np

from heldout.core.predictions import Predictions


def baseline_predictions(training_labels: np.ndarray, n_classes: int, rows: int) -> Predictions:
    """For each of `rows`: the training rows' commonest class, with their class shares as probabilities."""
    counts = np.bincount(training_labels, minlength=n_classes)
    with np.errstate(divide="ignore"):
        log_odds = np.log(counts / (counts.sum() - counts)).clip(-1e30, 1e30).astype(np.float32)
    events = log_odds[1:] if n_classes == 2 else log_odds
    return Predictions(
        np.full(rows, counts.argmax(), dtype=np.int16), np.broadcast_to(events, (rows, len(events))), True
    )
