"""Read YAML as DVC does."""

import itertools
from typing import Any

import yaml
import yamlcore

from heldout.core.errors import HeldoutError

_MOST_VALUES = 200_000


def parse_yaml(text: bytes | str, name: str = "params.yaml") -> Any:
    """Read YAML 1.2, in which 1e-07 is a number and `yes` is text, with aliases and `<<` written out."""
    try:
        return _written_out(yaml.load(text, getattr(yamlcore, "CCoreLoader", yamlcore.CoreLoader)), name)
    except RecursionError:
        raise HeldoutError(f"{name} nests without end. Remove the alias (*name) that refers to itself.") from None
    except HeldoutError:
        raise
    except (yaml.YAMLError, ValueError) as error:
        # The library's own message quotes the line, which may hold a secret.
        mark = getattr(error, "problem_mark", None)
        raise HeldoutError(
            f"{name} is not valid YAML{f' at line {mark.line + 1}' if mark else ''}. "
            "Save it as UTF-8, indent with spaces, give each key once, and quote text that holds ': ' or '#'."
        ) from None


def _written_out(document: Any, name: str) -> Any:
    # Aliases of aliases multiply, so a few lines can stand for billions of values.
    counter = itertools.count()

    def copy(value: Any) -> Any:
        if next(counter) > _MOST_VALUES:
            raise HeldoutError(f"{name} stands for over {_MOST_VALUES:,} values. Use fewer aliases (*name).")
        if isinstance(value, list):
            return [copy(item) for item in value]
        if not isinstance(value, dict):
            return value
        merged = {key: copy(item) for key, item in value.items()}
        bases = merged.pop("<<", [])
        for base in bases if isinstance(bases, list) else [bases]:
            if not isinstance(base, dict):
                raise HeldoutError(f"{name} has a `<<` that is not followed by an alias of `key: value` lines.")
            merged = base | merged
        return merged

    return copy(document)
