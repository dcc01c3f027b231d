"""The migration from format 2, which release 0.2.0 wrote: its params, results and studies."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from heldout.core.partition import Partitions
from heldout.core.yaml_text import parse_yaml
from heldout.project import paths
from heldout.project.environment.pins import parse_pins
from heldout.project.migrations.editing import with_values
from heldout.project.snapshot import WORKSPACE, Snapshot
from heldout.project.tracking.own_code import imported_by

# That release kept a list of the user's modules in dvc.yaml, as the deps of this stage.
MODULES_STAGE = "your modules (after removing one, use heldout run)"


def is_study(snapshot: Snapshot = WORKSPACE) -> bool:
    """Whether a study is still pinned to that release."""
    pins = parse_pins(snapshot.read(paths.PINS).decode("utf-8-sig", errors="replace"))
    return pins.get("heldout", "").startswith("0.2.")


def migrate_params(content: bytes) -> bytes:
    """Write out the default of 20 trials, and turn `independent: false` into `auto`, which is what it meant."""
    params = parse_yaml(content)
    if not isinstance(params, dict):
        return content
    values: dict[tuple[str, ...], Any] = {}
    split, datasets = params.get("split", {}), params.get("datasets")
    if isinstance(split, dict) and "trials" not in split:
        values["split", "trials"] = 20
    for name, dataset in datasets.items() if isinstance(datasets, dict) else ():
        if isinstance(dataset, dict) and dataset.get("independent") is False:
            values["datasets", name, "independent"] = "auto"
    return with_values(content, values)


def migrate_fingerprint(fields: dict[str, Any]) -> dict[str, Any]:
    """Trials were paired by a hash of the labels and one of the splits. Together they are one pairing key."""
    return fields | {"pairing_keys": [f"{fields['pairing']['labels']} {fields['pairing']['splits']}"]}


def pairing_key(target: np.ndarray, splits: Partitions) -> str:
    """The key that those releases would have given these labels and splits. It must never be written to a file."""
    drawn = hashlib.sha256()
    for partition in splits:
        drawn.update(partition.test.astype(np.int32).tobytes() + b"end")
    return f"{hashlib.sha256(target.astype(np.int16).tobytes()).hexdigest()[:16]} {drawn.hexdigest()[:16]}"


def modules_to_move(import_paths: Iterable[str]) -> list[Path]:
    """The modules and packages in the study's top folder that these paths name, and those that they import."""
    names = [path.partition(".")[0] for path in import_paths]
    found: list[Path] = []
    for name in names:
        place = Path(f"{name}.py") if Path(f"{name}.py").is_file() else Path(name)
        files = [place] if place.suffix else list(place.rglob("*.py"))
        if files and place not in (*found, paths.SRC, paths.STAGES, Path("heldout")):
            found.append(place)
            names += [module for file in files for module in imported_by(file)]
    return found
