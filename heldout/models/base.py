"""What the pipeline asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Protocol

import numpy as np
from msgspec import Meta

from heldout.models.arrays import best_class

if TYPE_CHECKING:
    from heldout.core.config import ModelEntry
    from heldout.splitting import Partition

# What a model learned, as {quantity: {feature: value}}.
Learned = dict[str, dict[str, float]]
FEWEST_SHOWN = 10  # rows behind anything that is shown of a model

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


class Scorer(Protocol):
    def scores(self, X: np.ndarray) -> np.ndarray:
        """(rows, classes): log probabilities up to a constant per row, or else margins."""


@dataclass(frozen=True)
class Context:
    """What a fit may draw on besides its rows."""

    seed: int = 0
    folds: Callable[[], "list[Partition]"] = list  # inner folds, the same for every model of a trial
    is_ordered: bool = False  # whether each fold trains on earlier rows only
    # Fits another classifier to the same rows. Also gives its scores for the folds' test rows, fold after fold.
    fit_member: "Callable[[ModelEntry], tuple[Scorer, np.ndarray]] | None" = None


NO_CONTEXT = Context()


class Model(ABC):
    """A classifier of rows X (rows, features), with NaN for missing, into classes numbered from 0."""

    name: ClassVar[str]  # of a built-in model: its `model` in params.yaml
    title: ClassVar[str]  # what a paper's methods would call it
    settings: ClassVar[dict[str, Any]] = {}  # its keys there, each annotated as in heldout.core.config
    libraries: ClassVar[tuple[str, ...]] = ()  # slow imports that it needs, to be loaded before workers start
    is_quick = False  # a fit and its predictions cost a few passes over the rows
    takes_missing = False
    takes_categories = False
    takes_sparse = False
    most_levels: int | None = None  # per category, where it takes only so many
    default_preprocess: tuple[str, ...] = ()
    gives_probabilities = False
    gives_scores = True

    @abstractmethod
    def fit(
        self, X: Any, y: np.ndarray, n_classes: int, categorical: np.ndarray, context: Context = NO_CONTEXT
    ) -> np.ndarray | None:
        """Learn from training rows, which may lack some classes. `categorical` flags columns of level codes.

        A model that has scored the test rows of the context's folds on its way returns those scores, fold
        after fold, which saves a stack from fitting it again.
        """

    @abstractmethod
    def scores(self, X: Any) -> np.ndarray:
        """As Scorer's."""

    def learned(self, features: list[str], classes: list[str]) -> Learned:
        """What the report shows of the fitted model."""
        return {}

    @property
    def is_logistic(self) -> bool:
        """Whether the log odds are linear in the features, as `log_odds_weights` then gives them."""
        return False

    def log_odds_weights(self) -> np.ndarray | None:
        """(classes - 1, features): each later class against the first."""
        return None

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The model's own decision."""
        return best_class(self.scores(X))

    def scores_and_decisions(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = self.scores(X)
        return scores, best_class(scores)


def linear_weights(weights: np.ndarray, intercepts: np.ndarray, features: list[str], classes: list[str]) -> Learned:
    """Describe one linear function per class, or a single one that stands for the second of two classes."""
    return {
        f"weight for {name}": {"(intercept)": intercept, **dict(zip(features, row, strict=True))}
        for name, row, intercept in zip(classes[-len(weights) :], weights, intercepts, strict=True)
    }


def log_probabilities(scores: np.ndarray) -> np.ndarray:
    shifted = scores - scores.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def event_scores(scores: np.ndarray, are_probabilities: bool) -> np.ndarray:
    """Each class against the rest, as log odds or margins; of two classes, only the second.

    Log odds keep rows apart whose probabilities would round to 0 or 1.
    """
    if scores.shape[1] == 2:
        return scores[:, 1:] - scores[:, :1] if are_probabilities else scores[:, 1:]
    if not are_probabilities:
        return scores
    log_p = log_probabilities(scores)
    p = np.exp(log_p)
    top = np.arange(len(p)), p.argmax(axis=1)
    rest = 1 - p
    p[top] = 0
    rest[top] = p.sum(axis=1)
    with np.errstate(divide="ignore"):
        return log_p - np.log(rest)
