"""Score classifiers on one set of held-out rows: the trials' test rows, a part of them, or an external table."""

import itertools
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from heldout.core.predictions import Predictions
from heldout.inference.calibration import Risks
from heldout.inference.comparisons import Comparison, judge
from heldout.inference.intervals import Estimate
from heldout.inference.metrics import ALL_METRICS, METRICS
from heldout.inference.noise import Evidence, Noise
from heldout.inference.sample import Sample
from heldout.inference.tally import Tally
from heldout.inference.tested import Tested
from heldout.splitting import Partitions

_BATCH_ROWS = 50_000

ByMetric = Mapping[str, Evidence | None]


def batches(labels: np.ndarray, splits: Partitions, trials: Iterable[Predictions]) -> Iterator[Tested]:
    """The trials' predictions, with small trials joined, so that numpy does the looping."""
    waiting, size = [], 0
    for number, (partition, predictions) in enumerate(zip(splits, trials, strict=True)):
        rows = partition.test
        waiting.append(Tested(np.full(len(rows), number), rows, labels[rows], predictions))
        size += len(rows)
        if size >= _BATCH_ROWS:
            yield Tested.join(waiting)
            waiting, size = [], 0
    if waiting:
        yield Tested.join(waiting)


class Scorecard:
    """One classifier's figures of the leaderboard, on one set of rows."""

    def __init__(self, sample: Sample, trials: int):
        self.tally, self.risks = Tally(ALL_METRICS, sample, trials), Risks()

    def add(self, tested: Tested) -> None:
        """Take in some whole trials."""
        self.tally.add(tested)
        self.risks.add(tested)

    def finish(self, fewest_rows: int = 0) -> tuple[dict[str, Estimate], ByMetric]:
        """Every figure with its interval, and the scores for comparing. One on fewer rows than asked is left empty."""
        scores = {name: self.tally.evidence(name, fewest_rows) for name in self.tally.metrics}
        figures = {name: self.tally.estimate(name, score) for name, score in scores.items()}
        return figures | self.risks.estimates(self.tally, fewest_rows), {name: scores[name] for name in METRICS}


def compare_all(
    scores: Mapping[str, ByMetric], baseline: str, rope: float, allowed: bool
) -> tuple[list[Comparison], list[Comparison]]:
    """On every metric: each pair of classifiers, and each against `baseline`, whose scores are among these."""
    names = [name for name in scores if name != baseline]

    def judged(pairs: list[tuple[str, str]]) -> list[Comparison]:
        comparisons = []
        for metric in METRICS:
            differences = {(a, b): _difference(scores[a][metric], scores[b][metric]) for a, b in pairs}
            comparisons += judge(differences, metric, rope, allowed)
        return comparisons

    return judged(list(itertools.combinations(names, 2))), judged([(name, baseline) for name in names])


def _difference(first: Evidence | None, second: Evidence | None) -> Noise:
    if first is None or second is None:
        undefined = np.asarray(np.nan)
        return Noise(undefined, undefined, undefined, undefined)
    return (first - second).noise_of_difference()
