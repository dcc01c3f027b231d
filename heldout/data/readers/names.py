"""Find the column that a user means by a name or a position."""

import re
import unicodedata
from collections.abc import Sequence

from heldout.core.errors import HeldoutError, listing, suggest


def tidy(text: str) -> str:
    """Text without the differences that nobody can see: Unicode's forms, invisible characters and extra spaces."""
    return " ".join(unicodedata.normalize("NFC", re.sub("[\0\u200b\ufeff]", "", text)).split())


def fold(name: str) -> str:
    """A name without the differences that people do not mean: case, spaces, underscores, hyphens and a first #."""
    return re.sub(r"[ _-]|^#(?=.)", "", unicodedata.normalize("NFKC", tidy(name)).casefold())


def title(names: Sequence[str], column: int) -> str:
    """A column's name, or its position where it has none."""
    return names[column] or f"column {column + 1}"


def matches(names: Sequence[str], wanted: str) -> list[int]:
    """The columns with that very name or, failing that, with the same folded name."""
    wanted = tidy(wanted)
    if exact := [j for j, name in enumerate(names) if name == wanted]:
        return exact
    wanted = fold(wanted)
    return [j for j in range(len(names)) if fold(title(names, j)) == wanted]


def find_column(names: Sequence[str], wanted: int | str, key: str, source: str) -> int:
    """The index of the one column that `key` of params.yaml refers to. A position counts from 1."""
    found = matches(names, wanted) if isinstance(wanted, str) else []
    if len(found) > 1:
        raise HeldoutError(
            f"{key} is {wanted!r}, but {source} has that name in columns {listing(j + 1 for j in found)}. "
            "Give the position instead."
        )
    if found:
        return found[0]
    if str(wanted).isdecimal() and len(str(wanted)) < 9:
        if 1 <= int(wanted) <= len(names):
            return int(wanted) - 1
        if isinstance(wanted, int) and str(wanted) in names:
            return find_column(names, str(wanted), key, source)
        raise HeldoutError(f"{key} is {wanted}, but {source} has columns 1 to {len(names)}. Choose one of them.")
    if not any(names):
        raise HeldoutError(
            f"{key} is {wanted!r}, but {source} has no header. Give a position from 1 to {len(names)}, "
            "or set `header: true` if its first row holds names."
        )
    raise HeldoutError(f"{key} is {wanted!r}, but {source} has no such column. {suggest(wanted, filter(None, names))}")
