"""Read JSON: a list of records, one record a line, or columns by name."""

import json
from typing import Any

from heldout.core import limits
from heldout.core.errors import HeldoutError
from heldout.data.readers.cells import Cells, Hints, check_size
from heldout.data.readers.typed import column_of, typed_cells


def read_json(text: str, hints: Hints) -> Cells:
    """A key that a record lacks is a missing value."""
    # Python's objects are far larger than their text, so the limits are checked on the text.
    limits.ROWS.check(max(text.count("{"), text.count("[")) - 1, hints.source)
    limits.CELLS.check(text.count(","), hints.source)
    first, end = json.JSONDecoder().raw_decode(text := text.strip())
    content = first if end == len(text) else [json.loads(line) for line in text.split("\n") if line.strip()]
    records = _records(content) if isinstance(content, dict) else content
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise HeldoutError(f'{hints.source} is JSON, but no table. Save it as records: [{{"age": 50, ...}}, ...].')
    names = list(dict.fromkeys(name for record in records for name in record))
    check_size(len(records), len(names), hints.source)
    return typed_cells(hints.source, names, (column_of([record.get(name) for record in records]) for name in names))


def _records(content: dict[str, Any]) -> list[Any]:
    """The records of the shapes that pandas and web services write."""
    parts = list(content.values())
    lists = [part for part in parts if isinstance(part, list)]
    if isinstance(content.get("columns"), list) and isinstance(content.get("data"), list):  # orient="split"
        return [dict(zip(content["columns"], row, strict=True)) for row in content["data"]]
    if len(lists) == 1 and all(isinstance(item, dict) for item in lists[0]):  # {"results": [records]}
        return lists[0]
    if len(lists) == len(parts):  # a list for each column
        return [dict(zip(content, row, strict=True)) for row in zip(*parts, strict=True)]
    if all(isinstance(part, dict) for part in parts):
        if all(key.isdecimal() for key in content):  # orient="index"
            return parts
        # orient="columns". A column may leave out its gaps, so the fullest one gives the order of the rows.
        rows = dict.fromkeys(row for part in sorted(parts, key=len, reverse=True) for row in part)
        return [{name: part.get(row) for name, part in content.items()} for row in rows]
    return [content]
