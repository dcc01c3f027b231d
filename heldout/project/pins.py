"""Moved to heldout.project.environment.pins."""

from heldout.project.environment.pins import installed_versions  # noqa: F401
