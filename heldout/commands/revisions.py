"""A study's results at a commit, a DVC experiment or the workspace, read from git alone."""

import csv
import io
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from heldout.core.config import Score, hide_login
from heldout.core.errors import HeldoutError
from heldout.core.stored import FORMAT
from heldout.core.task import Task
from heldout.inference.metric import MetricInfo
from heldout.inference.pairing import Pairing, Version, metrics_for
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
    """One version of a study. If it was never run, it has only a name, params and a task."""

    name: str
    params: dict[str, Any]  # by dotted key
    task: Task
    trials: dict[str, dict[str, np.ndarray]] = field(default_factory=dict)  # plots/trials.csv, by model and column
    pairing: Pairing | None = None
    pairing_keys: frozenset[str] = frozenset()
    format: int = FORMAT
    leader: str | None = None
    own_files: dict[str, str] = field(default_factory=dict)  # the hashes of the files in src/ that were used
    warning: str | None = None  # why the results are out of date, if they are

    def version(self, model: str) -> Version | None:
        """A model's trials, if this revision has them."""
        return Version(model, self.trials[model], self.pairing) if self.pairing and model in self.trials else None

    @property
    def metrics(self) -> dict[str, MetricInfo]:
        """Every metric that the results hold, by its column."""
        version = self.version(next(iter(self.trials), ""))
        return metrics_for(self.task, version) if version else {}

    @property
    def metric(self) -> str:
        """The column of the study's metric. Results of formats 1 and 2 leave that to params.yaml."""
        metric = (self.pairing and self.pairing.metric) or self.params.get("score.metric") or self.task.default_metric
        if not isinstance(metric, str) or (self.trials and metric not in self.metrics):
            raise HeldoutError(f"score.metric is not valid in {self.name}. `dvc repro` says what to fix.")
        return metric

    @property
    def rope(self) -> float:
        if not isinstance(rope := self.params.get("score.rope", Score.rope), int | float):
            raise HeldoutError(f"score.rope is not valid in {self.name}. `dvc repro` says what to fix.")
        return rope

    def shown_param(self, key: str) -> Any:
        """A param's value, without any login that an old commit holds."""
        value = self.params.get(key)
        return hide_login(value) if isinstance(value, str) else value

    def changed_params(self, new: "Revision") -> dict[str, dict[str, Any]]:
        """The old and new value of each param that differs."""
        return {
            key: {"old": self.shown_param(key), "new": new.shown_param(key)}
            for key in self.params | new.params
            if typed_text(self.params.get(key)) != typed_text(new.params.get(key))
        }


def load_revision(name: str) -> Revision:
    """`name` is anything that git takes for a commit, the name of a DVC experiment, or "workspace"."""
    snapshot = WORKSPACE if name == WORKSPACE_NAME else Snapshot(_resolve(name))
    params, fingerprint = flatten(read_params(snapshot) or {}), read_fingerprint(snapshot, name)
    if fingerprint is None or not (content := snapshot.read(paths.TRIALS)):
        sections = {key.partition(".")[0] for key in params}
        listed = [task for task in TASKS.values() if task.models_key in sections]
        return Revision(name, params, [*listed, *TASKS.values()][0])
    try:
        task, trials = _parse_trials(content)
    except (ValueError, LookupError, TypeError):
        raise damaged(name) from None
    return Revision(
        name,
        params,
        task,
        trials,
        pairing=fingerprint.pairing,
        pairing_keys=frozenset(fingerprint.pairing_keys),
        format=fingerprint.format,
        leader=fingerprint.leader,
        own_files=fingerprint.origin.modules,
        warning=_why_out_of_date(name, fingerprint.origin, snapshot),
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
