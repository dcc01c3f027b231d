"""A study's results at a commit, a DVC experiment or the workspace, read from git alone."""

import csv
import io
from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout.core.config import hide_login
from heldout.core.errors import HeldoutError
from heldout.core.task import Task
from heldout.inference.pairing import Pairing
from heldout.project import paths
from heldout.project.environment.library import code_digest
from heldout.project.migrations import format_1, format_2
from heldout.project.params import read_params
from heldout.project.programs import git
from heldout.project.snapshot import WORKSPACE, Snapshot
from heldout.project.tracking.digests import flatten, typed_text
from heldout.project.tracking.fingerprint import damaged, read_fingerprint
from heldout.project.tracking.own_stages import changed_since_run
from heldout.project.tracking.provenance import Provenance
from heldout.project.tracking.stamps import CODE
from heldout.tasks import TASKS

WORKSPACE_NAME = "workspace"


@dataclass(frozen=True)
class Revision:
    """One version of a study. If it was never run, it has only a name and params."""

    name: str
    params: dict[str, Any]  # by dotted key
    trials: dict[str, dict[str, np.ndarray]]  # plots/trials.csv, by model and then by column
    task: Task | None = None
    pairing: Pairing | None = None
    pairing_keys: frozenset[str] = frozenset()
    format: int = 0
    leader: str | None = None
    warning: str | None = None  # why the results are out of date, if they are

    def changed_params(self, new: "Revision") -> dict[str, dict[str, Any]]:
        """The old and new value of each param that differs, without any login that an old commit holds."""

        def shown(value: Any) -> Any:
            return hide_login(value) if isinstance(value, str) else value

        values = {key: (self.params.get(key), new.params.get(key)) for key in self.params | new.params}
        return {
            key: {"old": shown(before), "new": shown(after)}
            for key, (before, after) in values.items()
            if typed_text(before) != typed_text(after)
        }


def load_revision(name: str) -> Revision:
    """`name` is anything that git takes for a commit, the name of a DVC experiment, or "workspace"."""
    snapshot = WORKSPACE if name == WORKSPACE_NAME else Snapshot(_resolve(name))
    params, fingerprint = flatten(read_params(snapshot) or {}), read_fingerprint(snapshot, name)
    if fingerprint is None or not (content := snapshot.read(paths.TRIALS)):
        return Revision(name, params, {})
    try:
        task, trials = _parse_trials(content)
    except (ValueError, LookupError, TypeError):
        raise damaged(name) from None
    keys, warning = frozenset(fingerprint.pairing_keys), _why_out_of_date(name, fingerprint.origin, snapshot)
    return Revision(
        name, params, trials, task, fingerprint.pairing, keys, fingerprint.format, fingerprint.leader, warning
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


def _parse_trials(content: bytes) -> tuple[Task, dict[str, dict[str, np.ndarray]]]:
    """The column that names the model, `classifier` or `regressor`, also tells the task."""
    rows = list(csv.DictReader(io.StringIO(content.decode())))
    [task] = [task for task in TASKS.values() if task.model_noun in rows[0]]
    by_model: dict[str, list[dict[str, str]]] = {}
    for row in rows:
        by_model.setdefault(row.pop(task.model_noun), []).append(row)
    return task, {
        name: {column: np.array([float(trial[column] or "nan") for trial in trials]) for column in trials[0]}
        for name, trials in by_model.items()
    }


def _why_out_of_date(name: str, origin: Provenance, snapshot: Snapshot) -> str | None:
    changed = origin.first_change(snapshot) or changed_since_run(snapshot)
    if snapshot.commit:
        return changed and f"The results in {name} are out of date: {changed} was committed without a `dvc repro`."
    awaits_upgrade = format_1.is_study() or format_2.is_study()
    if not changed and not awaits_upgrade and origin.code != code_digest(CODE["score"]):
        changed = "heldout itself"
    return changed and f"The workspace's results are out of date: {changed} has changed. Run `dvc repro` first."
