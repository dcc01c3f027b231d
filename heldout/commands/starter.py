"""What `heldout init` makes of a user's names, and says of their table."""

import re
import unicodedata
from pathlib import Path

import numpy as np

from heldout.core.errors import listing
from heldout.core.table import Table
from heldout.core.terminal import aligned
from heldout.data.card import Card
from heldout.data.leaks.giveaways import gap_code, zeros_look_like_gaps

_MOST_LISTED = 60


def safe_name(text: str, fallback: str) -> str:
    """A name that needs no quoting in a shell, in YAML or in DVC's keys."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    name = re.sub(r"[^A-Za-z0-9]+", "_", plain).strip("_").lower()[:30]
    return (
        name if re.match("[a-z]", name) and name not in ("true", "false", "null") else f"{fallback}_{name}".strip("_")
    )


def safe_file_name(file: Path) -> str:
    """The file's own name if it needs no quoting, with the endings that tell its format."""
    endings = "".join(ending for ending in file.suffixes[-2:] if re.fullmatch(r"\.(?!dvc|md|partial)\w+", ending, re.A))
    is_safe = re.fullmatch(r"\w[\w-]*" + re.escape(endings), file.name, re.A)
    return file.name if is_safe else safe_name(file.name.partition(".")[0], "table") + endings


def describe(table: Table, card: Card) -> str:
    """What was understood of the table, for the user to check."""
    features = list(zip(table.schema.features, table.values.T, strict=True))
    rows = [
        [
            feature.name,
            f"{len(feature.levels)} categories" if feature.levels else "number",
            f"{np.isnan(values).sum():,}",
        ]
        for feature, values in features[:_MOST_LISTED]
    ]
    if len(features) > _MOST_LISTED:
        rows.append([f"({len(features) - _MOST_LISTED:,} more)", "", ""])
    parts = [aligned([["feature", "type", "missing"], *rows]), "\n".join(card.describe())]
    numbers = [(feature, values) for feature, values in features if not feature.levels and not np.isnan(values).all()]
    gappy = [
        f"{feature.name} ({np.count_nonzero(values == 0):,})"
        for feature, values in numbers
        if zeros_look_like_gaps(values)
    ]
    if gappy:
        parts.append(
            f"Zeros look like gaps in {listing(gappy)}. "
            "Where 0 means not measured, list the column under zero_is_missing in params.yaml."
        )
    if codes := [f"{code} in {feature.name}" for feature, values in numbers if (code := gap_code(values))]:
        parts.append(
            f"Values that look like codes for a gap: {listing(codes)}. If so, list them under missing_markers."
        )
    return "\n\n".join(parts)
