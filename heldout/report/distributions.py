"""Each feature's distribution by class, as the coordinates of small inline drawings."""

from dataclasses import dataclass

import numpy as np

from heldout.models.kernel import tabulate
from heldout.table.typed import Feature, Table

MOST_FEATURES = 200
MOST_CLASSES = 8
_MOST_LEVELS = 8
_BINS = 30
# The drawing's own units.
_WIDTH, _HEIGHT = 300, 50


@dataclass(frozen=True)
class Strip:
    """One class's values of one feature."""

    name: str
    zeros: int
    missing: int
    lines: dict[str, str]  # SVG points of the histogram and the two fits, for numbers
    shares: list[tuple[str, float]]  # of the commonest levels, for categories


@dataclass(frozen=True)
class Distribution:
    feature: Feature
    strips: list[Strip]
    ticks: list[str]


def distributions(raw: Table, marked: Table) -> list[Distribution]:
    """Zeros are counted in the raw table; all else describes the marked one."""
    largest = np.sort(np.argsort(-np.bincount(raw.labels), kind="stable")[:MOST_CLASSES])
    classes = {raw.schema.classes[label]: (raw.labels == label).nonzero()[0] for label in largest}
    shown = []
    for j, feature in enumerate(marked.schema.features[:MOST_FEATURES]):
        column = marked.values[:, j]
        observed = column[column == column]
        span = None if feature.levels or not len(observed) else _span(observed)
        strips = []
        for name, rows in classes.items():
            values = np.sort(column[rows])
            values = values[: values.searchsorted(np.nan)]
            lines = _lines(values, *span) if span and len(values) else {}
            shares = _shares(values, observed, feature.levels) if feature.levels else []
            strips.append(Strip(name, int((raw.values[rows, j] == 0).sum()), len(rows) - len(values), lines, shares))
        shown.append(Distribution(feature, strips, _ticks(*span) if span else []))
    return shown


def _span(values: np.ndarray) -> tuple[float, float]:
    """The range to draw, which leaves out the farthest half percent on each side."""
    low, high = np.quantile(values, [0.005, 0.995], method="nearest")
    margin = (high - low) / 20 or abs(low) / 10 or 1
    return float(low - margin), float(high + margin)


def _ticks(low: float, high: float) -> list[str]:
    digits = 3 + max(0, int(np.log10(max(abs(low), abs(high)) / (high - low))))
    return [f"{float(f'{tick:.{digits}g}'):.15g}" for tick in (low, (low + high) / 2, high)]


def _lines(ordered: np.ndarray, low: float, high: float) -> dict[str, str]:
    # On a scale from 0 to 1, where no density overflows.
    values = (ordered - low) / (high - low)
    x = np.linspace(0, 1, 76)
    # Bins hold equally many of a rounded measurement's possible values, or some would stand out for no reason.
    steps = np.diff(values[:: max(1, len(values) // 5000)])
    step = np.median(steps[steps > 1e-6]) if (steps > 1e-6).any() else 1 / _BINS
    width = min(step * max(1, round(1 / _BINS / step)), 0.1)
    start = (values[len(values) // 2] - min(step, width) / 2) % width
    edges = np.arange(start - width, 1 + width, width)
    heights = np.diff(values.searchsorted(edges)) / (width * len(values))
    lines = {"histogram": (edges.clip(0, 1).repeat(2), np.concatenate([[0], heights.repeat(2), [0]]))}
    if len(values) > 1 and (sd := values.std(ddof=1)) > 1e-9:
        [kernel] = tabulate([values], [float(sd)])
        lines["normal"] = x, np.exp(-0.5 * ((x - values.mean()) / sd) ** 2) / (sd * np.sqrt(2 * np.pi))
        lines["kernel"] = x, kernel.heights[kernel.nearest(x)]
    top = max(y.max() for _, y in lines.values()) or 1
    return {
        name: " ".join(f"{a * _WIDTH:.0f},{_HEIGHT - b / top * (_HEIGHT - 2):.1f}" for a, b in zip(*line, strict=True))
        for name, line in lines.items()
    }


def _shares(codes: np.ndarray, all_codes: np.ndarray, levels: tuple[str, ...]) -> list[tuple[str, float]]:
    commonest = np.sort(np.argsort(-np.bincount(all_codes.astype(int)), kind="stable")[:_MOST_LEVELS])
    shares = np.bincount(codes.astype(int), minlength=len(levels)) / max(len(codes), 1)
    rest = [(f"({len(levels) - len(commonest)} others)", np.delete(shares, commonest).sum())]
    return [(levels[code], shares[code]) for code in commonest] + (rest if len(levels) > len(commonest) else [])
