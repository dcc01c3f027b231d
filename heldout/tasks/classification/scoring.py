"""What scoring predictions needs from classification."""

from heldout.inference.task_scoring import Scoring


class ClassificationScoring(Scoring):
    pass
