"""Lasting names for the classes that an exported model is made of, so that modules can move and exports still open."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T", bound=type)

STORED_CLASSES: dict[str, type] = {}


def stored_as(name: str) -> Callable[[T], T]:
    """Let a class be part of an export. Its attributes are then a stored format: give a new one a default."""

    def register(kind: T) -> T:
        STORED_CLASSES[name] = kind
        return kind

    return register
