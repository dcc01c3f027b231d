"""Repair dvc.lock and .dvc/tmp/rwlock. DVC rewrites both in place, so a killed run can leave them cut short."""

import json
from pathlib import Path

from heldout.core.errors import HeldoutError
from heldout.core.files import read_if_there, write_bytes
from heldout.core.yaml_text import parse_yaml
from heldout.project import paths
from heldout.project.programs import git

_WHOLE_LOCK = paths.SCRATCH / "lock"
_RWLOCK = Path(".dvc/tmp/rwlock")


def back_up_lock() -> None:
    """Copy dvc.lock as a stage starts: it is whole then, and holds every result so far."""
    if paths.LOCK.exists():
        write_bytes(_WHOLE_LOCK, paths.LOCK.read_bytes())


def repair() -> list[str]:
    """Repair whichever of the two files is damaged, and return their names."""
    if not (_lock_is_damaged() or _rwlock_is_damaged()):
        return []
    from dvc.lock import Lock, LockError

    # DVC holds this lock while it writes either file, so one that is still incomplete was left by a dead run.
    _RWLOCK.parent.mkdir(exist_ok=True)
    try:
        with Lock(str(_RWLOCK.with_name("lock"))):
            return _repair_both()
    except LockError:
        raise HeldoutError("another DVC command is at work in this study. Run again when it has ended.") from None


def _repair_both() -> list[str]:
    repaired = []
    if _rwlock_is_damaged():
        _RWLOCK.unlink()
        repaired.append(_RWLOCK.as_posix())
    if _lock_is_damaged():
        if whole := next(filter(_recorded_stages, (read_if_there(_WHOLE_LOCK), _committed_lock())), None):
            write_bytes(paths.LOCK, whole)
        else:
            paths.LOCK.unlink()
        repaired.append(paths.LOCK.as_posix())
    return repaired


def _rwlock_is_damaged() -> bool:
    try:
        json.loads(_RWLOCK.read_bytes())
    except FileNotFoundError:
        return False
    except ValueError:
        return True
    return False


def _lock_is_damaged() -> bool:
    if not paths.LOCK.exists():
        return False
    content = paths.LOCK.read_bytes()
    stages, before = _recorded_stages(content), _recorded_stages(read_if_there(_WHOLE_LOCK))
    # A cut that falls between two entries leaves a valid file, which only lacks its last stages.
    lacks_last = len(stages) < len(before) and stages == before[: len(stages)]
    return not stages or (lacks_last and content != _committed_lock())


def _recorded_stages(lock: bytes) -> list[str]:
    """The stages in a dvc.lock; none if it ends in the middle of an entry."""
    try:
        stages = parse_yaml(lock, "dvc.lock")["stages"]
        entries = [entry for stage in stages.values() for key in ("deps", "outs") for entry in stage.get(key, [])]
        is_whole = all(entry["path"] and len(entry) > 2 and None not in entry.values() for entry in entries)
        is_whole &= all(stage["cmd"] and None not in stage.values() for stage in stages.values())
    except (ValueError, LookupError, TypeError, AttributeError):
        return []
    return list(stages) if is_whole and lock.endswith(b"\n") else []


def _committed_lock() -> bytes:
    return git("cat-file", "blob", f":./{paths.LOCK}", may_fail=True)
