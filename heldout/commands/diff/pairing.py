"""Whether the trials of two revisions can be compared one by one."""

import numpy as np

from heldout.commands.revisions import WORKSPACE_NAME, Revision
from heldout.inference.pairing import Version
from heldout.project import paths
from heldout.project.dvc_files.lock import is_as_locked
from heldout.project.migrations import format_2
from heldout.project.storage.splits import StoredSplits
from heldout.project.storage.tables import load_table


def why_unpaired(old: Revision, new: Revision) -> str | None:
    """The features may differ: trials are paired as long as they test the same rows on the same labels."""
    if old.pairing is None or new.pairing is None:
        unrun = old if old.pairing is None else new
        return f"{unrun.name} has no results. Run `dvc repro`, and commit what it writes"
    if old.warning or new.warning:
        return f"the results in {old.name if old.warning else new.name} are out of date"
    if _keys(old, new) & _keys(new, old) and old.task is new.task:
        return None
    if old.pairing.rows != new.pairing.rows:
        cause = "different rows"
    elif (old.format < 3) != (new.format < 3) and WORKSPACE_NAME not in (old.name, new.name):
        return "results from before release 0.3.0 can be paired with later ones only in the workspace"
    elif any(key.startswith("split.") for key in old.changed_params(new)):
        cause = "different splits"
    else:
        cause = "different labels, weights or groups of rows, or else no column in common"
    return f"the two sides have {cause}, so their trials cannot be paired"


def warnings_for(first: Revision, *others: Revision) -> list[str]:
    """Results that are out of date, and metrics whose own definition differs from the first revision's."""
    found = [revision.warning for revision in (first, *others) if revision.warning]
    function = str(first.params.get("score.metric"))
    module = (paths.SRC / function.removeprefix("src.").rpartition(".")[0].replace(".", "/")).as_posix() + ".py"
    for other in others:
        costs = [key for key in first.changed_params(other) if key.startswith("score.costs.")]
        if costs and "cost" in first.metrics and "cost" in other.metrics:
            found.append(f"The costs differ in {other.name}, so a change in cost says little about the models.")
        if len({side.own_files[module] for side in (first, other) if module in side.own_files}) > 1:
            found.append(f"{module} differs in {other.name}, so {function} may be another metric there.")
    return found


def same_trials(before: Version, after: Version) -> bool:
    """Whether a model has the same figures in every trial of two revisions."""
    shared = before.by_trial.keys() & after.by_trial.keys()
    return all(np.array_equal(before.by_trial[key], after.by_trial[key], equal_nan=True) for key in shared)


def _keys(revision: Revision, other: Revision) -> frozenset[str]:
    """Earlier releases paired by a hash of the labels. Git no longer gets one, but the workspace can work it out."""
    was_upgraded = revision.name == WORKSPACE_NAME and other.format < 3 <= revision.format
    if was_upgraded and is_as_locked([paths.TABLE, paths.SPLITS]):
        target = load_table(with_values=False).target
        return frozenset([format_2.pairing_key(target, StoredSplits(len(target)))])
    return revision.pairing_keys
