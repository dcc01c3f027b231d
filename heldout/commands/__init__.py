"""The command line, and how a DVC stage runs. Both import this file before anything slow."""

import os
import sys
from typing import Any


def _report(kind: type[BaseException], error: BaseException, *details: Any) -> None:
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


sys.excepthook = _report
# With one thread, sums run in the same order on any number of cores. numpy reads this when it is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
