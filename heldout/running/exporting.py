"""Write a predictor as a skops file, in which heldout's classes go by their stored names and not by their modules.

A skops file is a zip archive of arrays, with a JSON description of the objects that hold them. It holds no code.
`heldout.project.exports` reads it.
"""

import io
import json
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from heldout.core.errors import HeldoutError
from heldout.core.files import write_bytes
from heldout.core.stored import FORMAT, STORED_CLASSES
from heldout.running.user_code import user_modules

FORMAT_KEY = "heldout_format"
MODULES_KEY = "heldout_modules"
STORED_PREFIX = "stored."  # stands in the place of a module
_DESCRIPTION = "schema.json"
# What built-in models hold besides heldout's classes: trees, and the splines of `preprocess`. They run no code from the
# file. skops does not trust them by itself, since forged arrays, such as a tree's nodes, could crash the interpreter.
_LIBRARY_TYPES = {
    "sklearn.tree._tree.Tree",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "scipy.interpolate._bsplines.BSpline",
    "scipy._lib.array_api_compat.numpy._aliases.asarray",
}


def save_export(predictor: object, path: Path) -> list[str]:
    """Write the file, and return the types in it that need the reader's trust."""
    import skops.io

    try:
        content = skops.io.dumps(predictor)
    except (skops.io.exceptions.UnsupportedTypeException, TypeError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())[:200]
        raise HeldoutError(f"skops cannot save this model ({cause}). Use `heldout predict`.") from None
    untrusted = needing_trust(skops.io.get_untrusted_types(data=content))
    stored_names = {class_path(kind): STORED_PREFIX + name for name, kind in STORED_CLASSES.items()}
    description = rename_classes(read_description(content), stored_names.get)
    about = {FORMAT_KEY: FORMAT, MODULES_KEY: user_modules(untrusted)}
    write_bytes(path, with_description(content, description | about))
    return untrusted


def needing_trust(types: Iterable[str]) -> list[str]:
    """Of the types that skops does not trust by itself, those that no built-in model is made of."""
    ours = set(map(class_path, STORED_CLASSES.values())) | _LIBRARY_TYPES
    return [name for name in types if name not in ours]


def class_path(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"


def rename_classes(node: Any, new_path: Callable[[str], str | None]) -> Any:
    """A copy of skops's description in which each class has the path that `new_path` gives for it, if any."""
    if isinstance(node, list):
        return [rename_classes(item, new_path) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: rename_classes(value, new_path) for key, value in node.items()}
    if isinstance(node.get("__module__"), str) and (path := new_path(f"{node['__module__']}.{node.get('__class__')}")):
        node["__module__"], _, node["__class__"] = path.rpartition(".")
    return node


def read_description(content: bytes) -> dict[str, Any]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return json.loads(archive.read(_DESCRIPTION))


def with_description(content: bytes, description: dict[str, Any]) -> bytes:
    """The same archive with another description."""
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(out, "w") as new:
        new.writestr(_DESCRIPTION, json.dumps(description))
        for name in old.namelist():
            if name != _DESCRIPTION:
                new.writestr(name, old.read(name))
    return out.getvalue()
