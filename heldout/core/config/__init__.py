"""The params of a study: their keys, and how they are parsed."""

from heldout.core.config.keys import (
    COLUMN_KEYS,
    ENTRY_KEYS,
    ColumnName,
    Costs,
    Dataset,
    ModelEntry,
    OtherColumns,
    Params,
    Score,
    Split,
    baseline_name,
)
from heldout.core.config.parsing import (
    parse_dataset,
    parse_entries,
    parse_entry,
    parse_params,
    parse_score,
    parse_split,
    possible_tasks,
)
from heldout.core.config.values import convert, hide_login

__all__ = [
    "COLUMN_KEYS",
    "ENTRY_KEYS",
    "ColumnName",
    "Costs",
    "Dataset",
    "ModelEntry",
    "OtherColumns",
    "Params",
    "Score",
    "Split",
    "baseline_name",
    "convert",
    "hide_login",
    "parse_dataset",
    "parse_entries",
    "parse_entry",
    "parse_params",
    "parse_score",
    "parse_split",
    "possible_tasks",
]
