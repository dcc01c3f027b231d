"""What is measured in each trial besides the predictions. To add a measure, list its function here."""

from collections.abc import Callable

from heldout.resampling.measures.importance import importance
from heldout.resampling.measures.learning_curve import learning_curve
from heldout.resampling.measures.trial import Trial
from heldout.resampling.runs import Measured

MEASURES: dict[str, Callable[[Trial], Measured]] = {"importance": importance, "learning_curve": learning_curve}


def measure_trial(trial: Trial) -> dict[str, Measured]:
    return {name: figures for name, measure in MEASURES.items() if (figures := measure(trial))}
