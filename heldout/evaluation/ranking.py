"""The metrics that depend on the order of the scores alone, with each row's influence on them."""

from collections.abc import Callable

import numpy as np

from heldout.evaluation.tested import Measured, Tested


class Ranking:
    """One trial's scores for one event."""

    def __init__(self, happened: np.ndarray, scores: np.ndarray):
        self.happened, self.scores = happened, scores
        self.events, self.others = np.sort(scores[happened]), np.sort(scores[~happened])

    def roc_auc(self) -> tuple[float, float]:
        """The chance that an event outscores a non-event, a tie counting half; and its bias, which is none."""
        return float(_share_below(self.others, self.events).mean()), 0.0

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
        hits = len(self.events) - self.events.searchsorted(self.events)
        return hits, hits + len(self.others) - self.others.searchsorted(self.events)


def ranked(
    tested: Tested,
    value_and_bias: Callable[[Ranking], tuple[float, float]],
    row_influence: Callable[[Ranking], tuple[np.ndarray, np.ndarray]],
) -> Measured:
    """Apply two methods of Ranking to every trial and event. A trial needs rows on both sides."""

    def measure(happened: np.ndarray, label: int, column: int) -> Measured:
        scores = tested.predictions.scores[:, column]
        rankings = [Ranking(happened[span], scores[span]) for span in tested.spans]
        defined = [bool(len(ranking.events) and len(ranking.others)) for ranking in rankings]
        values, biases = np.array(
            [value_and_bias(ranking) if ok else (np.nan, 0) for ranking, ok in zip(rankings, defined, strict=True)]
        ).T

        def influence() -> tuple[np.ndarray, np.ndarray]:
            pulls, weights = np.zeros((2, len(scores)))
            for span, ranking, ok in zip(tested.spans, rankings, defined, strict=True):
                if ok:
                    pulls[span], weights[span] = row_influence(ranking)
            return pulls, weights

        return Measured(values, influence, [happened, ~happened], biases)

    return tested.over_events(measure)


def _share_below(ordered: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return (ordered.searchsorted(scores, side="left") + ordered.searchsorted(scores, side="right")) / (2 * len(ordered))
