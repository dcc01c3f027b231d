"""What a study's entry names: a built-in model, or an estimator of the user's."""

import importlib
import reprlib
from collections.abc import Iterator
from typing import Any

from heldout.core.config import ENTRY_KEYS, ModelEntry, convert
from heldout.core.errors import HeldoutError, listing, naming, suggest
from heldout.core.table import Table
from heldout.core.task import Task
from heldout.models.base import Model
from heldout.models.learners.boosting import BoostingModel
from heldout.models.learners.forest import ForestModel
from heldout.models.learners.kernel_ridge import KernelRidgeModel
from heldout.models.learners.neural_net import NeuralNetModel
from heldout.models.naive_bayes import NaiveBayesModel
from heldout.models.scikit.building import IMPORT_PATH, nested_models
from heldout.models.stack import StackModel, members_of
from heldout.models.svm import LinearSVMModel

_FOR_EVERY_TASK: list[type[Model]] = [BoostingModel, ForestModel, NeuralNetModel, KernelRidgeModel, StackModel]


def built_in_models(task: Task) -> dict[str, type[Model]]:
    learning = task.learning
    return {model.name: model for model in (learning.linear_model, *_FOR_EVERY_TASK, *learning.other_models)}


def make_model(entry: ModelEntry, chosen: dict[str, Any], task: Task, seed: int, weighted: bool = False) -> Model:
    """An unfitted model with the `chosen` tuning candidate. With `weighted`, it must take row weights."""
    settings = entry.settings | chosen
    kind = _built_in_class(entry, task)
    model = kind(**settings) if kind else task.learning.adapter(entry.model, settings, seed)
    if weighted and not model.takes_weights:
        name = entry.model if isinstance(entry.model, str) else type(entry.model).__name__
        raise HeldoutError(f"{name} cannot take row weights. Choose another model, or remove the dataset's `weight`.")
    return model


def load_libraries(entry: ModelEntry, table: Table, of_members: bool = True) -> None:
    """Import all that a fit will need, and refuse a model that cannot be built or cannot take the table's weights."""
    first = {key: values[0] for key, values in entry.tune.items()}
    for library in make_model(entry, first, table.task, 0, table.weights is not None).libraries:
        importlib.import_module(library)
    for name, member in stack_members(entry, table.task) if of_members else []:
        with naming(f"of.{name}"):
            load_libraries(member, table)


def member_notes(entry: ModelEntry, table: Table) -> list[str]:
    """The `Model.notes` of a stack's built-in members, and of their members in turn."""
    notes = []
    for _, member in stack_members(entry, table.task):
        if kind := _built_in_class(member, table.task):
            notes += kind(**member.settings).notes(table) + member_notes(member, table)
    return notes


def model_title(entry: ModelEntry, task: Task) -> str:
    """What a paper's methods would call the model. A built-in model's title names its scikit-learn class."""
    if kind := _built_in_class(entry, task):
        return kind.title.format(Kind=task.model_noun.title())
    return entry.model if isinstance(entry.model, str) else " ".join(repr(entry.model).split())


def is_quick(entry: ModelEntry) -> bool:
    """Whether a fit and its predictions cost only a few passes over the rows."""
    return _is_named(entry, NaiveBayesModel.name, LinearSVMModel.name)


def stack_members(entry: ModelEntry, task: Task, where: str = "stack") -> list[tuple[str, ModelEntry]]:
    """The members of a stack with their names, those of every tuning candidate included. Other models have none."""
    return _members(entry, task.stack_members, where)


def with_members(entry: ModelEntry) -> list[ModelEntry]:
    """The entry itself and, of a stack, the members that it lists and theirs."""
    return [entry, *(inner for _, member in _members(entry, (), "stack") for inner in with_members(member))]


def import_paths(entry: ModelEntry) -> list[str]:
    """All that an entry names by an import path, so that the code behind it can be pinned and shipped."""
    models = (model for part in with_members(entry) for model in (part.model, *_nested(part)))
    return list(dict.fromkeys(filter(_is_path, models)))


def check_entry(entry: ModelEntry, task: Task, where: str) -> None:
    """Refuse a wrong `model`, or a wrong setting of a built-in one. Nothing is imported. A `column` passes."""
    if entry.column is not None:
        return
    if kind := _built_in_class(entry, task):
        _check_settings(kind, entry, where)
        for name, member in stack_members(entry, task, where):
            _check_member(member, entry, task, f"{where}.of.{name}")
        return
    model = entry.model
    if isinstance(model, type):
        raise HeldoutError(f"{where} is a class. Give an object of it, such as {model.__name__}().")
    if not (_is_path(model) or (hasattr(model, "get_params") and hasattr(model, "fit"))):
        raise HeldoutError(
            f"{where}.model is {reprlib.repr(model)}, but must be {', '.join(built_in_models(task))} "
            f"or an import path such as sklearn.ensemble.RandomForest{task.model_noun.title()}."
        )
    if wrong := [nested for nested in _nested(entry) if not _is_path(nested)]:
        raise HeldoutError(
            f"{where} has a nested model {reprlib.repr(wrong[0])}, but that must be an import path "
            "such as sklearn.preprocessing.StandardScaler or heldout.estimators.NaiveBayes."
        )


def _check_settings(kind: type[Model], entry: ModelEntry, where: str) -> None:
    given = [(f"{where}.{key}", key, value) for key, value in entry.settings.items()]
    given += [(f"{where}.tune.{key}", key, value) for key, values in entry.tune.items() for value in values]
    for place, key, value in given:
        if key not in kind.settings:
            hint = suggest(key, [*kind.settings, *ENTRY_KEYS])
            raise HeldoutError(f"{place} is not a setting of {kind.name}. {hint}")
        convert(value, kind.settings[key], place)
    if kind is StackModel and entry.preprocess:
        raise HeldoutError(f"{where}.preprocess does not apply to a stack. Give it to the members under `of`.")


def _check_member(member: ModelEntry, stack: ModelEntry, task: Task, where: str) -> None:
    if member.column is not None:
        raise HeldoutError(f"{where} is a column of predictions, but a stack fits its members. Remove it from `of`.")
    check_entry(member, task, where)
    differs = {
        "`input`": member.input not in (stack.input, "marked"),
        "`without`": not set(member.without) <= set(stack.without),
        "`only`": bool(member.only) and set(member.only) != set(stack.only),
    }
    if keys := [key for key, is_different in differs.items() if is_different]:
        raise HeldoutError(f"{where} gets the columns that its stack gets. Give the stack its {listing(keys)}.")


def _members(entry: ModelEntry, default: tuple[str, ...], where: str) -> list[tuple[str, ModelEntry]]:
    if not _is_named(entry, StackModel.name):
        return []
    choices = entry.tune.get("of", [entry.settings.get("of", default)])
    return [pair for of in choices for pair in members_of(of, f"{where}.of").items()]


def _built_in_class(entry: ModelEntry, task: Task) -> type[Model] | None:
    return built_in_models(task).get(entry.model) if isinstance(entry.model, str) else None


def _is_named(entry: ModelEntry, *names: str) -> bool:
    return isinstance(entry.model, str) and entry.model in names


def _is_path(model: Any) -> bool:
    return isinstance(model, str) and bool(IMPORT_PATH.fullmatch(model))


def _nested(entry: ModelEntry) -> Iterator[Any]:
    """The `model` of each estimator within the settings. A stack's members are no such estimators."""
    return nested_models([] if _is_named(entry, StackModel.name) else [*entry.settings.values(), *entry.tune.values()])
