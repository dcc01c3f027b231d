"""All that is reported of one classifier, gathered in one pass over its predictions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from heldout.inference import caret
from heldout.inference.calibration import Calibration
from heldout.inference.caret import Spread
from heldout.inference.curves import Curves, Points
from heldout.inference.intervals import Estimate, defined
from heldout.inference.metrics import METRICS, RATES
from heldout.inference.parts import FEWEST_ROWS, Part
from heldout.inference.sample import Sample
from heldout.inference.scoring import ByMetric, Scorecard
from heldout.inference.tally import Tally
from heldout.inference.tested import Tested
from heldout.inference.thresholds import AtThreshold, ThresholdTally

COUNTS = {"true_positives": (1, 1), "false_positives": (0, 1), "false_negatives": (1, 0), "true_negatives": (0, 0)}
PER_CLASS = RATES | {"roc_auc": METRICS["roc_auc"]}


@dataclass(frozen=True)
class ModelResult:
    """One classifier over all trials. None stands for a figure that is undefined."""

    estimates: dict[str, Estimate]  # by the names in METRICS, RATES and CALIBRATION
    trials: dict[str, list[float | None]]
    means: dict[str, float | None]  # of each figure in `trials`
    curves: dict[str, Points]
    calibration: Calibration | None
    thresholds: list[AtThreshold]  # empty without probabilities, or with more than two classes
    per_class: list[dict[str, Estimate]]  # with more than two classes: PER_CLASS for each as the event
    confusion: list[list[float]]  # mean counts per trial, by true and predicted class
    overall: dict[str, Spread | None]  # caret's statistics
    by_class: dict[str, list[float | None]]
    only_class: int | None  # set if the classifier never predicted another
    share_effects: dict[str, list[float]]  # by metric, then class: what chance in that class's share does to it
    importance: dict[str, Estimate] = field(default_factory=dict)  # by feature, the largest first
    learning_curve: list[tuple[float, Estimate]] = field(default_factory=list)  # by share of the training rows

    @property
    def intervals(self) -> dict[str, tuple[float, float] | None]:
        """The ends of each estimate's interval."""
        return {
            name: None if estimate.low is None or estimate.high is None else (estimate.low, estimate.high)
            for name, estimate in self.estimates.items()
        }

    def values(self, metric: str) -> np.ndarray:
        """A figure by trial, with NaN where it is undefined."""
        return np.array(self.trials[metric], dtype=float)


def score_classifier(
    name: str, batches: Iterable[Tested], sample: Sample, trials: int, n_classes: int, parts: Sequence[Part]
) -> tuple[ModelResult, ByMetric, Tally]:
    """Its result and its scores for comparing. Its figures in each of `parts` go into that part's record."""
    card, curves, thresholds = Scorecard(sample, trials), Curves(), ThresholdTally(sample, trials)
    part_cards = [Scorecard(part.sample, trials) for part in parts]
    class_tallies = [Tally(PER_CLASS, sample, trials) for _ in range(n_classes if n_classes > 2 else 0)]
    matrices = np.zeros((trials, n_classes, n_classes), dtype=int)
    for tested in batches:
        card.add(tested)
        curves.add(tested)
        cells = tested.condensed(tested.predictions.predicted, n_classes)
        matrices[cells.trial, cells.truth, cells.predictions.predicted] = cells.copies
        if n_classes == 2 and tested.predictions.are_log_odds:
            thresholds.add(tested)
        for label, tally in enumerate(class_tallies):
            tally.add(tested.against_the_rest(label))
        for part, part_card in zip(parts, part_cards, strict=True):
            part_card.add(tested.take(part.flags[tested.row]))

    for part, part_card in zip(parts, part_cards, strict=True):
        part.record.estimates[name] = part_card.finish(FEWEST_ROWS)[0]
    estimates, scores = card.finish()
    overall, by_class = caret.overall_statistics(matrices), caret.class_statistics(matrices)
    by_trial = {metric: card.tally.values.get(metric, np.full(trials, np.nan)) for metric in card.tally.metrics}
    by_trial |= {"kappa": overall["Kappa"]} | _from_matrices(matrices, by_class["F1"])
    predicted = np.flatnonzero(matrices.sum(axis=(0, 1)))
    result = ModelResult(
        estimates=estimates,
        trials={key: list(map(defined, values)) for key, values in by_trial.items()},
        means={key: defined(card.tally.trials(values).mean) for key, values in by_trial.items()},
        curves=curves.points(),
        calibration=card.risks.figures(card.tally),
        thresholds=thresholds.table() if thresholds.values else [],
        per_class=[{key: tally.estimate(key, tally.evidence(key)) for key in PER_CLASS} for tally in class_tallies],
        confusion=matrices.mean(axis=0).tolist(),
        overall={key: Spread.of(values) for key, values in overall.items()},
        by_class={key: list(map(defined, card.tally.trials(values.T).mean)) for key, values in by_class.items()},
        only_class=int(predicted[0]) if len(predicted) == 1 else None,
        share_effects={key: score.share_effects.tolist() for key, score in scores.items() if score},
    )
    return result, scores, card.tally


def _from_matrices(matrices: np.ndarray, f1_by_class: np.ndarray) -> dict[str, np.ndarray]:
    """F1 and the four counts, by trial."""
    if matrices.shape[1] == 2:
        return {"f1": f1_by_class[:, 1]} | {key: matrices[:, *cell].astype(float) for key, cell in COUNTS.items()}
    f1 = np.mean(f1_by_class, axis=1, where=matrices.any(axis=2))
    return {"f1": f1} | dict.fromkeys(COUNTS, np.full(len(matrices), np.nan))
