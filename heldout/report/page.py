"""The report: one page that needs no network and runs no script."""

import base64
from collections import defaultdict
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import jinja2
import yaml

from heldout.config import Params
from heldout.evaluation.comparisons import Comparison
from heldout.evaluation.metrics import METRICS
from heldout.evaluation.results import Results
from heldout.evaluation.verdict import verdict
from heldout.report.distributions import MOST_CLASSES, distributions
from heldout.report.figures import colours
from heldout.report.text_tables import confusion_sheets, figure, learned_sheets
from heldout.resampling.runs import Record
from heldout.table.card import Card
from heldout.table.typed import Table

_LIBRARIES = ("dvc", "numpy", "scipy", "scikit-learn", "pyarrow", "matplotlib")


def render_page(
    study: Results,
    figures: dict[str, bytes],
    records: dict[str, Record],
    card: Card,
    tables: tuple[Table, Table],
    params: Params,
) -> str:
    """`tables` are the raw and the marked one."""
    pairs: dict[tuple[str, str], dict[str, Comparison]] = defaultdict(dict)
    for comparison in study.comparisons:
        pairs[comparison.first, comparison.second][comparison.metric] = comparison
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["figure"] = figure
    return environment.get_template("page.html").render(
        study=study,
        card=card,
        params=params,
        verdict=verdict(study),
        metrics={name: METRICS[name].title for name in [study.metric, *METRICS]},
        colours=colours(study.results),
        images={name: base64.b64encode(png).decode() for name, png in figures.items()},
        drawn={curve for result in study.results.values() for curve, points in result.curves.items() if points},
        pairs=pairs,
        confusion={name: confusion_sheets(result, study.classes) for name, result in study.results.items()},
        learned={name: learned_sheets(trials) for name, trials in records.items()},
        warnings={name: trials.warnings.items() for name, trials in records.items()},
        distributions=distributions(*tables),
        most_classes=MOST_CLASSES,
        params_text=_params_text(params),
        versions={name: version(name) for name in _LIBRARIES},
    )


def _params_text(params: Params) -> str:
    """The values in force, defaults included."""

    def given(section: object) -> dict[str, object]:
        values = asdict(section)  # type: ignore[call-overload]
        if not values.get("tune", True):
            del values["folds"], values["tune_metric"]
        values |= values.pop("settings", {})
        return {key: value for key, value in values.items() if value not in (None, (), {})}

    content = {
        "dataset": params.dataset,
        "datasets": {params.dataset: given(params.data)},
        "split": given(params.split),
        "classifiers": {name: given(classifier) for name, classifier in params.classifiers.items()},
        "score": given(params.score),
    }
    return yaml.safe_dump(content, sort_keys=False, allow_unicode=True, default_flow_style=None, width=1000)
