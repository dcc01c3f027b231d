"""The kind of thing that a study predicts: classes, or a number.

Everything that differs between the two lives under `heldout/tasks/`. The rest of the library reaches it through
`Table.task`, and never asks which task that is.
"""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

import numpy as np

if TYPE_CHECKING:
    # Each layer declares what it needs from a task. These names are used in annotations only.
    from heldout.data.labelling import Labelling
    from heldout.data.leaks.label_view import LeakChecks
    from heldout.inference.task_scoring import Scoring
    from heldout.models.learning import Learning
    from heldout.report.reporting import Reporting
    from heldout.running.predicting import Predicting


class Task(ABC):
    """One part for each layer of the library. A part is imported on first use, since a DVC stage needs only one."""

    name: ClassVar[str]  # the value of a dataset's `task`
    model_noun: ClassVar[str]  # what its models are called, in messages and in the header of result tables
    default_metric: ClassVar[str]
    stack_members: ClassVar[tuple[str, ...]]  # the built-in models that a stack blends unless it has `of`

    @property
    def models_key(self) -> str:
        """The section of params.yaml, and the argument of `compare`, that lists the models."""
        return f"{self.model_noun}s"

    @abstractmethod
    def strata(self, target: np.ndarray) -> np.ndarray:
        """A small whole number for each row, such that rows with the same number have a similar target."""

    @property
    @abstractmethod
    def labelling(self) -> "Labelling":
        """How the label column is read and described."""

    @property
    @abstractmethod
    def leak_checks(self) -> "LeakChecks":
        """How the checks for data leakage compare labels, and score their quick models."""

    @property
    @abstractmethod
    def learning(self) -> "Learning":
        """The built-in and default models, and how an estimator is asked for its predictions."""

    @property
    @abstractmethod
    def predicting(self) -> "Predicting":
        """How predictions are read from a column and written for the user, and what predicts for new rows."""

    @property
    @abstractmethod
    def scoring(self) -> "Scoring":
        """The metrics, the baseline and the diagnostics."""

    @property
    @abstractmethod
    def reporting(self) -> "Reporting":
        """The task's own sentences, figures and sections of the report."""
