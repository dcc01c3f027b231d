"""A stamp per stage: the params, code and versions that its result depends on. DVC reruns a stage whose stamp changed.

DVC's own `params:` would not do. It compares them by equality, so 1 to 1.0 is no change, and it cannot let a
dependency hang on a setting such as `input`.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from heldout.core.config import ModelEntry, Params
from heldout.core.files import read_if_there, write_bytes
from heldout.core.yaml_text import parse_yaml
from heldout.project import paths
from heldout.project.imports import Code, trace
from heldout.project.library import code_digest
from heldout.project.origin import md5, module_digests, params_digest
from heldout.project.pins import installed_versions

_FETCHING = ("core/", "data/sources/", "project/inputs.py", "project/paths.py")
_READING = (*_FETCHING, "data/", "tasks/", "splitting/", "project/")
_FITTING = (*_READING, "models/", "running/", "inference/")
# The start of the paths, within the library, of the code that each stage runs.
CODE = {
    "download": _FETCHING,
    "prepare": _READING,
    "mark_missing": _READING,
    "split": _FITTING,
    "train": _FITTING,
    "score": (*_FITTING, "report/__init__.py", "report/summary.py", "report/verdict.py", "report/generalisation.py"),
    "report": (*_FITTING, "report/"),
}
NUMERICAL = ("numpy", "scipy", "scikit-learn")
_PACKAGES = {
    "prepare": ("numpy", "scipy", "pyarrow", "python-calamine", "pyreadstat", "charset-normalizer"),
    "split": ("numpy",),
    "train": NUMERICAL,
    "score": NUMERICAL,
    "report": (*NUMERICAL, "jinja2", "pillow"),
}


@dataclass(frozen=True)
class Stamp:
    params: Any
    code: str
    modules: dict[str, str]  # a digest of the stage's own file, and of each module of the user's that it runs
    versions: dict[str, str]

    def as_bytes(self) -> bytes:
        return json.dumps(asdict(self), indent=2, default=repr).encode() + b"\n"


def stage_names(params: Params) -> list[str]:
    return [*(stage for stage in CODE if stage != "train"), *(f"train@{name}" for name in params.models)]


def stamp_of(stage: str, params: Params) -> Stamp:
    """The stamp that a stage, such as `split` or `train@forest`, should have now."""
    kind, _, name = stage.partition("@")
    trained = [params.entry(name)] if name else [*params.models.values()] if kind in ("score", "report") else []
    code = code_behind(trained) if trained else Code()
    return Stamp(
        _training_params(params, name) if name else _params_of(kind, params),
        code_digest(CODE[kind]),
        module_digests([paths.STAGES / f"{kind}.py", *code.modules]),
        installed_versions([*_PACKAGES.get(kind, ()), *sorted(code.packages)]),
    )


def code_behind(classifiers: Iterable[ModelEntry]) -> Code:
    from heldout.models.catalog import import_paths

    return trace(path for classifier in classifiers for path in import_paths(classifier))


def packages_last_stamped() -> list[str]:
    """The packages that the last run depended on."""
    return [name for path in paths.STAMPS.glob("*.json") for name in json.loads(path.read_bytes())["versions"]]


def downloaded_from() -> str | None:
    """The source of the bytes in data/raw/, if dvc.lock vouches for both them and the stamp that names it."""
    stamp = paths.stamp("download")
    return json.loads(stamp.read_bytes())["params"][0] if is_as_locked([stamp, paths.RAW]) else None


def is_as_locked(files: Iterable[Path]) -> bool:
    """Whether these files are the ones that dvc.lock records."""
    stages = (parse_yaml(read_if_there(paths.LOCK), "dvc.lock") or {}).get("stages", {})
    entries = [entry for stage in stages.values() for key in ("deps", "outs") for entry in stage.get(key, [])]
    return all(
        md5(read_if_there(file)) in {entry.get("md5") for entry in entries if entry["path"] == file.as_posix()}
        for file in files
    )


def write_stamps(stamps: dict[str, Stamp]) -> None:
    current = {paths.stamp(stage): stamp.as_bytes() for stage, stamp in stamps.items()}
    for path in list(paths.STAMPS.rglob("*.*")):
        if path not in current:
            path.unlink()
    for path, content in current.items():
        if not path.exists() or path.read_bytes() != content:
            write_bytes(path, content)


def _params_of(stage: str, params: Params) -> Any:
    data = params.data
    if stage == "download":
        return data.source, data.external
    if stage == "prepare":
        return asdict(data) | {"zero_is_missing": None}, params.task.name, asdict(params.other_columns)
    if stage == "mark_missing":
        return data.zero_is_missing
    if stage == "split":
        return asdict(params.split) | {"learning_curve": None}
    return params_digest(paths.PARAMS.read_bytes()), list(params.models)


def _training_params(params: Params, name: str) -> Any:
    classifier, curve = params.entry(name), params.split.learning_curve
    return {
        "classifier": asdict(classifier),
        "zero_is_missing": params.data.zero_is_missing if classifier.input == "marked" else (),
        "seed": params.split.seed,
        "learning_curve": (curve, params.score.metric, params.score.threshold) if curve else None,
    }
