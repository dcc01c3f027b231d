"""What scoring predictions needs from regression."""

from heldout.inference.task_scoring import Scoring


class RegressionScoring(Scoring):
    pass
