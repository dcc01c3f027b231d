"""Histograms of the main numeric features by class, with no bar that rests on fewer than ten rows."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from heldout.core.privacy import FEWEST_ROWS
from heldout.report.contents import PALETTE, Contents
from heldout.report.figures.axes import NothingToDraw, panel_grid
from heldout.report.figures.style import plain
from heldout.tasks.classification.reporting.classes import largest_classes

_MOST_FEATURES = 8
_MOST_CLASSES = 6
_BINS = 24


def distributions(contents: Contents, name: str | None) -> Figure:
    """The features come in the order of their importance to the leader, or to the model named."""
    table, classes = contents.table, largest_classes(contents.results, _MOST_CLASSES)
    numeric = {feature.name: j for j, feature in enumerate(table.schema.features) if feature.is_number}
    important = [
        feature for feature in contents.results.results[name or contents.leader].importance if feature in numeric
    ]
    shown: dict[str, np.ndarray] = {}
    for feature in dict.fromkeys([*important, *numeric]):
        if len(shown) < _MOST_FEATURES and (edges := _round_edges(table.values[:, numeric[feature]])) is not None:
            shown[feature] = edges
    if not (shown and classes):
        raise NothingToDraw("no numeric feature varies among enough rows to be drawn.")

    figure, panels = panel_grid("The main numeric features, by class", list(shown))
    legend = {}
    for axes, (feature, edges) in zip(panels, shown.items(), strict=True):
        for code, colour in zip(classes, PALETTE, strict=False):
            values = table.values[table.target == code, numeric[feature]]
            values = values[~np.isnan(values)].clip(edges[0], edges[-1])
            own_edges, counts = pooled_bins(np.histogram(values, edges)[0], edges)
            if len(counts):
                density = counts / counts.sum() / np.diff(own_edges)
                legend[code] = axes.stairs(density, own_edges, color=colour, linewidth=1.5)
        axes.set_yticks([])
        axes.spines["left"].set_visible(False)
    labels = [plain(table.schema.classes[code], 24) for code in legend]
    figure.legend(legend.values(), labels, loc="outside lower center", ncols=2, title=plain(contents.card.label))
    return figure


def _round_edges(column: np.ndarray) -> np.ndarray | None:
    """Even bins that leave the ten lowest and highest values, or half a percent, to the outer bins."""
    values = column[~np.isnan(column)]
    outer = max(FEWEST_ROWS - 1, len(values) // 200)
    if len(values) <= 2 * outer:
        return None
    low, high = np.partition(values, [outer, -1 - outer])[[outer, -1 - outer]]
    if high - low <= _BINS and np.array_equal(values, values.round()):
        # A yes or no has no shape to show, and the table of participants counts it.
        return np.arange(low - 0.5, high + 1) if high - low > 1 else None
    return np.array(MaxNLocator(_BINS, steps=[1, 2, 5, 10]).tick_values(low, high)) if low < high else None


def pooled_bins(counts: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The edges and counts of a histogram whose bins have joined their neighbours until each holds enough rows."""
    running = np.append(0, counts.cumsum()).round(6)
    cuts = [0]
    for index in range(1, len(edges)):
        has_enough = running[index] - running[cuts[-1]] >= FEWEST_ROWS
        leaves_enough = running[-1] - running[index] >= FEWEST_ROWS or index == len(counts)
        if has_enough and leaves_enough:
            cuts.append(index)
    return edges[cuts], np.diff(running[cuts])
