"""Pair the trials of two versions of a study, as `heldout diff` does, from the aggregates that git holds."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from heldout.core.rounding import significant
from heldout.core.table import Table
from heldout.inference.comparisons import allows_verdicts
from heldout.inference.metrics import ALL_METRICS
from heldout.inference.noise import Noise, Trials, noise_of_trials
from heldout.inference.results import StudyResults
from heldout.splitting import Design, Partitions

ByTrial = Mapping[str, np.ndarray]  # one classifier's columns of plots/trials.csv


@dataclass(frozen=True)
class Pairing:
    """This goes into git, so nothing here may give a cell of the table away. Release 0.1.0 wrote the first four."""

    rows: int
    labels: str
    splits: str
    test_to_train: float
    design: Design | None = None
    steps: dict[str, float] = field(default_factory=dict)  # as in Results
    share_effects: dict[str, dict[str, list[float]]] = field(default_factory=dict)  # by classifier, as in Result


def pairing_of(table: Table, splits: Partitions, results: StudyResults) -> Pairing:
    """What a later version of the study needs in order to be compared with this one."""
    drawn = hashlib.sha256()
    for partition in splits:
        drawn.update(partition.test.astype("int32").tobytes() + b"end")
    return Pairing(
        len(table.target),
        hashlib.sha256(table.target.data).hexdigest()[:16],
        drawn.hexdigest()[:16],
        round(results.test_to_train, 9),
        results.design,
        {metric: significant(step) or 0 for metric, step in results.steps.items()},
        {
            name: {metric: [round(effect, 6) + 0.0 for effect in own] for metric, own in result.share_effects.items()}
            for name, result in results.results.items()
        },
    )


@dataclass(frozen=True)
class Version:
    """One classifier in one version of a study."""

    name: str
    by_trial: ByTrial
    pairing: Pairing

    def trials(self, metric: str) -> Trials:
        """A metric by trial. It is undefined throughout if this version did not record it."""
        undefined = np.full(len(self.by_trial["trial"]), np.nan)
        rows = self.by_trial.get("rows", np.ones(len(undefined)))
        test_share = self.pairing.test_to_train / (1 + self.pairing.test_to_train)
        return Trials(self.by_trial.get(metric, undefined), rows, self.pairing.design or "random", test_share)


def change(old: Version, new: Version, metric: str) -> tuple[Noise, bool]:
    """The change in a metric between versions with the same splits, and whether their trials allow a verdict."""
    before, after = old.trials(metric), new.trials(metric)
    trials = Trials(after.values - before.values, after.rows, after.design, after.test_share)
    if new.pairing.design is None:
        trials = _without_repeated_splits(trials, old, new)
    step = new.pairing.steps.get(metric) or _step_from_counts(new, metric)
    hidden = _variance_of_class_shares(old, new, metric) if trials.design == "random" else 0
    return noise_of_trials(trials, step, hidden), allows_verdicts(trials.design, len(trials.values))


def _without_repeated_splits(trials: Trials, old: Version, new: Version) -> Trials:
    """Release 0.1.0 drew the same few groups again and again, which shows as trials that agree in every figure."""
    figures = [column for side in (old, new) for key, column in side.by_trial.items() if key != "trial"]
    _, distinct = np.unique(np.nan_to_num(figures), axis=1, return_index=True)
    if 2 * len(distinct) > len(trials.values):
        return trials
    return Trials(trials.values[distinct], trials.rows[distinct], "groups", trials.test_share)


def _event_share(version: Version) -> float:
    """From the four counts, which only two classes have; one half otherwise."""
    counts = version.by_trial
    events = (counts["true_positives"] + counts["false_negatives"]).sum()
    others = (counts["true_negatives"] + counts["false_positives"]).sum()
    return float(np.nan_to_num(events / (events + others), nan=0.5))


def _step_from_counts(version: Version, metric: str) -> float:
    share = _event_share(version)
    rows = version.pairing.rows * (1 if metric in ("accuracy", "brier") else 4 * share * (1 - share))
    return float(ALL_METRICS[metric].surprise) / max(rows, 1)


def _variance_of_class_shares(old: Version, new: Version, metric: str) -> float:
    """A change that helps one class and harms another is as uncertain as their shares, which trials do not vary."""
    before, after = (side.pairing.share_effects.get(side.name, {}).get(metric) for side in (old, new))
    if before and after:
        return float((np.subtract(after, before) ** 2).sum())
    if metric not in ("accuracy", "brier"):
        return 0
    # For release 0.1.0: exact for the accuracy of two classes, and a stand-in for the Brier score.
    gains = [new.trials(rate).mean - old.trials(rate).mean for rate in ("sensitivity", "specificity")]
    share = _event_share(new)
    return float(np.nan_to_num(share * (1 - share) * (gains[0] - gains[1]) ** 2 / new.pairing.rows))
