"""From a classifier's entry to the objects that do the work."""

import importlib
import reprlib
from collections.abc import Collection, Iterator
from typing import Any

from heldout.core.config import ENTRY_KEYS, ModelEntry, convert
from heldout.core.errors import HeldoutError, suggest
from heldout.core.schema import Schema
from heldout.core.table import Table
from heldout.core.task import Task
from heldout.inference.metrics import METRICS
from heldout.models.base import Model
from heldout.models.boosting import BoostingModel
from heldout.models.building import IMPORT_PATH, nested_models
from heldout.models.forest import ForestModel
from heldout.models.kernel_ridge import KernelRidgeModel
from heldout.models.linear_svm import LinearSVMModel
from heldout.models.logistic import LogisticModel
from heldout.models.naive_bayes import NaiveBayesModel
from heldout.models.neural_net import NeuralNetModel
from heldout.models.scikit import ScikitModel
from heldout.models.stack import DEFAULT_MEMBERS, StackModel, members_of

_MODELS = (
    LogisticModel,
    BoostingModel,
    ForestModel,
    NeuralNetModel,
    KernelRidgeModel,
    StackModel,
    NaiveBayesModel,
    LinearSVMModel,
)
BUILT_IN: dict[str, type[Model]] = {model.name: model for model in _MODELS}


def built_in_class(classifier: ModelEntry) -> type[Model] | None:
    return BUILT_IN.get(classifier.model) if isinstance(classifier.model, str) else None


def check_classifier(classifier: ModelEntry, where: str) -> None:
    """Refuse a wrong `model`, or a wrong setting of a built-in one. Nothing is imported."""
    if kind := built_in_class(classifier):
        _check_settings(kind, classifier, where)
        for name, member in stack_members(classifier, None, where):
            _check_member(member, classifier, f"{where}.of.{name}")
        return
    model = classifier.model
    is_object = not isinstance(model, type) and hasattr(model, "get_params") and hasattr(model, "fit")
    if isinstance(model, type):
        raise HeldoutError(f"{where} is a class. Give an object of it, such as {model.__name__}().")
    if not (is_object or _is_path(model)):
        raise HeldoutError(
            f"{where}.model is {reprlib.repr(model)}, but must be {', '.join(BUILT_IN)} "
            "or an import path such as sklearn.ensemble.RandomForestClassifier."
        )
    if wrong := [nested for nested in _nested(classifier) if not _is_path(nested)]:
        raise HeldoutError(
            f"{where} has a nested model {reprlib.repr(wrong[0])}, but that must be an import path "
            "such as sklearn.preprocessing.StandardScaler or heldout.estimators.NaiveBayes."
        )


def _check_settings(kind: type[Model], classifier: ModelEntry, where: str) -> None:
    given = [(f"{where}.{key}", key, value) for key, value in classifier.settings.items()]
    given += [(f"{where}.tune.{key}", key, v) for key, values in classifier.tune.items() for v in values]
    for place, key, value in given:
        if key not in kind.settings:
            hint = suggest(key, [*kind.settings, *ENTRY_KEYS])
            raise HeldoutError(f"{place} is not a setting of {kind.name}. {hint}")
        convert(value, kind.settings[key], place)
    if kind is StackModel and classifier.preprocess:
        raise HeldoutError(f"{where}.preprocess does not apply to a stack. Give it to the members under `of`.")


def _check_member(member: ModelEntry, stack: ModelEntry, where: str) -> None:
    check_classifier(member, where)
    if member.tune_metric is not None and member.tune_metric not in METRICS:
        raise HeldoutError(f"{where}.tune_metric is no metric. {suggest(member.tune_metric, METRICS)}")
    if member.input not in (stack.input, "marked") or not set(member.without) <= set(stack.without):
        raise HeldoutError(f"{where} gets the columns that its stack gets. Give the stack its `input` and `without`.")


