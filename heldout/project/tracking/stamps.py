"""A stamp per stage: the params, code and versions that its result depends on. DVC reruns a stage whose stamp changed.

DVC's own `params:` would not do. It compares values by equality, so that 1 to 1.0 is no change, and it cannot make one
dependency conditional on another, as `zero_is_missing` is on a model's `input`.
"""

import json
from dataclasses import asdict, dataclass
from typing import Any

from heldout.core.config import Params
from heldout.core.errors import naming
from heldout.core.files import write_bytes
from heldout.project import paths
from heldout.project.environment.library import code_digest
from heldout.project.environment.pins import installed_versions, with_dependencies
from heldout.project.snapshot import WORKSPACE
from heldout.project.tracking.digests import md5, params_digest
from heldout.project.tracking.own_code import CodeDependencies, code_behind

# The parts of the library that each stage runs. `download` has few, so that a URL is seldom fetched again.
_COMPUTING = ("core/", "splitting/", "data/", "models/", "running/", "inference/", "tasks/", "project/", "estimators")
CODE = {
    "download": ("core/", "data/sources/", "project/tracking/sources.py", "project/paths.py"),
    "prepare": _COMPUTING,
    "mark_missing": _COMPUTING,
    "split": _COMPUTING,
    "train": _COMPUTING,
    "score": _COMPUTING,
    "report": (*_COMPUTING, "report/"),
}
# The score stage is stamped with all of their scripts, so that plots/fingerprint.json can record them.
STAGES_UP_TO_SCORE = ("download", "prepare", "split", "train", "score")
NUMERICAL = ("numpy", "scipy", "scikit-learn", "pandas")
_PACKAGES = {
    "prepare": (*NUMERICAL, "pyarrow", "python-calamine", "pyreadstat", "charset-normalizer"),
    "split": ("numpy",),
    "train": NUMERICAL,
    "score": NUMERICAL,
    "report": (*NUMERICAL, "jinja2", "matplotlib"),
}


@dataclass(frozen=True)
class Stamp:
    params: Any
    code: str  # a hash of heldout's part
    files: dict[str, str]  # the MD5 of the stage's script, and of each file in src/ if the stage uses any
    versions: dict[str, str]

    def as_bytes(self) -> bytes:
        return json.dumps(asdict(self), indent=2, default=repr).encode() + b"\n"


def stage_names(params: Params) -> list[str]:
    """The stages that have a stamp, by their names in DVC."""
    return [*(stage for stage in CODE if stage != "train"), *(f"train@{name}" for name in params.models)]


def stamp_of(stage: str, params: Params) -> Stamp:
    """The stamp that a stage, such as `split` or `train@forest`, should have now."""
    kind, _, model = stage.partition("@")
    if model:
        used = _training_params(model, params)
        code = _code_of([model], used.get("metric"), params)
    else:
        used = _params_of(kind, params)
        code = code_of_study(params) if kind in ("score", "report") else CodeDependencies({}, set())
    scripts = [paths.STAGES / f"{name}.py" for name in (STAGES_UP_TO_SCORE if kind == "score" else [kind])]
    return Stamp(
        used,
        code_digest(CODE[kind]),
        {script.as_posix(): md5(script.read_bytes()) for script in scripts} | code.files,
        installed_versions([*_PACKAGES.get(kind, ()), *with_dependencies(code.packages)]),
    )


def code_of_study(params: Params) -> CodeDependencies:
    """The user's code and the packages behind all of the models and the metric."""
    return _code_of(list(params.models), params.score.metric, params)


def packages_last_stamped() -> list[str]:
    """The packages that the last run depended on."""
    return [name for path in paths.STAMPS.glob("*.json") for name in json.loads(path.read_bytes())["versions"]]


def write_stamps(stamps: dict[str, Stamp]) -> None:
    """Write the stamps that changed, and delete those of stages that are gone."""
    current = {paths.stamp(stage): stamp.as_bytes() for stage, stamp in stamps.items()}
    for path in list(paths.STAMPS.rglob("*.*")):
        if path not in current:
            path.unlink()
    for path, content in current.items():
        if WORKSPACE.read(path) != content:
            write_bytes(path, content)


def _code_of(models: list[str], metric: str | None, params: Params) -> CodeDependencies:
    from heldout.models.catalog import import_paths, with_members  # the first stages need no model's code

    with naming("score.metric"):
        parts = [code_behind(_functions([metric]))]
    for name in models:
        entry = params.entry(name)
        with naming(params.entry_key(name)):
            metrics = _functions([member.tune_metric for member in with_members(entry)])
            parts.append(code_behind([*import_paths(entry), *metrics]))
    files = {name: digest for part in parts for name, digest in part.files.items()}
    return CodeDependencies(files, {package for part in parts for package in part.packages})


def _functions(metrics: list[str | None]) -> list[str]:
    """Those metrics that are import paths. No built-in metric has a dot in its name."""
    return [metric for metric in metrics if metric and "." in metric]


def _params_of(stage: str, params: Params) -> Any:
    data = params.data
    if stage == "download":
        return data.source, data.external
    if stage == "prepare":
        return asdict(data), params.task.name, asdict(params.other_columns)
    if stage == "mark_missing":
        return data.zero_is_missing
    if stage == "split":
        return asdict(params.split) | {"learning_curve": None}
    return params_digest(WORKSPACE.read_yaml(paths.PARAMS)), list(params.models)


def _training_params(name: str, params: Params) -> Any:
    from heldout.running.inputs import job_params

    is_marked = params.entry(name).input == "marked"
    return job_params(name, params) | {"zero_is_missing": params.data.zero_is_missing if is_marked else ()}
