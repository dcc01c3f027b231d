"""Each numeric feature's histogram by class, with no bar that rests on fewer than ten rows."""

import math
from dataclasses import dataclass

import numpy as np

from heldout.core.privacy import FEWEST_ROWS
from heldout.core.table import Table
from heldout.report.charts import Scale
from heldout.report.drawing import GREY, Area, Drawing, Line, Text

MOST_FEATURES = 60
MOST_CLASSES = 8
_BINS = 24
_WIDTH, _STRIP, _BAR = 300, 56, 36


@dataclass(frozen=True)
class Distribution:
    feature: str
    drawing: Drawing


def distributions(table: Table) -> list[Distribution]:
    """Of the first features whose values vary enough to draw."""
    largest = np.sort(np.argsort(-np.bincount(table.target), kind="stable")[:MOST_CLASSES])
    classes = {table.schema.classes[label]: (table.target == label).nonzero()[0] for label in largest}
    numeric = [(j, f.name) for j, f in enumerate(table.schema.features) if not (f.levels or f.date_order)]
    shown = []
    for j, name in numeric[:MOST_FEATURES]:
        column = table.values[:, j]
        if (edges := _edges(column[~np.isnan(column)])) is not None:
            by_class = {label: column[rows] for label, rows in classes.items()}
            shown.append(Distribution(name, _strips(f"Distribution of {name}", by_class, edges)))
    return shown


def _edges(values: np.ndarray) -> np.ndarray | None:
    """Round, even bin edges that leave the ten lowest and highest values, or half a percent, to the outer bins."""
    outer = max(FEWEST_ROWS - 1, len(values) // 200)
    if len(values) <= 2 * outer:
        return None
    low, high = np.partition(values, [outer, -1 - outer])[[outer, -1 - outer]]
    if not high - low > 1e-9 * max(abs(low), abs(high), 1e-100):
        return None
    power = 10.0 ** math.floor(math.log10((high - low) / _BINS))
    step = next(multiple * power for multiple in (1, 2, 5, 10, 20) if (high - low) / (multiple * power) <= _BINS)
    if step <= 1 and np.array_equal(values, values.round()):
        # A yes or no has no shape to show, and the table of participants counts it.
        return np.arange(low - 0.5, high + 1) if high - low > 1 else None
    return step * np.arange(math.floor(low / step), math.floor(high / step) + 2)


def pooled_bars(values: np.ndarray, edges: np.ndarray) -> list[tuple[float, float, int]]:
    """Each bar's left edge, right edge and rows. Bins join their neighbours until they hold enough rows."""
    counts = np.histogram(values.clip(edges[0], edges[-1]), edges)[0]
    bars, start, rows = [], 0, 0
    for index, count in enumerate(counts.tolist(), start=1):
        rows += count
        rest = int(counts[index:].sum())
        if rows >= FEWEST_ROWS and (rest >= FEWEST_ROWS or index == len(counts)):
            bars.append((float(edges[start]), float(edges[index]), rows))
            start, rows = index, 0
    return bars


def _strips(title: str, by_class: dict[str, np.ndarray], edges: np.ndarray) -> Drawing:
    drawing = Drawing(title, _WIDTH, _STRIP * len(by_class) + 18)
    x = Scale(edges[0], edges[-1], 14, _WIDTH - 14)
    for index, (label, values) in enumerate(by_class.items(), start=1):
        floor, bars = _STRIP * index, pooled_bars(values[~np.isnan(values)], edges)
        tallest = max((rows / (right - left) for left, right, rows in bars), default=1)
        for left, right, rows in bars:
            top = floor - _BAR * rows / (right - left) / tallest
            drawing.shapes.append(
                Area([(x(left), floor), (x(left), top), (x(right), top), (x(right), floor)], "#b5b5b5")
            )
        caption = label[:30] + ("" if bars else ": too few rows to show")
        drawing.shapes += [
            Text((x.start, floor - _BAR - 5), caption, size=12),
            Line([(x.start, floor), (x.end, floor)], GREY),
        ]
    ticks = x.ticks()
    ticks = ticks[:: 1 + max(len(text) for _, text in ticks) // 7]
    drawing.shapes += [Text((place, drawing.height - 4), text, "middle", 11, GREY) for place, text in ticks]
    return drawing
