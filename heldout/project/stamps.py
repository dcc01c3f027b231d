"""Moved to heldout.project.tracking.stamps."""

from heldout.project.tracking.stamps import NUMERICAL, stamp_of  # noqa: F401
