"""What is measured in each trial besides the predictions. To add a measure, list its function here."""

from collections.abc import Callable

from heldout.running.measures.importance import importance
from heldout.running.measures.learning_curve import learning_curve
from heldout.running.measures.trial import Trial
from heldout.running.runs import Measured

MEASURES: dict[str, Callable[[Trial], Measured]] = {"importance": importance, "learning_curve": learning_curve}


def measure_trial(trial: Trial) -> dict[str, Measured]:
    return {name: figures for name, measure in MEASURES.items() if (figures := measure(trial))}
