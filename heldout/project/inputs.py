"""Moved to heldout.project.tracking.sources."""

from heldout.project.tracking.sources import fetch_input  # noqa: F401
