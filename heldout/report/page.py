"""The report: one page that needs no network and runs no script."""

import dataclasses
import functools
from pathlib import Path
from typing import Any

import jinja2
import yaml

from heldout.core.config import Params
from heldout.core.table import Table
from heldout.data.card import Card
from heldout.inference.metrics import METRICS
from heldout.inference.results import StudyResults
from heldout.report import distributions, estimate_tables, matrices, text_tables, wording
from heldout.report.drawing import Drawing
from heldout.report.figures import best_with_probabilities, colours, draw_figures
from heldout.report.methods import methods
from heldout.report.verdict import verdict
from heldout.running.runs import TrainingRecord


@dataclasses.dataclass
class Report:
    params: Params
    table: Table  # with its zeros marked
    card: Card
    records: dict[str, TrainingRecord]
    results: StudyResults
    versions: dict[str, str]  # of the packages that the results rest on

    @functools.cached_property
    def figures(self) -> dict[str, Drawing]:
        return draw_figures(self.results, self.card.prevalence, dated=self.table.dated)

    def page(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).with_name("html")),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters |= {"figure": wording.figure, "capitalised": wording.capitalised}
        environment.globals |= {
            "params": self.params,
            "card": self.card,
            "records": self.records,
            "study": self.results,
            "ranking": self.results.ranking,
            "leader": self.results.ranking[0],
            "calibrated": best_with_probabilities(self.results),
            "two": len(self.results.classes) == 2,
            "dated": self.table.dated,
            "metrics": METRICS,
            "colours": colours(self.results.results),
            "figures": self.figures,
            "estimates": estimate_tables,
            "matrices": matrices,
            "texts": text_tables,
        }
        return environment.get_template("page.html").render(
            verdict=verdict(self.results),
            methods=methods(self.params, self.table, self.card, self.results, self.versions),
            distributions=distributions.distributions(self.table),
            params_text=_params_text(self.params),
        )


def _params_text(params: Params) -> str:
    """The values in force, defaults included."""

    def given(section: Any) -> dict[str, Any]:
        values = dict(vars(section))
        if not values.get("tune", True):
            del values["folds"]
        values |= values.pop("settings", {})
        return {key: value for key, value in map(_plain, values.items()) if value not in (None, [], {})}

    content = {
        "dataset": params.dataset,
        "datasets": {params.dataset: given(params.data)},
        "split": given(params.split),
        "classifiers": {name: given(classifier) for name, classifier in params.models.items()},
        "score": given(params.score),
    }
    return yaml.safe_dump(content, sort_keys=False, allow_unicode=True, default_flow_style=None, width=1000)


def _plain(value: Any) -> Any:
    """With an object from `compare`, such as an estimator, as its text."""
    if isinstance(value, dict):
        return dict(map(_plain, value.items()))
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if value is None or type(value) in (str, bool, int, float) else " ".join(repr(value).split())
