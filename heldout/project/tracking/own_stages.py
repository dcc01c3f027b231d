"""The stages and deps that a user added to dvc.yaml, such as a stage that derives features.

heldout's stamps know nothing of these, so they are compared with DVC's own record in dvc.lock.
"""

import json
from pathlib import Path
from typing import Any

from heldout.project import paths
from heldout.project.dvc_files.lock import locked_stages
from heldout.project.dvc_files.pipeline import deps_of, outs_of
from heldout.project.snapshot import WORKSPACE, Snapshot
from heldout.project.tracking.digests import file_differs, flatten, md5, md5_in_pointer
from heldout.tasks import TASKS

_OURS = ("download", "prepare", "split", "train", "score")  # `configure` has no deps that the results need
# What those stages depend on by themselves.
_OUR_DEPS = (paths.STAMPS, paths.RAW.parent, paths.TABLE.parent, paths.TRAINED)


def stage_that_writes(file: Path) -> str | None:
    """The name of the stage that has this file among its outputs."""
    stages = WORKSPACE.read_yaml(paths.PIPELINE).get("stages", {})
    return next((name for name, stage in stages.items() if any(map(file.is_relative_to, outs_of(stage)))), None)


def changed_since_run(snapshot: Snapshot, stages: tuple[str, ...] = _OURS) -> str | None:
    """The first thing of the user's that `stages` depend on, and that is not what dvc.lock records."""
    defined, locked = snapshot.read_yaml(paths.PIPELINE).get("stages", {}), locked_stages(snapshot)
    params = snapshot.read_yaml(paths.PARAMS)
    # dvc.lock keeps the records of models that were removed.
    trained = {f"train@{name}" for task in TASKS.values() for name in params.get(task.models_key) or ()}
    for name in _with_upstream(stages, defined):
        if name in _OURS:
            records = [locked[key] for key in sorted(trained if name == "train" else [name]) if key in locked]
            added = [dep for record in records for dep in record.get("deps", []) if not _is_ours(Path(dep["path"]))]
        else:
            records = [record for key, record in locked.items() if key.partition("@")[0] == name]
            if not records or _definition_differs(defined[name], locked.get(name), snapshot):
                return f"the stage {name}"
            added = [dep for record in records for dep in record.get("deps", [])]
        if changed := next((dep["path"] for dep in added if _dep_differs(dep, snapshot)), None):
            return changed
    return None


def _is_ours(dep: Path) -> bool:
    return dep == paths.INPUT or any(map(dep.is_relative_to, (*_OUR_DEPS, "heldout", paths.STAGES)))


def _with_upstream(stages: tuple[str, ...], defined: dict[str, Any]) -> list[str]:
    """These stages, and the user's stages whose outputs they read, directly or through other stages."""
    found = [name for name in stages if name in defined]
    for name in found:
        deps = [Path(dep) for dep in deps_of(defined[name])]
        for other, stage in defined.items():
            feeds = any(out.is_relative_to(dep) or dep.is_relative_to(out) for out in outs_of(stage) for dep in deps)
            if feeds and other not in (*found, *_OURS, "configure") and not stage.get("frozen"):
                found.append(other)
    return found


def _definition_differs(stage: dict[str, Any], record: dict[str, Any] | None, snapshot: Snapshot) -> bool:
    """Whether a stage's command, or a param that it lists, has changed. A `foreach` stage has no single record."""
    if record is None:
        return False
    if "${" not in str(stage["cmd"]) and stage["cmd"] != record["cmd"]:
        return True
    for file, locked in record.get("params", {}).items():
        if Path(file).suffix in (".yaml", ".yml", ".json"):
            now = flatten(snapshot.read_yaml(Path(file)))
            if any(now.get(key) != value for key, value in flatten(locked).items()):
                return True
    return False


def _dep_differs(dep: dict[str, Any], snapshot: Snapshot) -> bool:
    path, digest = Path(dep["path"]), dep.get("md5")
    if digest is None:  # a file in cloud storage
        return False
    if not digest.endswith(".dir"):
        return file_differs(path, digest, snapshot)
    files = {file: md5(snapshot.read(file)) for file in snapshot.files_in(path)}
    for pointer in [file for file in files if file.suffix == ".dvc"]:
        files.setdefault(pointer.with_suffix(""), md5_in_pointer(snapshot.read(pointer)) or "")
    # DVC's hash of a folder is that of this listing. With files absent, as those that git ignores are, it is unknown.
    names = sorted((file.relative_to(path).as_posix(), file) for file in files)
    listing = json.dumps([{"md5": files[file], "relpath": name} for name, file in names])
    return len(files) >= dep.get("nfiles", 0) and f"{md5(listing.encode())}.dir" != digest
