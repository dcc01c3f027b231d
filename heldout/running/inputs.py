"""What one model's trials depend on: the table as that model sees it, and a few of the params."""

from dataclasses import replace
from typing import Any

from heldout.core.config import Params
from heldout.core.errors import HeldoutError
from heldout.core.table import Table
from heldout.data.columns.missing import mark_missing
from heldout.data.readers.names import find_column, title
from heldout.models.catalog import stack_members


def table_for(name: str, table: Table, params: Params) -> Table:
    """With zeros marked as missing if the entry's `input` says so, and with the columns that it may see."""
    entry = params.entry(name)
    external = table.external and table_for(name, table.external, params)
    if entry.input == "marked" and params.data.zero_is_missing:
        table = mark_missing(table, params.data, params.data_key)
    return replace(table.without(_hidden_columns(name, table, params)), external=external)


def _hidden_columns(name: str, table: Table, params: Params) -> set[int]:
    entry, key, columns = params.entry(name), params.entry_key(name), table.schema.columns
    features = {feature.column for feature in table.schema.features}
    hidden = {find_column(columns, column, f"{key}.without", params.data.source) for column in entry.without}
    if entry.only:
        shown = {find_column(columns, column, f"{key}.only", params.data.source) for column in entry.only}
        if strays := shown - features:
            raise HeldoutError(
                f"{key}.only names {title(columns, min(strays))!r}, which is not a feature of this study. "
                f"Take it out of the list or, if heldout left it out, name it in {params.data_key}.keep."
            )
        hidden |= features - shown
    if not features:
        raise HeldoutError(f"{key} has no feature to learn from. Give the table one, or remove the entry.")
    if features <= hidden:
        raise HeldoutError(f"{key}.without lists every feature. Leave at least one out.")
    return hidden


def job_params(name: str, params: Params) -> dict[str, Any]:
    """The params that the trials of the entry `name` read, besides the table and the splits."""
    entry, split, score = params.entry(name), params.split, params.score
    read: dict[str, Any] = {"entry": entry, "seed": split.seed, "learning_curve": split.learning_curve}
    read |= {"importance": score.importance, "costs": score.costs}
    if (
        entry.column is not None
        or score.costs
        or split.learning_curve
        or entry.tune
        or stack_members(entry, params.task)
    ):
        read |= {"threshold": score.threshold}
    if split.learning_curve or stack_members(entry, params.task):
        read |= {"metric": score.metric}
    return read
