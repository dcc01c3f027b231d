"""Predicting one of several classes. The target is a position in `Schema.classes`."""

from typing import TYPE_CHECKING

import numpy as np

from heldout.core.task import Task

if TYPE_CHECKING:
    from heldout.data.labelling import Labelling
    from heldout.data.leaks.label_view import LeakChecks
    from heldout.inference.task_scoring import Scoring
    from heldout.models.learning import Learning
    from heldout.report.reporting import Reporting
    from heldout.running.predicting import Predicting


class Classification(Task):
    name = "classification"
    model_noun = "classifier"
    default_metric = "roc_auc"
    stack_members = ("logistic", "boosting", "forest", "neural_net")

    def strata(self, target: np.ndarray) -> np.ndarray:
        """The classes themselves."""
        return target

    @property
    def labelling(self) -> "Labelling":
        from heldout.tasks.classification.labelling import ClassificationLabelling

        return ClassificationLabelling()

    @property
    def leak_checks(self) -> "LeakChecks":
        from heldout.tasks.classification.leak_checks import ClassificationLeakChecks

        return ClassificationLeakChecks()

    @property
    def learning(self) -> "Learning":
        from heldout.tasks.classification.learning import ClassificationLearning

        return ClassificationLearning()

    @property
    def predicting(self) -> "Predicting":
        from heldout.tasks.classification.predicting import ClassificationPredicting

        return ClassificationPredicting()

    @property
    def scoring(self) -> "Scoring":
        from heldout.tasks.classification.scoring import ClassificationScoring

        return ClassificationScoring()

    @property
    def reporting(self) -> "Reporting":
        from heldout.tasks.classification.reporting import ClassificationReporting

        return ClassificationReporting()


CLASSIFICATION = Classification()
