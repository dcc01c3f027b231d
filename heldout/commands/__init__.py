"""The command line, and how a DVC stage runs. Both import this file before anything slow."""

import os
import sys
from typing import Any


def _report(kind: type[BaseException], *details: Any) -> None:
    """Answer Ctrl-C with one word, even in the middle of an import."""
    if issubclass(kind, KeyboardInterrupt):
        print("interrupted", file=sys.stderr)
    else:
        sys.__excepthook__(kind, *details)


sys.excepthook = _report
# With one thread, sums run in the same order on any number of cores. numpy reads this when it is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
