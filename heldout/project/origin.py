"""What a set of results was made from, and whether the files beside them still are that."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heldout.core.yaml_text import parse_yaml
from heldout.project import paths
from heldout.project.pins import parse_pins

# A file's bytes at a commit or in the workspace; empty if it is not there.
Read = Callable[[Path], bytes]


@dataclass(frozen=True)
class Origin:
    params: str
    tables: dict[str, str]  # by path: the MD5 that DVC's pointer to the file holds as well
    modules: dict[str, str]
    versions: dict[str, str]
    code: str = ""  # of the part of heldout that the scores depend on

    def what_changed(self, read: Read) -> str | None:
        """The first of these inputs that is no longer what it was."""
        if params_digest(read(paths.PARAMS)) != self.params:
            return str(paths.PARAMS)
        for name, digest in self.tables.items():
            if _differs(Path(name), digest, read):
                return name
        for name, digest in self.modules.items():
            content = read(Path(name))
            if (content or not Path(name).is_absolute()) and module_digest(content) != digest:
                return name
        pinned = parse_pins(read(paths.PINS).decode("utf-8-sig", errors="replace"))
        other = (package for package, version in self.versions.items() if pinned.get(package, version) != version)
        return next((f"the pin of {package}" for package in other), None)


def changed_added_dep(read: Read) -> str | None:
    """The first file that a user added to the deps of `train`, and that is no longer the one in dvc.lock."""
    stages = (parse_yaml(read(paths.LOCK), "dvc.lock") or {}).get("stages", {})
    trained = {f"train@{name}" for name in (parse_yaml(read(paths.PARAMS)) or {}).get("classifiers") or ()}
    locked = {dep["path"]: dep.get("md5") for name in trained & {*stages} for dep in stages[name].get("deps", [])}
    added = (name for name in sorted(locked) if not {paths.STAMPS, paths.TABLE.parent} & {*Path(name).parents})
    return next((name for name in added if _differs(Path(name), locked[name], read)), None)


def _differs(path: Path, digest: str, read: Read) -> bool:
    """By the file or else by its pointer. With neither, as for a folder, nothing is known to differ."""
    content = read(path)
    return (md5(content) if content else pointed_at(read(paths.pointer(path)))) not in (digest, None)


def md5(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()


def pointed_at(pointer: bytes) -> str | None:
    """The MD5 in the bytes of a .dvc file."""
    try:
        return str(parse_yaml(pointer, "a .dvc file")["outs"][0]["md5"])
    except (ValueError, LookupError, TypeError):
        return None


def module_digests(files: Iterable[Path]) -> dict[str, str]:
    return {file.as_posix(): module_digest(file.read_bytes()) for file in sorted(files)}


def module_digest(content: bytes) -> str:
    return md5(content.replace(b"\r\n", b"\n"))[:16]


def flat(params: Any, prefix: str = "") -> dict[str, Any]:
    """Nested params by their dotted keys."""
    if not isinstance(params, dict) or not params:
        return {prefix[:-1]: params} if prefix else {}
    return {key: value for name, part in params.items() for key, value in flat(part, f"{prefix}{name}.").items()}


def typed(value: Any) -> str:
    """A value as text that tells 1 from 1.0 and from true, which Python's == does not."""
    return json.dumps(value, default=repr)


def params_digest(params: bytes) -> str:
    return digest_in_force(flat(parse_yaml(params)))


def digest_in_force(params: dict[str, Any]) -> str:
    """A digest of flat params, leaving out the datasets that are not under study."""
    sections = (f"datasets.{params.get('dataset')}.", "split.", "classifiers.", "score.")
    in_force = {key: params[key] for key in sorted(params) if key == "dataset" or key.startswith(sections)}
    return md5(typed(in_force).encode())[:16]
