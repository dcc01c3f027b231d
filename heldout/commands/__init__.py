"""The `heldout` command, and the code that runs around each DVC stage.

`cli` parses the command line and calls init/, run, upgrade, diff/, predictions or predict (which also exports).
`workspace` and `revisions` load a study's results for them. Every stage starts in `stage`; `configure` is the work
of the first stage, and `old_splits` adds advice when an upgraded study stops with a question.

This file is imported before numpy, so it also holds the two settings that must come first.
"""

import os
import sys
from typing import Any


def _print_uncaught(kind: type[BaseException], error: BaseException, *details: Any) -> None:
    """Spare the user a traceback for two failures that come in the middle of imports, where nothing can catch them."""
    if issubclass(kind, KeyboardInterrupt):
        print("interrupted", file=sys.stderr)
    elif isinstance(error, ImportError) and str(error.name).startswith("heldout."):
        print(
            f"error: this study's stages were written for another version of heldout, whose {error.name} differs. "
            "Run `heldout upgrade` to move the study to the installed one, or `pip install -r requirements.txt`.",
            file=sys.stderr,
        )
    else:
        sys.__excepthook__(kind, error, *details)


sys.excepthook = _print_uncaught
# With one thread, sums run in the same order on any number of cores. numpy reads this when it is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
