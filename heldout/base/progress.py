"""Show how long work is going: a bar on a terminal, plain lines elsewhere, and nothing for quick work."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_LINES = 5.0


@contextmanager
def progress(label: str, total: int | None, unit: str) -> Iterator[Callable[[int], object]]:
    """Yield a function to call with each amount of work done."""
    if sys.stderr.isatty():
        from tqdm import tqdm

        scaled = unit == "bytes"
        with tqdm(
            desc=label, total=total, unit=f" {unit}", unit_scale=scaled, delay=_QUIET_SECONDS, leave=False
        ) as bar:
            yield bar.update
        return

    done, shown = 0, time.monotonic()

    def advance(amount: int) -> None:
        nonlocal done, shown
        done += amount
        if time.monotonic() - shown >= _SECONDS_BETWEEN_LINES:
            shown = time.monotonic()
            print(f"{label}: {done:,}{f' of {total:,}' if total else ''} {unit}", file=sys.stderr)

    yield advance
