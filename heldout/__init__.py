"""Tell which model is really better on a table.

>>> study = heldout.compare(frame, label="outcome")
>>> print(study.verdict)
"""

import importlib
from typing import TYPE_CHECKING, Any

from heldout.core.errors import HeldoutError

if TYPE_CHECKING:
    from heldout.comparing import compare
    from heldout.study import Study, load

__version__ = "0.3.0"
__all__ = ["HeldoutError", "Study", "__version__", "compare", "load"]

# These are imported on first use, because every DVC stage imports this package and needs only a part of it.
_MODULE_OF = {"compare": "comparing", "Study": "study", "load": "study"}


def __getattr__(name: str) -> Any:
    if name in _MODULE_OF:
        return getattr(importlib.import_module(f"heldout.{_MODULE_OF[name]}"), name)
    raise AttributeError(f"module 'heldout' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
