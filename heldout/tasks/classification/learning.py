"""What fitting a model needs from classification."""

from heldout.models.learning import Learning


class ClassificationLearning(Learning):
    pass
