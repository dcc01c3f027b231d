"""What fitting a model needs from a task. The implementations are in heldout/tasks/*/learning/."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from heldout.core.table import Table
from heldout.models.base import Model
from heldout.models.objective import Objective
from heldout.models.scikit.adapter import ScikitModel


class EstimatorClasses(NamedTuple):
    """The task's form of each scikit-learn estimator that `learners` uses."""

    boosting: Any
    forest: Any
    neural_net: Any
    ridge: Any
    dummy: Any


class Learning(ABC):
    linear_model: ClassVar[type[Model]]  # the simplest of the defaults
    other_models: ClassVar[tuple[type[Model], ...]] = ()  # further built-in models that serve this task alone
    adapter: ClassVar[type[ScikitModel]]  # runs an estimator of the user's

    def default_entries(self, table: Table) -> dict[str, dict[str, Any]]:
        """The models that `init` and `compare` start with, as in params.yaml: simplest first, and the stack last."""
        # With more columns than rows, a net has too little to learn its first layer from.
        smooth = "kernel_ridge" if len(table.schema.features) > len(table.target) else "neural_net"
        return {name: {"model": name} for name in (self.linear_model.name, "boosting", "forest", smooth, "stack")}

    @abstractmethod
    def objective(self, table: Table) -> Objective:
        """The objective of the models that are fitted to these training rows."""

    @abstractmethod
    def estimator_classes(self) -> EstimatorClasses:
        """Calling this imports scikit-learn, which a study of the R study's models never needs."""

    @abstractmethod
    def cohorts(self, table: Table) -> np.ndarray:
        """Each row's cohort, counted from 0: its class, if the task has classes. See `disclosure`."""
