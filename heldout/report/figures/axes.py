"""The layouts that several figures share: intervals in rows, and curves above a legend."""

import itertools
import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from heldout.core.errors import HeldoutError
from heldout.inference.intervals import Estimate
from heldout.report.figures.style import GREY, NotebookFigure, plain
from heldout.report.wording import capitalised, short_number

# Sizes are in inches. At this width the text can still be read on a phone.
WIDTH = 4.8
_ROW_HEIGHT = 0.28
_LEGEND_ROW_HEIGHT = 0.2
_PANEL_HEIGHT = 1.4
_TITLE_LETTERS = 40  # that fit on a line
_LEGEND_LETTERS = 26  # that fit in each of two columns
# Where one curve lies on another, both can still be seen, in greyscale too.
_LINE_STYLES = ("solid", "dashed", "dashdot", (0, (1, 1)))


class NothingToDraw(HeldoutError):
    """The study lacks what this kind of figure shows. The page then leaves the figure out."""


def new_axes(title: str, x_label: str, y_label: str = "", *, height: float = 3.6) -> Axes:
    """The only axes of a new figure."""
    axes = NotebookFigure(figsize=(WIDTH, height)).add_subplot()
    axes.set_title(wrapped(title))
    axes.set(xlabel=wrapped(x_label), ylabel=wrapped(y_label, 32))
    use_short_numbers(axes)
    return axes


def figure_of(axes: Axes) -> Figure:
    assert isinstance(axes.figure, Figure)
    return axes.figure


def wrapped(text: str, letters: int = _TITLE_LETTERS) -> str:
    """A title or an axis label, on as many lines as it needs."""
    return "\n".join(plain(line) for line in textwrap.wrap(text, letters, max_lines=3, placeholder="\u2026"))


def use_short_numbers(axes: Axes) -> None:
    """Each tick states its whole value, where matplotlib would put a factor such as 1e7 in a corner."""
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: short_number(value, 6)))


@dataclass(frozen=True)
class IntervalRow:
    """One line of a forest plot."""

    name: str
    estimate: Estimate
    colour: str
    remark: str  # written at the right


def forest_plot(title: str, x_label: str, rows: Sequence[IntervalRow]) -> Axes:
    """A dot with its confidence interval for each name, the first at the top."""
    axes = new_axes(title, x_label, height=1.3 + _ROW_HEIGHT * len(rows))
    for position, row in enumerate(rows):
        if row.estimate.low is not None and row.estimate.high is not None:
            axes.hlines(position, row.estimate.low, row.estimate.high, color=row.colour, linewidth=2)
        if row.estimate.value is not None:
            axes.plot(row.estimate.value, position, "o", color=row.colour)
        at_right = axes.get_yaxis_transform()  # x is a share of the axes' width
        axes.text(1.03, position, plain(row.remark), transform=at_right, va="center", color=GREY, fontsize="small")
    axes.set_yticks(range(len(rows)), [plain(row.name, 22) for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins=4)
    axes.tick_params(axis="y", length=0)
    axes.grid(False, axis="y")
    axes.spines["left"].set_visible(False)
    return axes


@dataclass(frozen=True)
class ChartLine:
    """One line of a chart."""

    label: str
    colour: str
    points: Sequence[tuple[float, float]]
    band: Sequence[tuple[float, float, float]] = ()  # x, and the two ends of the confidence interval there
    marker: str = ""


def curve_plot(title: str, x_label: str, y_label: str, curves: Sequence[ChartLine]) -> Axes:
    """Call `add_legend` once any guides are drawn as well."""
    axes = new_axes(title, x_label, y_label)
    for curve, line_style in zip(curves, itertools.cycle(_LINE_STYLES)):
        if curve.band:
            x, low, high = zip(*curve.band, strict=True)
            axes.fill_between(x, low, high, color=curve.colour, alpha=0.18, linewidth=0)
        x, y = zip(*curve.points, strict=True)
        label = plain(curve.label)
        axes.plot(x, y, color=curve.colour, linestyle=line_style, marker=curve.marker, markersize=4, label=label)
    return axes


def add_guide(axes: Axes, label: str, points: Sequence[tuple[float, float]]) -> None:
    """A thin line to compare the curves with, such as chance."""
    axes.plot(*zip(*points, strict=True), color=GREY, linewidth=0.8, linestyle=(0, (4, 3)), label=label, zorder=1.5)


def add_legend(axes: Axes) -> Figure:
    """Put the legend below the axes, and make the figure taller by as much."""
    figure = figure_of(axes)
    handles, labels = axes.get_legend_handles_labels()
    if labels:
        columns = 2 if max(map(len, labels)) <= _LEGEND_LETTERS else 1
        figure.legend(handles, labels, loc="outside lower center", ncols=columns)
        figure.set_figheight(figure.get_figheight() + _LEGEND_ROW_HEIGHT * math.ceil(len(labels) / columns))
    return figure


def panel_grid(title: str, names: Sequence[str], *, share_y: bool = False) -> tuple[Figure, list[Axes]]:
    """A figure with small axes for each name, two to a row."""
    columns = min(len(names), 2)
    rows = math.ceil(len(names) / columns)
    figure = NotebookFigure(figsize=(WIDTH, 0.9 + _PANEL_HEIGHT * rows))
    figure.suptitle(wrapped(title), fontsize=11)
    panels = list(figure.subplots(rows, columns, sharey=share_y, squeeze=False).flat)
    for unused in panels[len(names) :]:
        unused.remove()
    for axes, name in zip(panels, names, strict=False):
        axes.set_title(plain(name, 24), fontsize="medium")
        use_short_numbers(axes)
        axes.locator_params(nbins=4)
    return figure, panels[: len(names)]


def placeholder(reason: str) -> Figure:
    """A figure that says why it is empty."""
    figure = NotebookFigure(figsize=(WIDTH, 1))
    figure.text(0.5, 0.5, wrapped(capitalised(reason), 55), ha="center", va="center", color=GREY)
    return figure
