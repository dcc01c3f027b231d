"""The pieces that the page is made of. They hold plain text, which html/blocks.html escapes and lays out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Text:
    text: str
    style: Literal["paragraph", "note", "heading", "code"] = "paragraph"


@dataclass(frozen=True)
class Picture:
    """One of the figures. Where the study has nothing to draw in it, it is left out."""

    kind: str
    caption: str = ""
    name: str | None = None  # of the model, for a figure that shows only one


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # in small print, such as a confidence interval
    swatch: str = ""  # the colour of a model
    verdict: str = ""  # a standing, or the verdict on a pair, which colours the cell
    shade: float = 0  # from 0 to 1, in a heat map


@dataclass(frozen=True)
class TextTable:
    """A table without rows is left out."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]  # each starts with its name
    caption: str = ""
    # On a phone, each row of "scores" becomes a card of its own. The others scroll sideways.
    layout: Literal["scores", "plain", "matrix"] = "plain"


@dataclass(frozen=True)
class SideBySide:
    """Panels that share a line where the page is wide enough."""

    panels: Sequence[Sequence["Block | None"]]


Block = Text | Picture | TextTable | SideBySide


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block | None]
    folded: bool = False  # on screen; it is open in print


def note(text: str) -> Text:
    """Small print on how to read a table or figure."""
    return Text(text, "note")


def heading(text: str) -> Text:
    return Text(text, "heading")


def side_by_side(*blocks: Block | None) -> SideBySide:
    """A panel for each block."""
    return SideBySide([[block] for block in blocks])
