"""What is measured in each trial besides the predictions. To add a measure, list its function here."""

from collections.abc import Callable

from heldout.resampling.measures.trial import Trial
from heldout.resampling.runs import Measured

MEASURES: dict[str, Callable[[Trial], Measured]] = {}


def measure_trial(trial: Trial) -> dict[str, Measured]:
    return {name: figures for name, measure in MEASURES.items() if (figures := measure(trial))}
