"""A blend of several classifiers, weighted by how they do on the inner folds."""

from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta

from heldout.core.config import ModelEntry, Score, parse_entry
from heldout.core.errors import naming
from heldout.core.stored import stored_as
from heldout.models.base import NO_CONTEXT, Context, Learned, Model
from heldout.models.calibration import Calibration
from heldout.models.ensemble import held_labels

DEFAULT_MEMBERS = ("logistic", "boosting", "forest", "neural_net", "kernel_ridge")
_PRIOR_ROWS = 0.5  # credited to every member, which keeps the weights steady on few rows
_LEAST_WEIGHT = 0.01  # that is worth a member's time
_STEPS = 200


def members_of(of: Any, where: str) -> dict[str, ModelEntry]:
    """The classifiers in a stack's `of`, by the names that the report gives them."""
    members: dict[str, ModelEntry] = {}
    for number, item in enumerate(of, 1):
        entry = dict(item) if isinstance(item, dict) else {"model": item}
        model = entry.get("model")
        name = str(entry.pop("name", model.rpartition(".")[2] if isinstance(model, str) else type(model).__name__))
        members[f"{name} {number}" if name in members else name] = parse_entry(
            entry, f"{where}.{name}", Score(metric="roc_auc")
        )
    return members


@stored_as("stack")
class StackModel(Model):
    """The members' calibrated probabilities are averaged with weights, and the average is calibrated again."""

    name = "stack"
    title = "a stacked blend of classifiers, weighted and calibrated on inner folds"
    settings: ClassVar = {
        "of": Annotated[
            list[Any],
            Meta(min_length=1, max_length=50, description="a list of up to 50 names or entries of classifiers"),
        ]
    }
    gives_probabilities = True

    def __init__(self, of: Any = DEFAULT_MEMBERS):
        self.of = of

    def fit(
        self, X: Any, y: np.ndarray, n_classes: int, categorical: np.ndarray, context: Context = NO_CONTEXT
    ) -> np.ndarray:
        assert context.fit_member
        held_y = held_labels(y, context.folds())
        members, calibrations, held_p = [], [], []
        classifiers = members_of(self.of, "of")
        for name, classifier in classifiers.items():
            with naming(f"of.{name}"):
                member, scores = context.fit_member(classifier)
            members.append(member)
            calibrations.append(Calibration.fit(scores, held_y))
            held_p.append(np.exp(calibrations[-1].apply(scores)))
        weights = _blend_weights(np.array([p[np.arange(len(held_y)), held_y] for p in held_p]))
        self.weights = dict(zip(classifiers, weights.tolist(), strict=True))
        self.members = [(members[i], calibrations[i], float(weights[i])) for i in weights.nonzero()[0]]
        blended = _log(np.tensordot(weights, held_p, axes=1))
        self.calibration = Calibration.fit(blended, held_y)
        self.of = ()  # estimator objects that were never fitted have no place in an export
        return self.calibration.apply(blended)

    def scores(self, X: np.ndarray) -> np.ndarray:
        parts = (weight * np.exp(own.apply(compact(member.scores(X)))) for member, own, weight in self.members)
        return self.calibration.apply(_log(sum(parts)))

    def learned(self, features: list[str], classes: list[str]) -> Learned:
        return {"weight in the blend": self.weights}


def compact(scores: np.ndarray) -> np.ndarray:
    """Scores as a stack uses them, and so as a memo keeps them: in single precision, with each row's best at 0."""
    bounded = scores.clip(-1e30, 1e30)
    return np.ascontiguousarray(bounded - bounded.max(axis=1, keepdims=True), dtype=np.float32)


def _log(p: Any) -> np.ndarray:
    return np.log(np.maximum(p, 1e-300))


def _blend_weights(p_of_truth: np.ndarray) -> np.ndarray:
    """The weights of least log loss, given (members, rows) of probabilities, by expectation maximisation."""
    p_of_truth = np.maximum(p_of_truth, 1e-300)
    weights = np.full(len(p_of_truth), 1 / len(p_of_truth))
    for _ in range(_STEPS):
        credit = weights * (p_of_truth @ (1 / (weights @ p_of_truth))) + _PRIOR_ROWS
        weights = credit / credit.sum()
    weights[weights < _LEAST_WEIGHT] = 0
    return weights / weights.sum()
