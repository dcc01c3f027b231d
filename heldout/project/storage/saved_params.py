"""The params of a saved study: JSON in the shape of params.yaml, with the user's objects beside it in skops files.

An object is an estimator, a metric function, or any other value that JSON would change. One that cannot be opened
again does not cost the user the study. Its description takes its place, and only what needs the object is refused.
"""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from heldout.core.config import ModelEntry, Params, parse_params
from heldout.core.errors import HeldoutError
from heldout.core.files import write_bytes
from heldout.tasks import TASKS

_PARAMS = "params.json"
_OBJECT = "heldout object"  # marks a JSON object that stands for one of the user's


@dataclasses.dataclass(frozen=True)
class Unopened:
    """Stands in for an object of the user's that could not be opened."""

    description: str
    problem: str  # with its fix
    content: bytes  # as it was saved, so that saving the study again loses nothing

    def __repr__(self) -> str:
        return self.description

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        """Refuse to be used, whether as a metric or as a model."""
        raise HeldoutError(f"the saved {self.description.partition('(')[0]} {self.problem}")


def save_params(params: Params, root: Path) -> None:
    objects: list[Any] = []

    def encoded(value: Any) -> Any:
        if type(value) is dict and all(isinstance(key, str) for key in value):
            return {key: encoded(item) for key, item in value.items()}
        if type(value) is list:
            return [encoded(item) for item in value]
        if value is None or type(value) in (str, bool, int, float):
            return value
        objects.append(value)
        description = getattr(value, "__name__", None) or " ".join(repr(value).split())
        return {_OBJECT: len(objects) - 1, "description": description}

    sections = {
        "dataset": params.dataset,
        "datasets": {params.dataset: _as_keys(params.data)},
        params.task.models_key: {name: _entry_keys(entry) for name, entry in params.models.items()},
        "split": _as_keys(params.split),
        "score": _as_keys(params.score),
    }
    write_bytes(root / _PARAMS, json.dumps(encoded(sections), indent=2).encode())
    for number, value in enumerate(objects):
        write_bytes(root / f"objects/{number}.skops", _dumped(value))


def load_params(root: Path, trusted: Sequence[str]) -> Params:
    def decoded(value: dict[str, Any]) -> Any:
        if _OBJECT not in value:
            return value
        return _opened((root / f"objects/{int(value[_OBJECT])}.skops").read_bytes(), value["description"], trusted)

    return parse_params(json.loads((root / _PARAMS).read_bytes(), object_hook=decoded), TASKS.values())


def refuse_unopened(value: Any) -> None:
    """Raise an error if a model's entry holds an object that could not be opened."""
    if isinstance(value, Unopened):
        value()
    parts = vars(value) if isinstance(value, ModelEntry) else value
    if isinstance(parts, dict | list):
        for part in parts.values() if isinstance(parts, dict) else parts:
            refuse_unopened(part)


def _as_keys(section: Any) -> dict[str, Any]:
    """A section of the params, as the keys that a user would write."""
    keys = {name: list(value) if isinstance(value, tuple) else value for name, value in vars(section).items()}
    return keys | ({"costs": vars(keys["costs"])} if keys.get("costs") else {})


def _entry_keys(entry: ModelEntry) -> dict[str, Any]:
    if entry.column is not None:
        return {"column": entry.column}
    keys = _as_keys(entry)
    del keys["column"]
    return keys.pop("settings") | keys


def _dumped(value: Any) -> bytes:
    """The object in skops's format, or nothing if it has none."""
    import skops.io

    if isinstance(value, Unopened):
        return value.content
    try:
        return skops.io.dumps(value)
    except (skops.io.exceptions.UnsupportedTypeException, TypeError, ValueError, RecursionError):
        return b""


def _opened(content: bytes, description: str, trusted: Sequence[str]) -> Any:
    import skops.io

    if not content:
        return Unopened(description, "could not be saved. Fit it yourself, or run the study again.", content)
    types = skops.io.get_untrusted_types(data=content)
    if not set(types) <= set(trusted):
        problem = f"needs your trust. If you trust the file, open it with heldout.load(path, trusted={types!r})."
        return Unopened(description, problem, content)
    try:
        return skops.io.loads(content, trusted=types)
    except (ImportError, AttributeError) as error:
        problem = f"needs code that is not here ({error}). Install or define it, and open the study again."
        return Unopened(description, problem, content)
