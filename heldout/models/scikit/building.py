"""Build scikit-learn estimators from the import paths and settings in params.yaml."""

import importlib
import inspect
import re
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from heldout.core.errors import HeldoutError, suggest
from heldout.models.scikit.libraries import unfitted_copy

IMPORT_PATH = re.compile(r"(?!.*\b__)[A-Za-z_]\w*(\.[A-Za-z_]\w*)+")


def is_nested(value: Any) -> bool:
    """Whether a setting is itself an estimator, written as {model: PATH, ...}."""
    return isinstance(value, dict) and "model" in value


def nested_models(value: Any) -> Iterator[Any]:
    """The `model` of every estimator within a setting, at any depth."""
    if is_nested(value):
        yield value["model"]
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from nested_models(item)


def build_estimator(model: Any, settings: dict[str, Any], kind: str) -> Any:
    """An unfitted estimator from an import path or an object. `kind` is its type in scikit-learn's tags.

    A path that names no estimator class is refused before anything is called.
    """
    from sklearn import base
    from sklearn.utils import get_tags

    if isinstance(model, str):
        estimator = _build(_import_class(model, kind), model, settings)
    else:
        estimator = _configured(unfitted_copy(model), type(model).__name__, settings)
    mixin = f"{kind.title()}Mixin"
    if not (isinstance(estimator, getattr(base, mixin)) or get_tags(estimator).estimator_type == kind):
        name = model if isinstance(model, str) else type(model).__name__
        raise HeldoutError(
            f"{name} is not a scikit-learn {kind} class. Name one such as sklearn.ensemble.RandomForest{kind.title()}, "
            f"end a Pipeline with one, or let your own class inherit from {mixin} and BaseEstimator."
        )
    return estimator


def describe_error(error: BaseException) -> str:
    """An error's message on one line, with its place if that is in the user's own code."""
    cause = " ".join(str(error).split())[:500].rstrip(".") or type(error).__name__
    installed = [
        Path(__file__).parents[2],
        *(Path(sysconfig.get_path(part)) for part in ("stdlib", "purelib", "platlib")),
    ]
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        is_installed = "site-packages" in path.parts or any(map(path.is_relative_to, installed))
        if path.suffix == ".py" and not is_installed:
            shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
            return f"{type(error).__name__}: {cause} ({shown.as_posix()}, line {frame.lineno})"
    return cause


def _import_class(path: str, kind: str = "estimator") -> type:
    module_name, _, name = path.rpartition(".")
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        is_absent = isinstance(error, ModuleNotFoundError)
        fix = "Check the spelling of `model`, or install its package." if is_absent else "Put that right."
        raise HeldoutError(f"cannot import {module_name}: {describe_error(error)}. {fix}") from None

    def qualifies(candidate: object) -> bool:
        if not isinstance(candidate, type):
            return False
        if kind == "estimator":
            return hasattr(candidate, "get_params") or hasattr(candidate, "get_n_splits")
        return all(hasattr(candidate, method) for method in ("get_params", "fit", "predict"))

    if not qualifies(getattr(module, name, None)):
        others = [key for key, value in vars(module).items() if qualifies(value)]
        hint = suggest(name, others) if others else "Check the spelling of `model`."
        raise HeldoutError(f"{path} is not a scikit-learn {kind} class. {hint}")
    return getattr(module, name)


def _build(kind: type, path: str, settings: dict[str, Any]) -> Any:
    direct = {key: _value(key, value) for key, value in settings.items() if "__" not in key}
    known = inspect.signature(kind).parameters
    if all(parameter.kind != parameter.VAR_KEYWORD for parameter in known.values()):
        _check_settings(direct, list(known), path)
    return _configured(kind(**direct), path, {key: value for key, value in settings.items() if key not in direct})


def _configured(estimator: Any, name: str, settings: dict[str, Any]) -> Any:
    """Apply settings one by one, outer ones first, since a new step brings settings of its own."""
    for key in sorted(settings, key=lambda key: key.count("__")):
        try:
            estimator.set_params(**{key: _value(key, settings[key])})
        except (ValueError, AttributeError):
            _check_settings({key: None}, list(estimator.get_params()), name)
            raise
    return estimator


def _check_settings(settings: dict[str, Any], known: list[str], name: str) -> None:
    if wrong := [key for key in settings if key not in known]:
        raise HeldoutError(f"{wrong[0]} is not a setting of {name}. {suggest(wrong[0], known)}")


def _value(key: str, value: Any) -> Any:
    """A setting as scikit-learn wants it: nested estimators built, and tuples where YAML has only lists."""
    if is_nested(value):
        path, settings = value["model"], {str(name): item for name, item in value.items() if name != "model"}
        return _build(_import_class(path), path, settings)
    if not isinstance(value, list):
        return unfitted_copy(value)
    items = [_value("", item) for item in value]
    if key.rpartition("__")[2] in ("steps", "estimators", "transformers", "transformer_list"):
        # As in make_pipeline, a step without a name is named after its class.
        return [
            tuple(item) if isinstance(item, list | tuple) else (type(item).__name__.lower(), item) for item in items
        ]
    return tuple(items) if key.endswith("_range") else items
