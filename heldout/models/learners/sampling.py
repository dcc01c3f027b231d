"""The key `rows`, of the models that a very large table forces to learn from a sample."""

from typing import Annotated, Any, Literal

from msgspec import Meta

ROWS = Annotated[
    Literal["auto", "all"] | Annotated[int, Meta(ge=10)], Meta(description="auto, all, or a whole number from 10")
]


def sample_size(setting: Any, default: int, rows: int) -> int:
    """How many of the `rows` to learn from."""
    return rows if setting == "all" else min(rows, default if setting == "auto" else setting)
