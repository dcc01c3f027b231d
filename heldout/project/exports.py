"""Open an exported model of this release or an earlier one. `heldout.running.exporting` describes the file."""

import json
import warnings
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from heldout.core.errors import HeldoutError, listing
from heldout.core.stored import STORED_CLASSES, check_format
from heldout.project import paths
from heldout.project.migrations import old_models
from heldout.project.tracking.own_code import make_importable
from heldout.running import exporting
from heldout.running.user_code import changed_modules, user_modules
from heldout.tasks import TASKS


def load_export(path: Path, trusted: Sequence[str]) -> Any:
    import skops.io

    for task in TASKS.values():
        task.predicting.predictor_class(), task.learning
    content = path.read_bytes()
    try:
        description = exporting.read_description(content)
        version = check_format(description.get(exporting.FORMAT_KEY, 1), str(path))
        renamed = exporting.rename_classes(description, lambda written: _current_path(written, version))
        content = exporting.with_description(content, renamed)
    except (zipfile.BadZipFile, KeyError, json.JSONDecodeError):
        raise HeldoutError(f"{path} is not a whole file from `heldout export`. Export the model again.") from None

    types = skops.io.get_untrusted_types(data=content)
    if untrusted := [name for name in exporting.needing_trust(types) if name not in trusted]:
        raise HeldoutError(
            f"{path} holds {listing(untrusted)}. If you trust where the file came from, pass trusted={untrusted!r}."
        )
    if trusted and paths.SRC.is_dir():
        make_importable()
    try:
        predictor = skops.io.loads(content, trusted=types)
    except ImportError as error:
        raise HeldoutError(f"{path} needs the module {error.name}. Install it, or run Python in its study.") from None
    if changed := changed_modules(description.get(exporting.MODULES_KEY, []), user_modules(types)):
        message = f"{listing(changed)} changed since {path} was exported, so its predictions may have too."
        warnings.warn(message, stacklevel=3)
    return predictor


def _current_path(written: str, version: int) -> str | None:
    """Where a class of heldout's lives today, given its name in the file."""
    name = written.removeprefix(exporting.STORED_PREFIX) if version >= 3 else old_models.stored_name(written, version)
    return exporting.class_path(STORED_CLASSES[name]) if name in STORED_CLASSES else None
