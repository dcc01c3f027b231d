"""Hashes of files and params, for telling later whether they have changed."""

import hashlib
import json
from pathlib import Path
from typing import Any

from heldout.core.yaml_text import parse_yaml
from heldout.project import paths
from heldout.project.snapshot import Snapshot


def md5(content: bytes) -> str:
    """The hash that DVC records for a file."""
    return hashlib.md5(content, usedforsecurity=False).hexdigest()


def has_digest(content: bytes, digest: str) -> bool:
    """Whether `digest` is the MD5 of `content`, or its start, with either kind of line end. Git may convert them."""
    unix = content.replace(b"\r\n", b"\n")
    return any(md5(spelling).startswith(digest) for spelling in (content, unix, unix.replace(b"\n", b"\r\n")))


def md5_in_pointer(pointer: bytes) -> str | None:
    """The hash that a .dvc file holds, given that file's content."""
    try:
        return str(parse_yaml(pointer, "a .dvc file")["outs"][0]["md5"])
    except (ValueError, LookupError, TypeError):
        return None


def file_differs(path: Path, digest: str, snapshot: Snapshot) -> bool:
    """Whether the file, or else its .dvc file, is known to have another hash.

    A data file that is absent may only be one that git ignores. A Python file that is absent was deleted.
    """
    content = snapshot.read(path)
    if content or path.suffix == ".py":
        return not has_digest(content, digest)
    return md5_in_pointer(snapshot.read(paths.pointer(path))) not in (digest, None)


def flatten(params: Any, prefix: str = "") -> dict[str, Any]:
    """Nested params by their dotted keys, such as `split.seed`."""
    if not isinstance(params, dict) or not params:
        return {prefix[:-1]: params} if prefix else {}
    return {key: value for name, part in params.items() for key, value in flatten(part, f"{prefix}{name}.").items()}


def typed_text(value: Any) -> str:
    """A value as text that tells 1 from 1.0 and from true, which Python's == does not."""
    return json.dumps(value, default=repr)


def params_digest(params: Any) -> str:
    """A hash of the values in params.yaml, leaving out the datasets that are not under study."""
    flat = flatten(params)
    studied = f"datasets.{flat.get('dataset')}."
    used = {key: flat[key] for key in sorted(flat) if key.startswith(studied) or not key.startswith("datasets.")}
    return md5(typed_text(used).encode())[:16]
