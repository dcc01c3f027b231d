"""What fitting a model needs from regression.

`objective` has the squared error, `linear` is the task's linear model, and `adapter` runs a user's regressor.
"""

import numpy as np

from heldout.core.table import Table
from heldout.models.learning import EstimatorClasses, Learning
from heldout.tasks.regression.learning.adapter import ScikitRegressor
from heldout.tasks.regression.learning.linear import LinearModel
from heldout.tasks.regression.learning.objective import SquaredError


class RegressionLearning(Learning):
    linear_model = LinearModel
    adapter = ScikitRegressor

    def objective(self, table: Table) -> SquaredError:
        return SquaredError.of(table)

    def estimator_classes(self) -> EstimatorClasses:
        from sklearn.dummy import DummyRegressor
        from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
        from sklearn.linear_model import Ridge
        from sklearn.neural_network import MLPRegressor

        return EstimatorClasses(HistGradientBoostingRegressor, ExtraTreesRegressor, MLPRegressor, Ridge, DummyRegressor)

    def cohorts(self, table: Table) -> np.ndarray:
        return np.zeros(len(table.target), dtype=np.intp)
