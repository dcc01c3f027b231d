"""What `heldout init` understood of a table, for the user to check."""

import numpy as np

from heldout.core.errors import listing
from heldout.core.schema import Feature
from heldout.core.table import Table
from heldout.core.terminal import aligned
from heldout.data.card import Card
from heldout.data.columns.missing import gap_code, zeros_look_like_gaps

_MOST_LISTED = 60  # about one screen


def describe(table: Table, card: Card) -> str:
    """Each feature's type and missing cells, what was left out and why, and values that may stand for missing."""
    features = list(zip(table.schema.features, table.values.T, strict=True))
    rows = [[feature.name, _type(feature), f"{np.isnan(values).sum():,}"] for feature, values in features]
    if len(rows) > _MOST_LISTED:
        rows[_MOST_LISTED:] = [[f"({len(rows) - _MOST_LISTED:,} more)", "", ""]]
    parts = [aligned([["feature", "type", "missing"], *rows]), "\n".join(card.describe(private=True))]

    numbers = {feature.name: values for feature, values in features if feature.is_number and not np.isnan(values).all()}
    zeros = [f"{name} ({(values == 0).sum():,})" for name, values in numbers.items() if zeros_look_like_gaps(values)]
    if zeros:
        parts.append(
            f"Zeros look like gaps in {listing(zeros)}. "
            "Where 0 means not measured, list the column under zero_is_missing in params.yaml."
        )
    if codes := [f"{code} in {name}" for name, values in numbers.items() if (code := gap_code(values))]:
        parts.append(
            f"These look like codes for a missing value: {listing(codes)}. "
            "If they are, list them under missing_markers in params.yaml."
        )
    return "\n\n".join(parts)


def _type(feature: Feature) -> str:
    if feature.levels:
        return f"{len(feature.levels)} categories"
    return "text" if feature.is_text else "date" if feature.date_order else "number"
