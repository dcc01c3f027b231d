"""A study's results at a commit, a DVC experiment or the workspace, read from git alone."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from heldout.core.config import hide_login
from heldout.core.errors import HeldoutError
from heldout.core.files import read_if_there
from heldout.inference.pairing import Pairing
from heldout.project import format_1, paths
from heldout.project.fingerprint import damaged, read_fingerprint
from heldout.project.library import code_digest
from heldout.project.origin import Origin, Read, changed_added_dep, flat, typed
from heldout.project.params import read_params
from heldout.project.programs import git
from heldout.project.stamps import CODE

WORKSPACE = "workspace"


@dataclass(frozen=True)
class Revision:
    name: str
    read: Read
    params: dict[str, Any]  # by dotted key
    trials: dict[str, dict[str, np.ndarray]]  # by classifier, then metric; empty if the study was not run
    pairing: Pairing | None = None
    leader: str | None = None
    warning: str | None = None  # why the results are out of date, if they are

    def table(self, name: str) -> list[dict[str, str]]:
        """The rows of plots/NAME.csv; none if this revision lacks it."""
        return _rows(self.read(paths.PLOTS / f"{name}.csv"))

    def changed_params(self, new: "Revision") -> dict[str, dict[str, Any]]:
        """The old and new value of each param that differs, without any login that an old commit holds."""

        def shown(value: Any) -> Any:
            return hide_login(value) if isinstance(value, str) else value

        values = {key: (self.params.get(key), new.params.get(key)) for key in self.params | new.params}
        return {key: {"old": shown(a), "new": shown(b)} for key, (a, b) in values.items() if typed(a) != typed(b)}


def load_revision(name: str) -> Revision:
    commit = None if name == WORKSPACE else _resolve(name)

    def read(path: Path) -> bytes:
        return (
            git("cat-file", "blob", f"{commit}:./{path.as_posix()}", may_fail=True) if commit else read_if_there(path)
        )

    params, fingerprint = flat(read_params(read) or {}), read_fingerprint(read, name)
    if fingerprint is None or not (trials := read(paths.TRIALS)):
        return Revision(name, read, params, {})
    try:
        by_classifier = _by_classifier(_rows(trials))
    except (ValueError, KeyError, TypeError):
        raise damaged(name) from None
    warning = _staleness(name, fingerprint.origin, read)
    return Revision(name, read, params, by_classifier, fingerprint.pairing, fingerprint.leader, warning)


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


def _rows(content: bytes) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(content.decode())))


def _by_classifier(trials: list[dict[str, str]]) -> dict[str, dict[str, np.ndarray]]:
    rows: dict[str, list[dict[str, str]]] = {}
    for row in trials:
        rows.setdefault(row.pop("classifier"), []).append(row)
    return {
        name: {metric: np.array([float(row[metric] or "nan") for row in own]) for metric in own[0]}
        for name, own in rows.items()
    }


def _staleness(name: str, origin: Origin, read: Read) -> str | None:
    changed = origin.what_changed(read) or changed_added_dep(read)
    if name != WORKSPACE:
        return changed and f"The results in {name} are out of date: {changed} was committed without a `dvc repro`."
    if not changed and not format_1.is_study() and origin.code != code_digest(CODE["score"]):
        changed = "heldout itself"
    return changed and f"The workspace's results are out of date: {changed} has changed. Run `dvc repro` first."
