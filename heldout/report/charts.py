"""The two kinds of chart that the report's figures are: a row per name, and curves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heldout.report.drawing import FAINT, GREY, Area, Dot, Drawing, Line, Point, Text

WIDTH = 440
_LEFT, _RIGHT = 6, WIDTH - 16
_TOP = 30
_ROW = 24
_LETTER = 7  # about the width of one, at the usual size
_GUIDE_DASHES = (3, 3)
# For curves that lie on earlier ones, whose colours then show through the gaps.
_DASHES = ((), (9, 9), (3, 9), (2, 16))
_COINCIDING = 0.015  # of the height, on average


@dataclass(frozen=True)
class Scale:
    """From values to places on the page."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = (min(max(value, self.low), self.high) - self.low) / (self.high - self.low)
        return self.start + share * (self.end - self.start)

    def ticks(self) -> list[tuple[float, str]]:
        """Up to six round values, each with its place."""
        power = 10 ** math.floor(math.log10((self.high - self.low) / 5))
        step = next(m * power for m in (1, 2, 5, 10, 20) if (self.high - self.low) / (m * power) < 5.5)
        counts = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
        decimals = max(0, -math.floor(math.log10(step)))
        return [(self(count * step), f"{count * step:,.{decimals}f}") for count in counts]


def span(values: Sequence[float]) -> tuple[float, float]:
    """A range with a little room around the values."""
    low, high = min(values, default=0), max(values, default=1)
    room = max((high - low) * 0.06, 0.002)
    return low - room, high + room


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since names often differ at their ends."""
    return text if len(text) <= most else f"{text[: most // 2 - 1]}...{text[2 - most // 2 :]}"


@dataclass(frozen=True)
class Row:
    name: str
    colour: str
    value: float | None = None
    interval: tuple[float, float] | None = None
    dots: Sequence[float] = ()


def row_chart(title: str, axis: str, rows: Sequence[Row], guide: tuple[str, float] | None = None) -> Drawing:
    """A value with its interval, or a cloud of dots, for each name. `guide` is a named vertical line."""
    names = [shortened(row.name, 24) for row in rows]
    bottom = _TOP + _ROW * len(rows)
    values = [v for row in rows for v in (row.value, *(row.interval or ()), *row.dots) if v is not None]
    # A guide far from all values would squeeze them into a corner.
    if guide and guide[0] and values and abs(guide[1] - float(np.mean(values))) > 3 * np.ptp(values) > 0:
        guide = None
    left = 14 + _LETTER * max(map(len, names))
    x = Scale(*span([*values, *([guide[1]] if guide else [])]), left, _RIGHT - 36)
    drawing = Drawing(title, WIDTH, bottom + (64 if guide and guide[0] else 44), [Text((_LEFT, 17), title, size=14)])
    _x_axis(drawing, x, _TOP, bottom, axis)
    if guide:
        drawing.shapes.append(Line([(x(guide[1]), _TOP), (x(guide[1]), bottom)], GREY, 1, _GUIDE_DASHES))
        if guide[0]:
            _legend_entry(drawing, (left, bottom + 56), guide[0], Line([], GREY, 1, _GUIDE_DASHES))
    for index, (row, name) in enumerate(zip(rows, names, strict=True)):
        y = _TOP + _ROW * (index + 0.5)
        drawing.shapes.append(Text((left - 6, y + 4), name, "end"))
        if row.interval:
            drawing.shapes.append(Line([(x(end), y) for end in row.interval], row.colour, 2.5))
        offsets = np.linspace(-8, 8, len(row.dots) + 2)[1:-1]
        drawing.shapes += [
            Dot((x(dot), y + offset), 2, row.colour) for dot, offset in zip(row.dots, offsets, strict=True)
        ]
        if row.value is not None:
            drawing.shapes.append(Text((WIDTH - _LEFT, y + 4), f"{row.value:.3f}", "end", 12, GREY))
            drawing.shapes += [] if len(row.dots) else [Dot((x(row.value), y), 4.5, row.colour)]
    return drawing


@dataclass(frozen=True)
class Curve:
    label: str
    colour: str
    points: Sequence[Point]
    band: Sequence[tuple[float, float, float]] = ()  # x, low and high
    is_guide: bool = False
    has_dots: bool = False


def curve_chart(
    title: str,
    axes: tuple[str, str],
    curves: Sequence[Curve],
    x_range: tuple[float, float] = (0, 1),
    y_range: tuple[float, float] = (0, 1),
    *,
    height: float = 260,
    x_names: Sequence[str] = (),
) -> Drawing:
    """Curves over a legend. With `x_names`, the values of x are positions among those."""
    top, bottom = _TOP + 20, _TOP + 20 + height
    x, y = Scale(*x_range, 44, _RIGHT), Scale(*y_range, bottom, top)
    columns = 2 if max((len(curve.label) for curve in curves), default=0) <= 27 else 1
    drawing = Drawing(title, WIDTH, bottom + 48 + 18 * math.ceil(len(curves) / columns))
    drawing.shapes += [Text((_LEFT, 17), title, size=14), Text((_LEFT, top - 11), axes[1], size=12, colour=GREY)]
    for place, text in y.ticks():
        drawing.shapes += [
            Line([(x.start, place), (x.end, place)], FAINT),
            Text((38, place + 4), text, "end", 12, GREY),
        ]
    _x_axis(drawing, x, top, bottom, axes[0], x_names)
    if all(curve.is_guide for curve in curves):
        drawing.shapes.append(Text((WIDTH / 2, (top + bottom) / 2), "Not defined for this study", "middle"))
        return drawing

    for curve in curves:
        edge = [(x(at), y(low)) for at, low, _ in curve.band] + [(x(at), y(high)) for at, _, high in curve.band][::-1]
        drawing.shapes += [Area(edge, curve.colour, 0.18)] if len(edge) > 2 else []
    for index, curve in enumerate(curves):
        beneath = sum(_coincide(curve, other, y_range) for other in curves[:index] if not other.is_guide)
        dashes = _GUIDE_DASHES if curve.is_guide else _DASHES[beneath and 1 + (beneath - 1) % (len(_DASHES) - 1)]
        line = Line(
            [(x(a), y(b)) for a, b in _within(curve.points, x_range, y_range)],
            curve.colour,
            1 if curve.is_guide else 2,
            dashes,
        )
        drawing.shapes += [line, *(Dot(point, 3, curve.colour) for point in line.points if curve.has_dots)]
        corner = (index % columns * WIDTH / 2 + _LEFT, bottom + 58 + 18 * (index // columns))
        _legend_entry(drawing, corner, shortened(curve.label, 62), line)
    return drawing


def _x_axis(drawing: Drawing, x: Scale, top: float, bottom: float, title: str, names: Sequence[str] = ()) -> None:
    every = math.ceil(len(names) * (max(map(len, names)) + 2) * _LETTER / (x.end - x.start)) if names else 1
    for place, text in [(x(index), name) for index, name in enumerate(names)][::every] or x.ticks():
        drawing.shapes += [
            Line([(place, top), (place, bottom)], FAINT),
            Text((place, bottom + 16), text, "middle", 12, GREY),
        ]
    drawing.shapes.append(Line([(x.start, bottom), (x.end, bottom)], GREY))
    drawing.shapes.append(Text(((x.start + x.end) / 2, bottom + 35), title, "middle", 12, GREY))


def _legend_entry(drawing: Drawing, at: Point, label: str, style: Line) -> None:
    left, baseline = at
    drawing.shapes.append(
        Line([(left, baseline - 4), (left + 27, baseline - 4)], style.colour, style.width, style.dashes)
    )
    drawing.shapes.append(Text((left + 33, baseline), label, size=12))


def _within(points: Sequence[Point], x_range: tuple[float, float], y_range: tuple[float, float]) -> list[Point]:
    """The points in the chart, and those just outside it, to which a line leaves."""
    shown = [point for point in points if x_range[0] <= point[0] <= x_range[1]]
    inside = [y_range[0] <= point[1] <= y_range[1] for point in shown]
    return [point for index, point in enumerate(shown) if any(inside[max(index - 1, 0) : index + 2])]


def _coincide(curve: Curve, other: Curve, y_range: tuple[float, float]) -> bool:
    (x, y), (other_x, other_y) = np.transpose(curve.points), np.transpose(other.points)
    gaps = np.abs(y - np.interp(x, other_x, other_y))
    return bool(gaps.mean() < _COINCIDING * (y_range[1] - y_range[0]))
