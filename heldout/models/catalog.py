"""From the `model` and `preprocess` of a classifier to the objects that do the work."""

from collections.abc import Callable, Collection
from typing import Any

from heldout.models.base import Model
from heldout.models.bridge import ScikitModel
from heldout.models.linear_svm import LinearSVMModel
from heldout.models.naive_bayes import NaiveBayesModel

BUILT_IN: dict[str, Callable[..., Model]] = {"naive_bayes": NaiveBayesModel, "linear_svm": LinearSVMModel}


def make_model(name: str, settings: dict[str, Any], seed: int) -> Model:
    return BUILT_IN[name](**settings) if name in BUILT_IN else ScikitModel(name, settings, seed)


def steps_for(model: Model, asked: Collection[str] | None) -> frozenset[str]:
    """The preprocessing steps asked for, and those that the model cannot do without."""
    steps = set(model.default_preprocess if asked is None else asked)
    if not model.takes_missing:
        steps.add("impute")
    if not model.takes_categories:
        steps.add("onehot")
    return frozenset(steps)
