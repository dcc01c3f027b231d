"""What every model offers, and what it is given to learn from."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Protocol

import numpy as np
from msgspec import Meta

from heldout.core.config import ModelEntry
from heldout.core.inputs import Inputs
from heldout.core.partition import Partition
from heldout.core.predictions import Predictions
from heldout.core.table import Table
from heldout.models.folds import inner_folds
from heldout.models.objective import Objective
from heldout.models.preprocessing import Preprocessor, Recipe

# What a model learned, as {quantity: {name: value}}.
Learned = dict[str, dict[str, float]]
HIDDEN = "\0"  # stands for the name of a class or column that has too few rows to be shown

AUTO_OR_POSITIVE = Annotated[
    Literal["auto"] | Annotated[float, Meta(ge=1e-30, le=1e30)],
    Meta(description="auto, or a number from 1e-30 to 1e30"),
]


def auto_or_count(most: int) -> Any:
    """The annotation of a setting that is a whole number, or follows from the table's shape."""
    return Annotated[
        Literal["auto"] | Annotated[int, Meta(ge=1, le=most)],
        Meta(description=f"auto, or a whole number from 1 to {most}"),
    ]


class Predicts(Protocol):
    def predictions(self, inputs: Inputs) -> Predictions: ...


@dataclass(frozen=True)
class Training:
    """All that a fit may use besides the preprocessed features."""

    table: Table
    objective: Objective
    seed: int
    preprocessor: Preprocessor | None  # that made the features; None if the model gets the table's `Inputs`
    # Fits another entry to the same rows. It also gives that model's predictions for the test rows of `folds`.
    fit_member: Callable[[ModelEntry], tuple[Predicts, Predictions]] | None = None

    @cached_property
    def folds(self) -> list[Partition]:
        return inner_folds(self.table, self.seed)

    @cached_property
    def validation(self) -> tuple[np.ndarray, np.ndarray | None]:
        """The coded target and the weights of the folds' test rows, fold after fold."""
        rows = np.concatenate([fold.test for fold in self.folds])
        weights = self.table.weights
        return self.objective.encode(self.table.target[rows]), None if weights is None else weights[rows]


class Model(ABC):
    """Learns to give each row *scores*, in the form that the task's `Objective` describes.

    Its features X are a matrix that was made by its `recipe`, or the table's `Inputs` if it has no recipe.
    """

    name: ClassVar[str]  # of a built-in model: its `model` in params.yaml
    title: ClassVar[str]  # what a paper's methods would call it; {Kind} stands for Classifier or Regressor
    settings: ClassVar[dict[str, Any]] = {}  # its keys in params.yaml, each annotated as in heldout.core.config
    libraries: ClassVar[tuple[str, ...]] = ()  # what it imports, to be loaded before their threads are limited

    takes_weights = True
    gives_probabilities = True  # or else margins, if it is a classifier
    gives_scores = True  # False for a classifier that gives only labels
    is_calibrated = False  # whether its probabilities can be taken at face value
    is_linear = False  # whether its scores are linear in the features
    is_penalised = True  # whether the fitted coefficients of a linear model are shrunk towards 0

    @abstractmethod
    def recipe(self, asked: tuple[str, ...] | None) -> Recipe | None:
        """How to preprocess its features, given the entry's `preprocess`."""

    @abstractmethod
    def fit(self, X: Any, training: Training) -> np.ndarray | None:
        """Learn from the training rows, which may lack some classes.

        A model that has scored the test rows of `training.folds` on its way returns those scores, fold after fold.
        That saves a stack from fitting it again on each fold.
        """

    @abstractmethod
    def scores(self, X: Any) -> np.ndarray:
        """An array of shape (rows, outputs)."""

    def decisions(self, X: Any) -> np.ndarray | None:
        """Each row's class, for a classifier that does not simply pick the highest score."""
        return None

    def notes(self, table: Table) -> list[str]:
        """What the study must tell the user about a fit to this table, such as rows or columns that went unused."""
        return []

    def learned(self, features: list[str] | None, classes: list[str]) -> Learned:
        """What the report shows of the fitted model. `features` names X's columns if they are the table's own."""
        return {}
