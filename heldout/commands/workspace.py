"""The study in the current folder, as `predict`, `export` and `predictions` need it."""

from dataclasses import replace

from heldout.commands.revisions import WORKSPACE_NAME, Revision, load_revision
from heldout.core.config import Params
from heldout.core.errors import HeldoutError, naming
from heldout.core.table import Table
from heldout.data.prepare import prepare
from heldout.project import paths
from heldout.project.environment.pins import check_pins
from heldout.project.params import load_params
from heldout.project.snapshot import WORKSPACE
from heldout.project.tracking.digests import md5
from heldout.project.tracking.fingerprint import read_fingerprint
from heldout.project.tracking.own_stages import changed_since_run
from heldout.project.tracking.sources import fetch_input
from heldout.project.tracking.stamps import stamp_of
from heldout.project.validation import validate


def open_study(name: str | None) -> tuple[Params, str, Table]:
    """The params, the name of that model or else of the leader, and the table.

    The table is prepared afresh, so that it is never older than the params.
    """
    params = load_params()
    check_pins({})
    validate(params)
    source = _source(params)
    name = name or _leader(params)
    check_pins(stamp_of("prepare", params).versions | stamp_of(f"train@{name}", params).versions)
    dataset = replace(params.data, external=None)
    table, _ = prepare(source, dataset, params.data_key, [params.task], other_columns=params.other_columns)
    return params, name, table


def current_results() -> Revision:
    """The workspace's results, unless they are absent or out of date."""
    revision = load_revision(WORKSPACE_NAME)
    if revision.warning or not revision.trials:
        raise HeldoutError(revision.warning or "The study has no results. Run `dvc repro` first.")
    return revision


def _leader(params: Params) -> str:
    with naming(f"name a {params.task.model_noun}, since the best one is not known"):
        return str(current_results().leader)


def _source(params: Params) -> bytes:
    """The table that was studied. A URL may give another one by now, and a stage of the user's may be due to rerun."""
    source, fingerprint = params.data.source, read_fingerprint()
    studied = fingerprint.origin.downloads.get(source) if fingerprint else None
    if studied and md5(copy := WORKSPACE.read(paths.RAW)) == studied:
        return copy
    content = fetch_input(source)
    if studied and md5(content) != studied:
        raise HeldoutError(
            f"the table at {source} has changed since the study was run. Run `dvc pull` to get the one that was "
            "studied, or `dvc repro --force` to study the new one."
        )
    if changed := changed_since_run(WORKSPACE, ("download",)):
        raise HeldoutError(f"{changed} has changed since {source} was made. Run `dvc repro` first.")
    return content
