"""Read dvc.lock, where DVC records the hash of each file that a stage used and wrote."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from heldout.project import paths
from heldout.project.snapshot import WORKSPACE, Snapshot
from heldout.project.tracking.digests import md5


def locked_stages(snapshot: Snapshot = WORKSPACE) -> dict[str, Any]:
    """Each stage's record, by its name."""
    return snapshot.read_yaml(paths.LOCK).get("stages", {})


def locked_outputs(snapshot: Snapshot) -> dict[str, str]:
    """The hash of each file that a stage wrote, by its path. Records of stages that were removed do not count."""
    defined = snapshot.read_yaml(paths.PIPELINE).get("stages", {})
    records = [record for name, record in locked_stages(snapshot).items() if name.partition("@")[0] in defined]
    return {out["path"]: out.get("md5") for record in records for out in record.get("outs", [])}


def is_as_locked(files: Iterable[Path]) -> bool:
    """Whether these files in the workspace are the ones that dvc.lock records."""
    locked = {
        (entry["path"], entry.get("md5"))
        for stage in locked_stages().values()
        for entry in [*stage.get("deps", []), *stage.get("outs", [])]
    }
    return all((file.as_posix(), md5(WORKSPACE.read(file))) in locked for file in files)
