"""What users keep from one release to the next: the format's version, and the names of an export's classes."""

from collections.abc import Callable
from typing import TypeVar

from heldout import __version__
from heldout.core.errors import HeldoutError

T = TypeVar("T", bound=type)

FORMAT = 3  # of exported models, and of results in git

# An export names heldout's classes by these keys and not by their modules, so that modules can move.
STORED_CLASSES: dict[str, type] = {}


def check_format(version: object, name: str) -> int:
    """Refuse what a later release wrote, rather than misread it."""
    if not isinstance(version, int) or not 1 <= version <= FORMAT:
        raise HeldoutError(
            f"{name} is in format {version}, and heldout {__version__} reads formats 1 to {FORMAT}. "
            "Install the heldout that wrote it, or a later one."
        )
    return version


def stored_as(name: str) -> Callable[[T], T]:
    """Let a class be part of an export. Its attributes are then a stored format: give a new one a default."""

    def register(kind: T) -> T:
        STORED_CLASSES[name] = kind
        return kind

    return register
