"""The command line, and how a DVC stage runs.

Those processes import this first, and spend much of their life on the imports that follow. So it is here that Ctrl-C
is made quiet, and that the garbage collector is told not to search through all that each import adds.
"""

import gc
import sys
from typing import Any


def _report(kind: type[BaseException], *details: Any) -> None:
    if issubclass(kind, KeyboardInterrupt):
        print("interrupted", file=sys.stderr)
    else:
        sys.__excepthook__(kind, *details)


sys.excepthook = _report
gc.set_threshold(500_000)
