"""The version of what users keep: results in git, and exported models."""

from heldout import __version__
from heldout.core.errors import HeldoutError

FORMAT = 2


def check_format(version: object, name: str) -> int:
    """Refuse what a later release wrote, rather than misread it."""
    if not isinstance(version, int) or not 1 <= version <= FORMAT:
        raise HeldoutError(
            f"{name} is in format {version}, and heldout {__version__} reads formats 1 to {FORMAT}. "
            "Install the heldout that wrote it, or a later one."
        )
    return version
