"""Failures that a user can act on, and how they reach the terminal."""

import difflib
import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class HeldoutError(ValueError):
    """A fault in the user's input or surroundings. The message gives the cause and the fix."""


def listing(names: Iterable[object], most: int = 12) -> str:
    """Join names as a sentence would, `a, b and c`, cutting a long list short."""
    words = [str(name) for name in names]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def suggest(wrong: object, known: Iterable[str]) -> str:
    """A closing sentence for an error: the nearest known name, or else all of them."""
    by_lower = {name.lower(): name for name in known}
    close = difflib.get_close_matches(str(wrong).lower(), by_lower, n=1)
    if close:
        return f"Did you mean {by_lower[close[0]]!r}?"
    return f"Choose from {listing(repr(name[:40]) for name in by_lower.values())}."


@contextmanager
def naming(key: str) -> Iterator[None]:
    """Start any error from the block with the key of params.yaml that it concerns."""
    try:
        yield
    except HeldoutError as error:
        raise HeldoutError(f"{key}: {error}") from None


@contextmanager
def exit_on_error() -> Iterator[None]:
    """End the process with one short message for any failure that is not a bug of ours."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show is no failure
    try:
        yield
    except HeldoutError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {place}{error.strerror or error}. Put that right and run the command again.")
    except MemoryError:
        sys.exit("error: out of memory. Use fewer rows or columns, or fewer cores (LOKY_MAX_CPU_COUNT=1).")
