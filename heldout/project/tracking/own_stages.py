"""The stages and deps that a user added to dvc.yaml, such as a stage that derives features.

heldout's stamps know nothing of these, so they are compared with DVC's own record in dvc.lock.
"""

import json
import os
from pathlib import Path
from typing import Any

from heldout.project import paths
from heldout.project.dvc_files.lock import locked_outputs, locked_stages
from heldout.project.dvc_files.pipeline import Stage, deps_of, outs_of
from heldout.project.snapshot import WORKSPACE, Snapshot
from heldout.project.tracking.digests import file_differs, flatten, md5, md5_in_pointer
from heldout.project.tracking.stamps import STAGES_UP_TO_SCORE
from heldout.tasks import TASKS

# What heldout's stages depend on by themselves. The last two were their deps in release 0.1.0.
_OUR_DEPS = (paths.STAMPS, paths.RAW.parent, paths.TABLE.parent, paths.TRAINED, paths.STAGES, Path("heldout"))


def stage_that_writes(file: Path) -> str | None:
    """The name of the stage that has this file among its outputs."""
    stages = WORKSPACE.read_yaml(paths.PIPELINE).get("stages", {})
    return next((name for name, stage in stages.items() if any(map(file.is_relative_to, _outputs(stage)))), None)


def changed_since_run(snapshot: Snapshot, stages: tuple[str, ...] = STAGES_UP_TO_SCORE) -> str | None:
    """The first thing of the user's that `stages` depend on, and that is not what dvc.lock records."""
    defined, locked = snapshot.read_yaml(paths.PIPELINE).get("stages", {}), locked_stages(snapshot)
    params, written = snapshot.read_yaml(paths.PARAMS), locked_outputs(snapshot)
    # dvc.lock keeps the records of models that were removed.
    trained = {f"train@{name}" for task in TASKS.values() for name in params.get(task.models_key) or ()}
    for name in _with_upstream(stages, defined):
        keys = [key for key in locked if key.partition("@")[0] == name and (name != "train" or key in trained)]
        deps = [dep for key in keys for dep in locked[key].get("deps", [])]
        if name in STAGES_UP_TO_SCORE:
            deps = [dep for dep in deps if not _is_ours(Path(dep["path"]))]
        elif not keys or _definition_differs(defined[name], locked.get(name), snapshot):
            return f"the stage {name}"
        for dep in deps:
            path = _from_root(defined[name], dep["path"])
            if written.get(dep["path"], dep.get("md5")) != dep.get("md5") or _dep_differs(path, dep, snapshot):
                return path.as_posix()
    return None


def _from_root(stage: Stage, path: str) -> Path:
    """A stage's paths start from its `wdir`."""
    return Path(os.path.normpath(Path(stage.get("do", stage).get("wdir", ""), path)))


def _outputs(stage: Stage) -> list[Path]:
    return [_from_root(stage, out) for out in outs_of(stage)]


def _is_ours(dep: Path) -> bool:
    return dep == paths.INPUT or any(map(dep.is_relative_to, _OUR_DEPS))


def _with_upstream(stages: tuple[str, ...], defined: dict[str, Stage]) -> list[str]:
    """These stages, and the user's stages whose outputs they read, directly or through other stages."""
    found = [name for name in stages if name in defined]
    for name in found:
        deps = [_from_root(defined[name], dep) for dep in deps_of(defined[name])]
        for other, stage in defined.items():
            feeds = any(out.is_relative_to(dep) or dep.is_relative_to(out) for out in _outputs(stage) for dep in deps)
            if feeds and other not in (*found, *STAGES_UP_TO_SCORE, "configure") and not stage.get("frozen"):
                found.append(other)
    return found


def _definition_differs(stage: Stage, record: dict[str, Any] | None, snapshot: Snapshot) -> bool:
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


def _dep_differs(path: Path, dep: dict[str, Any], snapshot: Snapshot) -> bool:
    digest = dep.get("md5")
    if digest is None or path.is_absolute() or ".." in path.parts:  # outside the study, where git cannot look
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
