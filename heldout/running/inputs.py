"""The table as one classifier sees it."""

from dataclasses import replace

from heldout.core.config import Params
from heldout.core.errors import HeldoutError
from heldout.core.table import Table
from heldout.data.columns.missing import mark_missing
from heldout.data.readers.names import find_column


def table_for(name: str, table: Table, params: Params) -> Table:
    """With zeros marked if the classifier's `input` says so, and without the columns in its `without`."""
    classifier, key = params.entry(name), f"classifiers.{name}.without"
    external = table.external and table_for(name, table.external, params)
    if classifier.input == "marked" and params.data.zero_is_missing:
        table = mark_missing(table, params.data, params.data_key)
    if classifier.without:
        schema = table.schema
        hidden = {find_column(schema.columns, column, key, params.data.source) for column in classifier.without}
        if all(feature.column in hidden for feature in schema.features):
            raise HeldoutError(f"{key} lists every feature. Leave at least one out.")
        table = table.without(hidden)
    return replace(table, external=external)
