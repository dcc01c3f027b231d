"""From the `model` and `preprocess` of a classifier to the objects that do the work."""

import re
import reprlib
from collections.abc import Collection
from typing import Any

from heldout.base.errors import HeldoutError, suggest
from heldout.config import CLASSIFIER_KEYS, Classifier, convert
from heldout.models.base import Model
from heldout.models.linear_svm import LinearSVMModel
from heldout.models.naive_bayes import NaiveBayesModel
from heldout.models.scikit import ScikitModel

BUILT_IN: dict[str, type[Model]] = {model.name: model for model in (NaiveBayesModel, LinearSVMModel)}

_IMPORT_PATH = re.compile(r"(?!.*\b__)[A-Za-z_]\w*(\.[A-Za-z_]\w*)+")


def check_classifier(classifier: Classifier, where: str) -> None:
    """Refuse a wrong `model`, or a wrong setting of a built-in one. Nothing is imported."""
    if isinstance(classifier.model, str) and classifier.model in BUILT_IN:
        known = BUILT_IN[classifier.model].settings
        given = [(f"{where}.{key}", key, value) for key, value in classifier.settings.items()]
        given += [(f"{where}.tune.{key}", key, v) for key, values in classifier.tune.items() for v in values]
        for place, key, value in given:
            if key not in known:
                hint = suggest(key, [*known, *CLASSIFIER_KEYS])
                raise HeldoutError(f"{place} is not a setting of {classifier.model}. {hint}")
            convert(value, known[key], place)
    elif not (isinstance(classifier.model, str) and _IMPORT_PATH.fullmatch(classifier.model)):
        raise HeldoutError(
            f"{where}.model is {reprlib.repr(classifier.model)}, but must be {', '.join(BUILT_IN)} "
            "or an import path such as sklearn.ensemble.RandomForestClassifier."
        )


def import_paths(classifier: Classifier) -> list[str]:
    """All that a classifier names by an import path, so that the code behind it can be watched and pinned."""
    return [] if classifier.model in BUILT_IN else [classifier.model]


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
