"""How every figure looks, and how it becomes a file.

matplotlib takes its settings from the global `rcParams`. They are changed only inside `figure_style`, and pyplot is
never imported, so a caller's own plots are left as they were.
"""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import matplotlib.style
from matplotlib.figure import Figure

GREY = "#666666"
PRINT_DPI = 300  # what journals ask for

# This font comes with matplotlib, and has a placeholder for every script. Naming it stops the warnings about missing
# glyphs. An SVG file holds its text as text, so there the browser finds a real font.
_FALLBACK_FONT = "Last Resort High-Efficiency"
_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 11,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.wspace": 0.06,
    "grid.color": "#e6e6e6",
    "legend.fontsize": "small",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "heldout",  # or else the ids in an SVG file are random
    "text.parse_math": True,  # which `plain` counts on
    "text.usetex": False,
    "xtick.labelsize": "small",
    "ytick.labelsize": "small",
}
# Two threads that each saved and restored rcParams could leave them changed.
_RC_LOCK = threading.RLock()


@contextmanager
def figure_style(*, reproducible: bool = False) -> Iterator[None]:
    """Apply heldout's style. A `reproducible` figure also ignores the user's own settings, such as their fonts."""
    underneath: list[Any] = ["default", {"font.sans-serif": ["DejaVu Sans"]}] if reproducible else []
    with _RC_LOCK, matplotlib.style.context([*underneath, _STYLE]):
        matplotlib.rcParams["font.family"] = [*matplotlib.rcParams["font.family"], _FALLBACK_FONT]
        yield


class NotebookFigure(Figure):
    """A `Figure` that a notebook shows even where pyplot was never imported."""

    def _repr_svg_(self) -> str:
        return to_svg(self).decode()


def to_svg(figure: Figure) -> bytes:
    """The same figure always gives the same bytes."""
    return _saved(figure, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))


def to_png(figure: Figure) -> bytes:
    """At a resolution fit for print."""
    return _saved(figure, format="png", dpi=PRINT_DPI, metadata={"Software": None})


def _saved(figure: Figure, **options: Any) -> bytes:
    file = io.BytesIO()
    with figure_style(reproducible=True):
        figure.savefig(file, **options)
    return file.getvalue()


def plain(text: str, most: int = 60) -> str:
    """A user's text as a label of at most `most` characters, in which `$` starts no formula."""
    text = "".join(character if character.isprintable() else " " for character in text)
    if len(text) > most:
        # Names often differ only at their ends, so the cut is in the middle.
        text = f"{text[: most // 2]}\u2026{text[1 - most // 2 :]}"
    return text.replace("$", r"\$")
