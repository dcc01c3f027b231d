"""What fitting a model needs from classification.

`objective` has the log loss and the decision threshold, and `calibration` corrects probabilities. `logistic` is the
task's linear model, and `adapter` runs a user's classifier.
"""

import numpy as np

from heldout.core.table import Table
from heldout.models.learning import EstimatorClasses, Learning
from heldout.models.naive_bayes import NaiveBayesModel
from heldout.models.svm import LinearSVMModel
from heldout.tasks.classification.learning.adapter import ScikitClassifier
from heldout.tasks.classification.learning.logistic import LogisticModel
from heldout.tasks.classification.learning.objective import LogLoss


class ClassificationLearning(Learning):
    linear_model = LogisticModel
    other_models = NaiveBayesModel, LinearSVMModel
    adapter = ScikitClassifier

    def objective(self, table: Table) -> LogLoss:
        return LogLoss.of(table)

    def estimator_classes(self) -> EstimatorClasses:
        from sklearn.dummy import DummyClassifier
        from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
        from sklearn.linear_model import RidgeClassifier
        from sklearn.neural_network import MLPClassifier

        return EstimatorClasses(
            HistGradientBoostingClassifier, ExtraTreesClassifier, MLPClassifier, RidgeClassifier, DummyClassifier
        )

    def cohorts(self, table: Table) -> np.ndarray:
        return table.target
