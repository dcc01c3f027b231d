"""Tell which classifier is really better on a table.

>>> study = heldout.compare(frame, label="outcome")
>>> print(study.verdict)
"""

from typing import TYPE_CHECKING, Any

from heldout.core.errors import HeldoutError

if TYPE_CHECKING:
    from heldout.comparing import compare
    from heldout.study import Study

__version__ = "0.3.0"
__all__ = ["HeldoutError", "Study", "__version__", "compare"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, because every DVC stage imports this package and needs only a part of it.
    if name in ("compare", "Study"):
        from heldout import comparing

        return getattr(comparing, name)
    raise AttributeError(f"module 'heldout' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
