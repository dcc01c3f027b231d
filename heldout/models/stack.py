"""Stacking: a weighted mean of several models, with the weights chosen on their out-of-fold predictions."""

from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta

from heldout.core.config import ModelEntry, Score, parse_entry
from heldout.core.errors import naming
from heldout.core.inputs import Inputs
from heldout.core.stored import stored_as
from heldout.models.base import Learned, Model, Training
from heldout.models.objective import Objective

_PRIOR_ROWS = 0.5  # the strength of the prior on each member's weight, which steadies the weights on few rows
_LEAST_WEIGHT = 0.01  # a member with less is dropped, which saves the time of its predictions


def members_of(of: Any, where: str) -> dict[str, ModelEntry]:
    """The entries in a stack's `of`, by the names that the report gives them."""
    members: dict[str, ModelEntry] = {}
    for number, item in enumerate(of, 1):
        raw = dict(item) if isinstance(item, dict) else {"model": item}
        model = raw.get("model")
        name = str(raw.pop("name", model.rpartition(".")[2] if isinstance(model, str) else type(model).__name__))
        members[f"{name} {number}" if name in members else name] = parse_entry(raw, f"{where}.{name}", Score())
    return members


@stored_as("stack_model")
class StackModel(Model):
    """Each member is calibrated, the members are averaged with weights, and the average is calibrated again."""

    name = "stack"
    title = "a stacked ensemble: a weighted mean of its members, with the weights chosen on inner folds"
    settings: ClassVar = {
        "of": Annotated[
            list[Any], Meta(min_length=1, max_length=50, description="a list of up to 50 names or entries of models")
        ]
    }
    libraries = ("scipy.optimize",)
    is_calibrated = True

    def __init__(self, of: list[Any] | None = None):
        self.of = of

    def recipe(self, asked: tuple[str, ...] | None) -> None:
        """Each member has its own."""

    def fit(self, X: Inputs, training: Training) -> np.ndarray:
        assert training.fit_member
        self.objective = objective = training.objective
        entries = members_of(self.of or training.table.task.stack_members, "of")
        self.of = None  # estimator objects that were never fitted have no place in an export
        members, calibrations, calibrated = [], [], []
        for name, entry in entries.items():
            with naming(f"of.{name}"):
                member, inner_predictions = training.fit_member(entry)
            scores = objective.scores_of(inner_predictions)
            members.append(member)
            calibrations.append(objective.calibrate(scores, *training.validation))
            calibrated.append(calibrations[-1].apply(scores))

        weights = _best_weights(objective, np.array(calibrated), *training.validation)
        self.weights = dict(zip(entries, weights.tolist(), strict=True))
        self.members = [(members[i], calibrations[i]) for i in weights.nonzero()[0]]
        self.member_weights = weights[weights > 0]
        blended = objective.blend(np.array(calibrated), weights)
        self.calibration = objective.calibrate(blended, *training.validation)
        return self.calibration.apply(blended)

    def scores(self, X: Inputs) -> np.ndarray:
        calibrated = [
            calibration.apply(self.objective.scores_of(member.predictions(X))) for member, calibration in self.members
        ]
        return self.calibration.apply(self.objective.blend(np.array(calibrated), self.member_weights))

    def learned(self, features: list[str] | None, classes: list[str]) -> Learned:
        return {"weight in the blend": self.weights}


def _best_weights(objective: Objective, scores: np.ndarray, y: np.ndarray, row_weights: np.ndarray | None) -> Any:
    """The weights w, above 0 and adding up to 1, that minimise loss(blend) - sum(log w) / 2.

    The second term is a Dirichlet prior. The search is over z, with w = softmax(z).
    """
    from scipy.optimize import minimize
    from scipy.special import log_softmax, softmax

    def penalised_loss(z: np.ndarray) -> float:
        loss = objective.loss(objective.blend(scores, softmax(z)), y, row_weights)
        return loss - _PRIOR_ROWS * log_softmax(z).sum()

    weights = softmax(minimize(penalised_loss, np.zeros(len(scores)), method="SLSQP", tol=1e-3).x)
    weights[weights < _LEAST_WEIGHT] = 0
    return weights / weights.sum()
