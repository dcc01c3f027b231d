"""What fitting a model needs from regression."""

from heldout.models.learning import Learning


class RegressionLearning(Learning):
    pass
