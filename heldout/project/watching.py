"""Keep the user's own modules among the deps in dvc.yaml, so that DVC notices an edit and nobody lists them by hand.

They are deps of `configure`. DVC starts no stage that lacks a dep, so once a module is deleted only `heldout run` can
take it off the list. A stage that exists only with such modules holds that list, and fails first: its name is the one
part of DVC's error that can tell the user what to do.
"""

import json
from collections.abc import Iterable
from pathlib import Path

from heldout.core.files import write_bytes
from heldout.project import paths
from heldout.project.origin import md5
from heldout.project.pipeline import deps_of, parse_stages, replace_stages, with_deps

WATCH, CONFIGURE = "your modules (after removing one, use heldout run)", "configure"
_WATCH_COMMAND = "echo Your modules changed."
_UNLOCKED = paths.SCRATCH / "watched_before.json"  # there while dvc.lock has the old list


def watched() -> list[str]:
    return deps_of(parse_stages(_read()).get(WATCH, {}))


def watch(modules: Iterable[Path]) -> None:
    text = _read()
    stages = parse_stages(text)
    before = deps_of(stages.get(WATCH, {}))
    others = [dep for dep in deps_of(stages[CONFIGURE]) if dep not in before]
    now = sorted(module.as_posix() for module in modules if not any(map(module.is_relative_to, others)))
    if now == before and set(now) <= set(deps_of(stages[CONFIGURE])):
        return
    watcher = {"desc": "heldout keeps this list.", "cmd": _WATCH_COMMAND}
    texts = {
        WATCH: with_deps(WATCH, watcher, now) if now else "",
        CONFIGURE: with_deps(CONFIGURE, stages[CONFIGURE], others + now),
    }
    write_bytes(paths.PIPELINE, replace_stages(text, texts).encode())
    write_bytes(_UNLOCKED, json.dumps(before).encode())


def lock_watched() -> None:
    """Record a changed list in dvc.lock. The DVC that is running read dvc.yaml before the change, and will not."""
    if not _UNLOCKED.exists():
        return
    from dvc.utils.serialize import modify_yaml

    contents = {name: Path(name).read_bytes() for name in watched()}
    outdated = {*json.loads(_UNLOCKED.read_bytes()), *contents}

    def deps() -> list[dict[str, object]]:
        return [{"path": name, "hash": "md5", "md5": md5(data), "size": len(data)} for name, data in contents.items()]

    with modify_yaml(str(paths.LOCK)) as lock:
        stages = lock["stages"]
        kept = [dep for dep in stages[CONFIGURE]["deps"] if dep["path"] not in outdated]
        stages[CONFIGURE]["deps"] = sorted(kept + deps(), key=lambda dep: dep["path"])
        stages.pop(WATCH, None)
        if contents:
            stages[WATCH] = {"cmd": _WATCH_COMMAND, "deps": deps()}
    _UNLOCKED.unlink()


def _read() -> str:
    return paths.PIPELINE.read_text(encoding="utf-8")
