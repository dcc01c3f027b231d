"""The study in the current folder, as `predict` and `export` need it."""

from dataclasses import replace

from heldout.commands.revisions import WORKSPACE, Revision, load_revision
from heldout.core.config import Params
from heldout.core.errors import HeldoutError, naming
from heldout.core.table import Table
from heldout.data.prepare import prepare
from heldout.data.sources.fetch import is_url
from heldout.project import paths
from heldout.project.inputs import fetch_input
from heldout.project.params import load_params
from heldout.project.pins import check_pins
from heldout.project.stamps import downloaded_from, stamp_of
from heldout.project.validation import validate


def open_study(name: str | None) -> tuple[Params, str, Table]:
    """The params, the name of that classifier or else of the leader, and the table.

    The table is prepared afresh, so that it is never staler than the params.
    """
    params = load_params()
    validate(params)
    source = _source(params)
    name = name or _leader()
    check_pins(stamp_of(f"train@{name}", params).versions)
    dataset = replace(params.data, external=None)
    return params, name, prepare(source, dataset, params.data_key, [params.task], other_columns=params.other_columns)[0]


def current_results() -> Revision:
    revision = load_revision(WORKSPACE)
    if revision.warning or not revision.trials:
        raise HeldoutError(revision.warning or "The study has no results. Run `dvc repro` first.")
    return revision


def _leader() -> str:
    with naming("name a classifier, since the leader is not known"):
        return str(current_results().leader)


def _source(params: Params) -> bytes:
    """A URL is not fetched again, since the file there may no longer be the one that was studied."""
    if is_url(params.data.source) and downloaded_from() == params.data.source:
        return paths.RAW.read_bytes()
    return fetch_input(params.data.source)
