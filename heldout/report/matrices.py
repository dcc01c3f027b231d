"""The report's square tables: verdicts for every pair of classifiers, and the confusion of classes."""

from dataclasses import dataclass

from heldout.inference.results import ModelResult, StudyResults
from heldout.report.wording import figure

_OPPOSITE = {"better": "worse", "worse": "better"}
MOST_CLASSES = 20


@dataclass(frozen=True)
class Pair:
    """The row's classifier against the column's."""

    verdict: str
    difference: str
    interval: str


def pair_matrix(results: StudyResults, ranking: list[str], metric: str) -> list[list[Pair | None]]:
    pairs = {}
    for own in results.comparisons:
        if own.metric == metric and own.difference is not None:
            for sign, key in [(1, (own.first, own.second)), (-1, (own.second, own.first))]:
                ends = sorted(sign * end + 0.0 for end in (own.low, own.high) if end is not None)
                pairs[key] = Pair(
                    own.verdict if sign > 0 else _OPPOSITE.get(own.verdict, own.verdict),
                    figure(sign * own.difference + 0.0, "+.3f"),
                    " to ".join(figure(end, "+.3f") for end in ends),
                )
    return [[pairs.get((row, column)) for column in ranking] for row in ranking]


def confusion(result: ModelResult, classes: list[str]) -> list[tuple[str, list[tuple[float, float]]]]:
    """For each of the largest true classes, the rows per trial that were called each of them, and their share."""
    sizes = [sum(row) for row in result.confusion]
    shown = sorted(sorted(range(len(classes)), key=lambda label: -sizes[label])[:MOST_CLASSES])
    return [
        (classes[i], [(result.confusion[i][j], result.confusion[i][j] / (sizes[i] or 1)) for j in shown]) for i in shown
    ]
