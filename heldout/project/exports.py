"""An exported model: a skops file in which heldout's classes go by their lasting names, not by their modules."""

import io
import json
import warnings
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from heldout.core.errors import HeldoutError, listing
from heldout.core.files import write_bytes
from heldout.core.stored import STORED_CLASSES
from heldout.project import format_1
from heldout.project.imports import trace
from heldout.project.origin import module_digests
from heldout.project.versions import FORMAT, check_format

_SCHEMA = "schema.json"  # skops's description of the objects
_FORMAT_KEY = "heldout_format"
_MODULES_KEY = "heldout_modules"
_STORED = "stored"  # stands in the place of a module


def save_export(predictor: object, path: Path) -> list[str]:
    """Return the types in the file that need the reader's trust."""
    import skops.io

    try:
        content = skops.io.dumps(predictor)
    except (skops.io.exceptions.UnsupportedTypeException, TypeError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())[:200]
        raise HeldoutError(f"skops cannot save this model ({cause}). Use `heldout predict`.") from None
    lasting = {path: f"{_STORED}.{name}" for name, path in _class_paths().items()}
    others = [name for name in skops.io.get_untrusted_types(data=content) if name not in lasting]
    about = {_FORMAT_KEY: FORMAT, _MODULES_KEY: _own_modules(others)}
    write_bytes(path, _edit_schema(content, lambda schema: _renamed(schema, lasting) | about))
    return others


def load_export(path: Path, trusted: Sequence[str]) -> Any:
    import skops.io

    ours, modules = _class_paths(), set[str]()

    def current(schema: dict[str, Any]) -> dict[str, Any]:
        version = check_format(schema.get(_FORMAT_KEY, 1), str(path))
        modules.update(schema.get(_MODULES_KEY, ()))
        names = format_1.EXPORTED_CLASSES if version == 1 else {f"{_STORED}.{name}": name for name in ours}
        return _renamed(schema, {written: ours[name] for written, name in names.items()})

    try:
        content = _edit_schema(path.read_bytes(), current)
    except (zipfile.BadZipFile, KeyError, json.JSONDecodeError):
        raise HeldoutError(f"{path} is not a whole file from `heldout export`. Export the model again.") from None
    found = skops.io.get_untrusted_types(data=content)
    if others := [name for name in found if name not in (*ours.values(), *trusted)]:
        raise HeldoutError(
            f"{path} holds {listing(others)}. If you trust where the file came from, pass trusted={others!r}."
        )
    try:
        predictor = skops.io.loads(content, trusted=found)
    except ImportError as error:
        raise HeldoutError(f"{path} needs the module {error.name}. Install it, or run Python in its folder.") from None
    if changed := modules and modules - set(_own_modules([name for name in found if name not in ours.values()])):
        names = listing(sorted(entry.rpartition(" ")[0] for entry in changed))
        warnings.warn(f"{names} changed since {path} was exported, so its answers may have too.", stacklevel=3)
    return predictor


def _own_modules(types: list[str]) -> list[str]:
    """The name and digest of each of the user's own files behind these types. The export holds none of that code."""
    return sorted(f"{Path(name).name} {digest}" for name, digest in module_digests(trace(types).modules).items())


def _class_paths() -> dict[str, str]:
    """Where each stored class lives today, by its lasting name."""
    return {name: f"{kind.__module__}.{kind.__name__}" for name, kind in STORED_CLASSES.items()}


def _renamed(node: Any, paths: dict[str, str]) -> Any:
    if isinstance(node, list):
        return [_renamed(item, paths) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: _renamed(value, paths) for key, value in node.items()}
    if isinstance(node.get("__module__"), str) and (path := paths.get(f"{node['__module__']}.{node.get('__class__')}")):
        node["__module__"], _, node["__class__"] = path.rpartition(".")
    return node


def _edit_schema(content: bytes, edit: Callable[[dict[str, Any]], dict[str, Any]]) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(out, "w") as new:
        new.writestr(_SCHEMA, json.dumps(edit(json.loads(old.read(_SCHEMA)))))
        for name in old.namelist():
            if name != _SCHEMA:
                new.writestr(name, old.read(name))
    return out.getvalue()
