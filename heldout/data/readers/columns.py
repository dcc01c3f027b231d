"""Moved to `typed`."""

from heldout.data.readers.typed import matching, to_floats

__all__ = ["matching", "to_floats"]
