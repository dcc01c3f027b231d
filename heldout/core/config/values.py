"""Check a value from params.yaml against its annotation, and describe a wrong one without giving a secret away."""

import dataclasses
import re
import reprlib
from collections.abc import Collection
from typing import Any, TypeVar, get_args, get_type_hints

import msgspec

from heldout.core.config.keys import Columns, Value, Values
from heldout.core.errors import HeldoutError, listing, suggest

T = TypeVar("T")

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,39}")
_LOGIN_IN_URL = re.compile(
    r"://[^/?#]*@|://[^/:@]*:(?!\d*([/?#]|$))[^@]*@"
    r"|://.*[?&;][\w.-]*(token|sig|signature|secret|password|passwd|pwd|credential|auth|key|key-?id|jwt)=",
    re.IGNORECASE,
)


def parse_section(kind: type[T], raw: Any, where: str) -> T:
    """One of the dataclasses in `keys`. `where` is the section's place in params.yaml, for errors."""
    raw = as_mapping(raw, where)
    _check_keys(kind, raw, f"{where}.")
    types = get_type_hints(kind, include_extras=True)
    return kind(**{key: convert(value, types[key], f"{where}.{key}") for key, value in raw.items()})


def _check_keys(kind: Any, raw: dict[Any, Any], prefix: str) -> None:
    fields = {entry.name: entry for entry in dataclasses.fields(kind)}
    refuse_unknown_keys(raw, fields, prefix)
    for key, entry in fields.items():
        is_required = entry.default is dataclasses.MISSING and entry.default_factory is dataclasses.MISSING
        if is_required and key not in raw:
            annotation = get_type_hints(kind, include_extras=True)[key]
            described = f", as {_description(annotation)}" if hasattr(annotation, "__metadata__") else ""
            raise HeldoutError(f"{prefix}{key} is missing. Add it{described}.")


def refuse_unknown_keys(raw: dict[Any, Any], known: Collection[str], prefix: str) -> None:
    for key in raw:
        if key not in known:
            raise HeldoutError(f"{prefix}{key} is not a key that heldout knows. {suggest(key, known)}")


def convert(value: Any, annotation: Any, where: str) -> Any:
    """`value` as the annotated type, or an error in the words of the annotation's description."""
    if annotation in (Columns, Values) and isinstance(value, Value):
        value = [value]
    try:
        return msgspec.convert(value, annotation)
    except msgspec.ValidationError:
        raise HeldoutError(f"{where} is {shown(value)}, but must be {_description(annotation)}.") from None


def _description(annotation: Any) -> str:
    return get_args(annotation)[-1].description


def as_mapping(raw: Any, where: str) -> dict[Any, Any]:
    if not isinstance(raw, dict):
        raise HeldoutError(f"{where} is {shown(raw)}, but must hold `key: value` lines.")
    return raw


def named_entries(raw: Any, key: str) -> dict[str, Any]:
    """A section's entries, whose names end up in stage names, commands and file names."""
    entries = as_mapping(raw, key)
    if not entries:
        raise HeldoutError(f"{key} is empty. Add at least one entry.")
    for name in entries:
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise HeldoutError(
                f"{key} has an entry named {shown(name)}. Rename it: a name starts with a letter, "
                "and holds up to 40 letters, digits, _ and -."
            )
        same_but_for_case = [other for other in entries if str(other).lower() == name.lower()]
        if len(same_but_for_case) > 1:
            raise HeldoutError(f"{key} has {listing(same_but_for_case)}, which differ only in case. Rename one.")
    return entries


def shown(value: Any) -> str:
    """A value as an error may quote it: cut short, and never with a login."""
    if value is None:
        return "empty"
    return hide_login(str(value)) if holds_login(str(value)) else reprlib.repr(value)


def holds_login(text: str) -> bool:
    """Whether `text` is a URL with a login, token or signature."""
    return bool(_LOGIN_IN_URL.search(text))


def hide_login(text: str) -> str:
    """`text`, unless it is a URL with a login."""
    return "a URL with a login" if holds_login(text) else text
