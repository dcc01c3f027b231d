"""Show how long work is going: a bar on a terminal or in a notebook, plain lines elsewhere, nothing for quick work."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_LINES = 5.0


@contextmanager
def progress(label: str, total: int | None, unit: str) -> Iterator[Callable[[int], object]]:
    """Yield a function to call with each amount of work done. Given a total, the time left is shown too."""
    if sys.stderr.isatty() or "ipykernel" in sys.modules:
        from tqdm import tqdm

        scaled = unit == "bytes"
        with tqdm(
            desc=label, total=total, unit=f" {unit}", unit_scale=scaled, delay=_QUIET_SECONDS, leave=False, smoothing=0
        ) as bar:
            yield bar.update
        return

    done = 0
    start = shown = time.monotonic()

    def advance(amount: int) -> None:
        nonlocal done, shown
        done += amount
        if time.monotonic() - shown >= _SECONDS_BETWEEN_LINES:
            shown = time.monotonic()
            print(f"{label}: {status(done, total, unit, shown - start)}", file=sys.stderr)

    yield advance


def status(done: int, total: int | None, unit: str, seconds: float) -> str:
    """Such as `30 of 200 fits, about 2 min left`, at the pace so far."""
    if not (total and done):
        return f"{done:,} {unit}"
    left = seconds * max(total - done, 0) / done
    time_left = f"{left:.0f} s" if left < 90 else f"{left / 60:.0f} min" if left < 5400 else f"{left / 3600:.1f} h"
    return f"{done:,} of {total:,} {unit}, about {time_left} left"
