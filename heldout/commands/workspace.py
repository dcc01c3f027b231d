"""The study in the current folder, as `predict` and `export` need it."""

from heldout.config import Params
from heldout.store.inputs import fetch_input
from heldout.store.params import load_params
from heldout.table.prepare import prepare
from heldout.table.typed import Table
from heldout.validation import validate


def open_study(name: str | None) -> tuple[Params, str, Table]:
    """The params, the classifier's name, and the table, prepared afresh so that it is never staler than they are."""
    params = load_params()
    validate(params)
    name = name or next(iter(params.classifiers))
    params.classifier(name)
    return params, name, prepare(fetch_input(params.data.source), params.data, params.data_key)[0]
