"""The report: one page that needs no network and runs no script, and the figures in it."""

import base64
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from heldout.core.errors import HeldoutError, suggest
from heldout.report.blocks import Picture, TextTable
from heldout.report.contents import Contents
from heldout.report.figures import columns, scores
from heldout.report.figures.axes import NothingToDraw, placeholder
from heldout.report.figures.style import figure_style, to_png, to_svg
from heldout.report.reporting import Drawer
from heldout.report.sections import sections
from heldout.report.summary import standings
from heldout.report.verdict import verdict


@dataclass(frozen=True)
class Report(Contents):
    """Every way to show a finished study, apart from the terminal's `summary`."""

    _svgs: dict[tuple[str, str | None], bytes | None] = field(default_factory=dict, init=False, repr=False)

    @property
    def drawers(self) -> dict[str, Drawer]:
        """Every kind of figure that the study's task has."""
        return {**scores.DRAWERS, **columns.DRAWERS, **self.params.task.reporting.drawers()}

    def plot(self, kind: str, name: str | None = None) -> Figure:
        """A new figure of this kind. It shows the model of that name, or else every model or the leader."""
        if not isinstance(kind, str) or kind not in self.drawers:
            kinds = ", ".join(self.drawers)
            raise HeldoutError(f"a {self.params.task.name} study has no figure {kind!r}. Choose from {kinds}.")
        if name is not None and name not in list(self.results.results):
            raise HeldoutError(f"the study has no model {name!r}. {suggest(name, self.results.results)}")
        with figure_style():
            return self.drawers[kind](self, name)

    def svg(self, kind: str, name: str | None = None) -> bytes | None:
        """The figure as a file, or None where the study has nothing to draw in it."""
        if (kind, name) not in self._svgs:
            with figure_style(reproducible=True):
                try:
                    self._svgs[kind, name] = to_svg(self.drawers[kind](self, name))
                except NothingToDraw:
                    self._svgs[kind, name] = None
        return self._svgs[kind, name]

    def png(self, kind: str) -> bytes:
        """DVC expects each of these files, so where there is nothing to draw, the picture says why."""
        with figure_style(reproducible=True):
            try:
                return to_png(self.drawers[kind](self, None))
            except NothingToDraw as reason:
                return to_png(placeholder(str(reason)))

    def page(self) -> str:
        """The whole report, as HTML."""
        return self._render("page.html", sections=sections(self))

    def notebook_html(self) -> str:
        """The verdict, the chart of gaps and the standings, as a fragment of HTML."""
        header, *rows = standings(self.params.task, self.results)
        return self._render("notebook.html", standings=TextTable(header, rows))

    def _render(self, template: str, **values: Any) -> str:
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).with_name("html")),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.globals |= {"address_of": self._address_of, "kind_of": lambda block: type(block).__name__}
        return environment.get_template(template).render(
            card=self.card,
            results=self.results,
            verdict=verdict(self.params.task, self.results, self.card),
            findings=self.card.findings + self.fitting_notes,
            opening=self._opening_picture(),
            **values,
        )

    def _opening_picture(self) -> Picture:
        if not self.svg("gaps"):
            return Picture("leaderboard")
        return Picture(
            "gaps",
            "Each bar is a 95% confidence interval. A model whose bar lies wholly to the right of 0 is significantly "
            "worse than the best. A gap within the shaded band is too small to matter.",
        )

    def _address_of(self, picture: Picture) -> str | None:
        """The figure as a data URL. As an image, it can neither run a script nor clash with the ids of another."""
        # A figure of one model is the leader's by default, and is then drawn once for the page and for its file.
        svg = self.svg(picture.kind, None if picture.name == self.leader else picture.name)
        return None if svg is None else f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
