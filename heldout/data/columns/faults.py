"""Report all of a table's faults at once, with one fix that can be pasted."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Self

from heldout.core.errors import HeldoutError, listing

_MOST_SHOWN = 4
_MOST_MARKERS = 6


class NotNumbers(HeldoutError):
    """Some cells of a column of numbers hold `words`."""

    def __init__(self, message: str, column: str = "", words: Sequence[str] = ()):
        super().__init__(message)
        self.column, self.words = column, words


class Faults:
    """Collects the errors of independent steps, and raises them as one at the end of its `with` block."""

    def __init__(self, missing_markers: Sequence[str] = (), *, can_drop: bool = True):
        self._errors: list[HeldoutError] = []
        self._markers, self._can_drop = missing_markers, can_drop

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        lines = list(dict.fromkeys(map(str, self._errors)))
        if error_type is not None or not lines:
            return
        if len(lines) > _MOST_SHOWN:
            lines[_MOST_SHOWN:] = [f"There are {len(lines) - _MOST_SHOWN:,} more faults."]
        raise HeldoutError("\n".join([*lines, *self._fix()]))

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Note an error of the block, and go on after it."""
        try:
            yield
        except HeldoutError as error:
            self._errors.append(error)

    def _fix(self) -> list[str]:
        faults = [error for error in self._errors if isinstance(error, NotNumbers)]
        if not faults:
            return []
        markers = list(dict.fromkeys([*self._markers, *(word for fault in faults for word in fault.words)]))
        fix = "Correct such cells"
        if len(markers) <= _MOST_MARKERS + len(self._markers) and max(map(len, markers)) <= 20:
            pasted = json.dumps(markers, ensure_ascii=False)
            fix += f", or if they mean a missing value, set `missing_markers: {pasted}`"
            fix += f" (with init: --set 'missing_markers={pasted}')" if self._can_drop and "'" not in pasted else ""
        else:
            fix += ", or list those that mean a missing value under `missing_markers`"
        columns = listing((fault.column[:30] for fault in faults), 10)
        return [fix + (f". Or list {columns} under `categorical` or `drop`." if self._can_drop else ".")]
