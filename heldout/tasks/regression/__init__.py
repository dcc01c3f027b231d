"""Predicting a number. The target is the label itself, in its own units."""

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

_MOST_STRATA = 10
_ROWS_PER_STRATUM = 20  # so that a stratum has a few rows to give to each test set


class Regression(Task):
    name = "regression"
    model_noun = "regressor"
    default_metric = "rmse"
    stack_members = ("linear", "boosting", "forest", "neural_net")

    def strata(self, target: np.ndarray) -> np.ndarray:
        """Quantile bins of the target. Equal targets share a bin."""
        bins = int(np.clip(len(target) // _ROWS_PER_STRATUM, 2, _MOST_STRATA))
        edges = np.unique(np.quantile(target, np.arange(1, bins) / bins, method="lower"))
        # Where most rows have the largest value, that value is a bin of its own.
        codes = edges.searchsorted(target) + (target == target.max()) * (edges[-1] == target.max())
        return np.unique(codes, return_inverse=True)[1].astype(np.int16)

    @property
    def labelling(self) -> "Labelling":
        from heldout.tasks.regression.labelling import RegressionLabelling

        return RegressionLabelling()

    @property
    def leak_checks(self) -> "LeakChecks":
        from heldout.tasks.regression.leak_checks import RegressionLeakChecks

        return RegressionLeakChecks()

    @property
    def learning(self) -> "Learning":
        from heldout.tasks.regression.learning import RegressionLearning

        return RegressionLearning()

    @property
    def predicting(self) -> "Predicting":
        from heldout.tasks.regression.predicting import RegressionPredicting

        return RegressionPredicting()

    @property
    def scoring(self) -> "Scoring":
        from heldout.tasks.regression.scoring import RegressionScoring

        return RegressionScoring()

    @property
    def reporting(self) -> "Reporting":
        from heldout.tasks.regression.reporting import RegressionReporting

        return RegressionReporting()


REGRESSION = Regression()
