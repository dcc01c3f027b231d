"""A study's results at a commit, a DVC experiment or the workspace, read from git alone."""

import csv
import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from heldout.base.errors import HeldoutError
from heldout.base.yaml_text import parse_yaml
from heldout.commands.tools import dvc, git, locked_params
from heldout.evaluation.pairing import Pairing
from heldout.store import paths
from heldout.store.fingerprint import Fingerprint

WORKSPACE = "workspace"


@dataclass(frozen=True)
class Revision:
    name: str
    params: dict[str, Any]  # by dotted key
    trials: dict[str, dict[str, np.ndarray]]  # by classifier, then metric; empty if the study was not run
    pairing: Pairing | None
    warning: str | None


def load_revision(name: str) -> Revision:
    commit = None if name == WORKSPACE else _resolve(name)

    def read(path: Path) -> bytes:
        if commit:
            return git("cat-file", "blob", f"{commit}:./{path.as_posix()}", may_fail=True)
        return path.read_bytes() if path.exists() else b""

    params = _flat(parse_yaml(read(paths.PARAMS)) or {})
    trials, fingerprint = read(paths.TRIALS), read(paths.FINGERPRINT)
    if not (trials and fingerprint):
        return Revision(name, params, {}, None, None)
    try:
        results = _by_classifier(trials), msgspec.json.decode(fingerprint, type=Fingerprint).pairing
    except (ValueError, KeyError, TypeError, msgspec.DecodeError):
        raise HeldoutError(
            f"the files under plots/ in {name} are damaged. Run `dvc repro` to write them again."
        ) from None
    return Revision(
        name, params, *results, _staleness(name, params, read(paths.LOCK)) if commit else _workspace_staleness()
    )


def _resolve(name: str) -> str:
    """The commit that a git revision or the name of a DVC experiment stands for."""
    if commit := git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}", may_fail=True):
        return commit.decode().strip()
    head = git("rev-parse", "HEAD").decode().strip()
    listed = git("for-each-ref", "--format=%(refname) %(objectname)", "refs/exps").decode().splitlines()
    # An experiment is refs/exps/ab/cdef.../NAME, under the commit abcdef... that it started from.
    found = {
        "".join(parts[2:4]): line.split()[1] for line in listed if (parts := line.split()[0].split("/"))[4:] == [name]
    }
    if head in found or len(found) == 1:
        return found.get(head) or found.popitem()[1]
    if found:
        raise HeldoutError(f"several experiments are named {name!r}. Give a hash from `dvc exp list -A`.")
    raise HeldoutError(f"{name!r} is no commit or experiment. See `git log --oneline` and `dvc exp list -A`.")


def _flat(params: Any, prefix: str = "") -> dict[str, Any]:
    if not isinstance(params, dict) or not params:
        return {prefix[:-1]: params} if prefix else {}
    return {key: value for name, part in params.items() for key, value in _flat(part, f"{prefix}{name}.").items()}


def _by_classifier(trials: bytes) -> dict[str, dict[str, np.ndarray]]:
    rows: dict[str, list[dict[str, str]]] = {}
    for row in csv.DictReader(io.StringIO(trials.decode())):
        rows.setdefault(row.pop("classifier"), []).append(row)
    return {
        name: {metric: np.array([float(row[metric] or "nan") for row in own]) for metric in own[0]}
        for name, own in rows.items()
    }


def _staleness(name: str, params: dict[str, Any], lock: bytes) -> str | None:
    locked: dict[str, Any] = {}
    for stage in ("prepare", "split", "score"):
        locked |= _flat(locked_params(lock, stage))
    in_force = (f"datasets.{params.get('dataset')}.", "split.", "classifiers.", "score.")
    current = {key: value for key, value in params.items() if key == "dataset" or key.startswith(in_force)}
    if locked == current:
        return None
    return f"The results in {name} are out of date: its params were committed without running `dvc repro`."


def _workspace_staleness() -> str | None:
    try:
        status = json.loads(dvc("status", "--json"))
    except HeldoutError as error:
        return f"Could not check whether the workspace's results are out of date: {error}"
    status.pop("report", None)
    changes = [
        (stage, path, state)
        for stage, entries in status.items()
        for entry in entries
        for by_path in (entry.values() if isinstance(entry, dict) else [{entry: "modified"}])
        for path, state in by_path.items()
    ]
    # A fresh clone lacks all that DVC caches, which does not make the results in git any older.
    absent = ("deleted", "not in cache")
    unpulled = any(stage.endswith(".dvc") and state in absent for stage, _, state in changes)
    if any(state not in absent and not (unpulled and Path(path) == paths.INPUT) for _, path, state in changes):
        return "The workspace's results are out of date. Run `dvc repro` first."
    return None
