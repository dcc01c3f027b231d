"""Lines, areas, dots and text, written as SVG or painted as PNG.

The figures are simple, and a plotting library would take longer to load and lay them out than a small study takes.
"""

import functools
import html
import io
import itertools
import math
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

INK, GREY, FAINT = "#1c1c1c", "#6b6b6b", "#e6e6e6"
_DPI, _UNITS_PER_INCH = 300, 96
_ANCHORS = {"start": "ls", "middle": "ms", "end": "rs"}  # SVG's names, and Pillow's

Point = tuple[float, float]


@dataclass(frozen=True)
class Line:
    points: list[Point]
    colour: str = INK
    width: float = 1
    dashes: tuple[float, ...] = ()  # lengths drawn and skipped in turn

    def svg(self) -> str:
        dashes = f' stroke-dasharray="{" ".join(map(str, self.dashes))}"' if self.dashes else ""
        style = f'fill="none" stroke="{self.colour}" stroke-width="{self.width}"{dashes}'
        return f'<polyline points="{_coordinates(self.points)}" {style}/>'

    def paint(self, pen: Any, scale: float) -> None:
        for piece in self._pieces():
            pen.line(_scaled(piece, scale), self.colour, round(self.width * scale), "curve")

    def _pieces(self) -> Iterator[list[Point]]:
        lengths = itertools.cycle(self.dashes or [math.inf])
        left, is_drawn, piece = next(lengths), True, self.points[:1]
        for end in self.points[1:]:
            while (distance := math.dist(start := piece[-1], end)) > left:
                cut = (
                    start[0] + (end[0] - start[0]) * left / distance,
                    start[1] + (end[1] - start[1]) * left / distance,
                )
                if is_drawn:
                    yield [*piece, cut]
                left, is_drawn, piece = next(lengths), not is_drawn, [cut]
            left -= distance
            piece.append(end)
        if is_drawn and piece:
            yield piece


@dataclass(frozen=True)
class Area:
    points: list[Point]
    colour: str
    opacity: float = 1

    def svg(self) -> str:
        return f'<polygon points="{_coordinates(self.points)}" fill="{self.colour}" opacity="{self.opacity:.2f}"/>'

    def paint(self, pen: Any, scale: float) -> None:
        pen.polygon(_scaled(self.points, scale), f"{self.colour}{round(255 * self.opacity):02x}")


@dataclass(frozen=True)
class Dot:
    centre: Point
    radius: float
    colour: str

    def svg(self) -> str:
        return f'<circle cx="{self.centre[0]:.1f}" cy="{self.centre[1]:.1f}" r="{self.radius}" fill="{self.colour}"/>'

    def paint(self, pen: Any, scale: float) -> None:
        pen.circle(_scaled([self.centre], scale)[0], self.radius * scale, self.colour)


@dataclass(frozen=True)
class Text:
    at: Point  # on its baseline
    text: str
    anchor: str = "start"
    size: float = 13
    colour: str = INK

    def svg(self) -> str:
        style = f'text-anchor="{self.anchor}" font-size="{self.size}" fill="{self.colour}"'
        printable = "".join(filter(str.isprintable, self.text))
        return f'<text x="{self.at[0]:.1f}" y="{self.at[1]:.1f}" {style}>{html.escape(printable)}</text>'

    def paint(self, pen: Any, scale: float) -> None:
        font = _font(self.size * scale, threading.get_ident())
        pen.text(_scaled([self.at], scale)[0], self.text, self.colour, font, _ANCHORS[self.anchor])


@dataclass
class Drawing:
    """Units are CSS pixels, from the top left corner."""

    title: str
    width: float
    height: float
    shapes: list[Line | Area | Dot | Text] = field(default_factory=list)

    def svg(self) -> str:
        size = f'width="{self.width:.0f}" height="{self.height:.0f}" viewBox="0 0 {self.width:.0f} {self.height:.0f}"'
        style = 'font-family="Helvetica, Arial, sans-serif" stroke-linejoin="round"'
        label = f'role="img" aria-label="{html.escape(self.title)}"'
        return "\n".join([
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style} {label}>',
            '<rect width="100%" height="100%" fill="#fff"/>',
            *(shape.svg() for shape in self.shapes),
            "</svg>\n",
        ])  # fmt: skip

    def png(self) -> bytes:
        """At 300 dpi. Its font has only Latin letters, so a figure with text from the table is for SVG alone."""
        from PIL import Image, ImageDraw

        scale = _DPI / _UNITS_PER_INCH
        image = Image.new("RGB", (round(self.width * scale), round(self.height * scale)), "white")
        pen, out = ImageDraw.Draw(image, "RGBA"), io.BytesIO()
        for shape in self.shapes:
            shape.paint(pen, scale)
        image.save(out, "PNG", dpi=(_DPI, _DPI), compress_level=3)
        return out.getvalue()


def _coordinates(points: Iterable[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _scaled(points: Iterable[Point], scale: float) -> list[Point]:
    return [(x * scale, y * scale) for x, y in points]


@functools.cache
def _font(size: float, thread: int) -> Any:
    """One for each thread, since FreeType's fonts cannot be shared between them."""
    from PIL import ImageFont

    return ImageFont.load_default(size)  # Pillow's own, so the same on every machine