def _is_path(model: Any) -> bool:
    return isinstance(model, str) and bool(IMPORT_PATH.fullmatch(model))


def _nested(classifier: ModelEntry) -> Iterator[Any]:
    return nested_models([*classifier.settings.values(), *classifier.tune.values()])


def stack_members(classifier: ModelEntry, task: Task | None = None, where: str = "stack") -> list[tuple[str, ModelEntry]]:
    """The members of a stack with their names, those of every tuning candidate included. Other models have none."""
    if built_in_class(classifier) is not StackModel:
        return []
    choices = classifier.tune.get("of", [classifier.settings.get("of", DEFAULT_MEMBERS)])
    return [pair for of in choices for pair in members_of(of, f"{where}.of").items()]


def with_members(classifier: ModelEntry) -> list[ModelEntry]:
    """The classifier itself and, of a stack, its members and theirs."""
    return [classifier, *(inner for _, member in stack_members(classifier) for inner in with_members(member))]


def import_paths(classifier: ModelEntry) -> list[str]:
    """All that a classifier names by an import path, so that the code behind it can be watched and pinned."""
    foreign = [part for part in with_members(classifier) if not built_in_class(part)]
    return list(dict.fromkeys(model for part in foreign for model in (part.model, *_nested(part)) if _is_path(model)))


def make_model(
    classifier: ModelEntry, chosen: dict[str, Any], schema: Schema, seed: int
) -> tuple[Model, frozenset[str] | None]:
    """A model with the `chosen` tuning candidate, and its preprocessing steps: None if it takes the table as it is."""
    settings, asked = classifier.settings | chosen, classifier.preprocess
    if kind := built_in_class(classifier):
        built_in = kind(**settings)
        return built_in, None if kind is StackModel else _steps_for(built_in, asked)
    model = ScikitModel(classifier.model, settings, seed)
    is_bare_pipeline = asked == () and hasattr(model.estimator, "steps")
    if is_bare_pipeline or not (asked or isinstance(classifier.model, str)):
        model.features = schema.features
        return model, None
    return model, _steps_for(model, asked)


def _steps_for(model: Model, asked: Collection[str] | None) -> frozenset[str]:
    """The preprocessing steps asked for, and those that the model cannot do without."""
    steps = set(model.default_preprocess if asked is None else asked)
    if not model.takes_missing:
        steps.add("impute")
    if not model.takes_categories:
        steps.add("onehot")
    return frozenset(steps)


def check_entry(entry: ModelEntry, task: Task, where: str) -> None:
    """Refuse a wrong `model`, or a wrong setting of a built-in one. Nothing is imported. A `column` passes."""
    if entry.column is None:
        check_classifier(entry, where)


def is_built_in(entry: ModelEntry) -> bool:
    """Whether only heldout's own models take part, and no estimator of the user's."""
    return all(map(built_in_class, with_members(entry)))


def is_quick(entry: ModelEntry) -> bool:
    """Whether a fit and its predictions cost only a few passes over the rows."""
    return (built_in_class(entry) or Model).is_quick


def model_title(entry: ModelEntry, task: Task) -> str:
    """What a paper's methods would call the model. A built-in model's title names its scikit-learn class."""
    if kind := built_in_class(entry):
        return kind.title
    return entry.model if isinstance(entry.model, str) else " ".join(repr(entry.model).split())


def load_libraries(entry: ModelEntry, table: Table) -> None:
    """Import all that a fit will need, and refuse a model that cannot be built or cannot take the table's weights."""
    for part in with_members(entry):
        first = {key: values[0] for key, values in part.tune.items()}
        for library in make_model(part, first, table.schema, 0)[0].libraries:
            importlib.import_module(library)


def count_fits(entry: ModelEntry) -> int:
    """How often a fit of this entry calls `Fitter.on_fit`, at most."""
    from heldout.models import fitting

    return fitting.count_fits(entry)
