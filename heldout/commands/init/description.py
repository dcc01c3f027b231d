"""What `heldout init` understood of a table, for the user to check."""

import numpy as np

from heldout.core.schema import Feature
from heldout.core.table import Table
from heldout.core.terminal import aligned
from heldout.data.card import Card

_MOST_LISTED = 60  # about one screen


def describe(table: Table, card: Card) -> str:
    """Each feature's type and missing cells, and then the card's notes, such as what was left out and why."""
    features = list(zip(table.schema.features, table.values.T, strict=True))
    rows = [[feature.name, _type(feature), f"{np.isnan(values).sum():,}"] for feature, values in features]
    if len(rows) > _MOST_LISTED:
        rows[_MOST_LISTED:] = [[f"({len(rows) - _MOST_LISTED:,} more)", "", ""]]
    return "\n".join([aligned([["feature", "type", "missing"], *rows]), "", *card.describe(private=True)])


def _type(feature: Feature) -> str:
    if feature.levels:
        return f"{len(feature.levels)} categories"
    return "text" if feature.is_text else "date" if feature.date_order else "number"
