"""The metrics that depend on the order of the scores alone, with each row's influence on them."""

from functools import cached_property

import numpy as np


class Ranking:
    """One trial's scores for one event."""

    def __init__(self, happened: np.ndarray, scores: np.ndarray):
        self.happened, self.scores = happened, scores
        self.events, self.others = np.sort(scores.compress(happened)), np.sort(scores.compress(~happened))
        self.has_both_sides = bool(len(self.events) and len(self.others))

    def roc_auc(self) -> tuple[float, float]:
        """The chance that an event outscores a non-event, a tie counting half; and its bias, which is none."""
        beaten = self._others_below
        tied = self.others[np.minimum(beaten, len(self.others) - 1)] == self.events
        ties = self.others.searchsorted(self.events[tied], side="right") - beaten[tied]
        return float((beaten.sum() + ties.sum() / 2) / (len(self.events) * len(self.others))), 0.0

    def roc_auc_influence(self) -> tuple[np.ndarray, np.ndarray]:
        """From DeLong's placements: the share of the other class that a row is ranked correctly against."""
        placements = np.empty(len(self.scores))
        placements[self.happened] = of_events = _share_below(self.others, self.scores[self.happened])
        placements[~self.happened] = 1 - _share_below(self.events, self.scores[~self.happened])
        weights = np.where(self.happened, 1 / len(self.events), 1 / len(self.others))
        return weights * (placements - of_events.mean()), weights / 2

    def average_precision(self) -> tuple[float, float]:
        """The mean precision at the events' scores, and its bias: each event counts itself as a hit."""
        hits, flagged = self._at_events()
        # The precision among the rows above an event is free of that. The very first row takes the others' mean.
        has_rows_above = flagged > 1
        above = (hits - 1) / np.maximum(flagged - 1, 1)
        above[~has_rows_above] = above[has_rows_above].mean() if has_rows_above.any() else 0.5
        return float((hits / flagged).mean()), float(((1 - above) / flagged).mean())

    def average_precision_influence(self) -> tuple[np.ndarray, np.ndarray]:
        """Every row dilutes the precision at the events that it outscores. An event adds a hit to each, and its own."""
        hits, flagged = self._at_events()
        precision = hits / flagged
        outscored = self.events.searchsorted(self.scores, side="right")
        dilution = np.append(0, (precision / flagged).cumsum())[outscored]
        gain = np.append(0, (1 / flagged).cumsum() + precision - precision.mean())[outscored]
        return (gain * self.happened - dilution) / len(self.events), self.happened / len(self.events)

    def _at_events(self) -> tuple[np.ndarray, np.ndarray]:
        """How many events, and how many rows, score at least as high as each event."""
        is_new_score = np.append(True, self.events[1:] != self.events[:-1])
        hits = len(self.events) - np.maximum.accumulate(np.arange(len(self.events)) * is_new_score)
        return hits, hits + len(self.others) - self._others_below

    @cached_property
    def _others_below(self) -> np.ndarray:
        return self.others.searchsorted(self.events)


def _share_below(ordered: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return (ordered.searchsorted(scores, side="left") + ordered.searchsorted(scores, side="right")) / (2 * len(ordered))
