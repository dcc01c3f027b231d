"""Change values in params.yaml and keep its comments."""

import io
from collections.abc import Mapping
from typing import Any


def with_values(content: bytes, values: Mapping[tuple[str, ...], Any]) -> bytes:
    """Set each value at its path of keys, such as ("split", "trials"). Without values, no byte changes."""
    if not values:
        return content
    from ruamel.yaml import YAML

    editor, out = YAML(), io.BytesIO()
    editor.preserve_quotes, editor.width = True, 1000
    document = editor.load(content)
    for (*sections, key), value in values.items():
        section = document
        for name in sections:
            section = section.setdefault(name, editor.map())
        # A new key goes first, since a comment that follows the section belongs to its last key.
        if key in section:
            section[key] = value
        else:
            section.insert(0, key, value)
    editor.dump(document, out)
    return out.getvalue()
