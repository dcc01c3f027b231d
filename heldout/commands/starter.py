"""What `heldout init` writes and says for a user's own table."""

import json
import re
import textwrap
import unicodedata
from typing import Any

import numpy as np

from heldout.base.errors import listing
from heldout.base.text import aligned
from heldout.base.yaml_text import parse_yaml
from heldout.table.card import Card
from heldout.table.checks import gap_code, zeros_look_like_gaps
from heldout.table.typed import Table

_MOST_LISTED = 60
_FOREST_ROWS = 20_000
_CLASSIFIERS = """\
gaussian_nb:
  model: naive_bayes  # naive_bayes, linear_svm, or a scikit-learn classifier's import path
  input: marked  # marked has the zeros of zero_is_missing as missing; raw keeps them
  density: normal  # normal or kernel
  prior: empirical  # the training rows' class shares, or uniform
tuned_nb:
  model: naive_bayes
  input: marked
  prior: empirical
  tune:  # candidates, judged on inner folds of the training rows
    density: [normal, kernel]
  folds: 10  # the number of inner folds
linear_svm:
  model: linear_svm
  input: marked
  preprocess: [impute, scale, onehot]  # any of impute, scale, splines and onehot
  C: 1  # the cost of a margin error
spline_logistic:
  model: sklearn.linear_model.LogisticRegression
  input: marked
  preprocess: [impute, splines, onehot]
  C: 3  # keys that heldout does not know go to the model
  solver: newton-cg
"""
_FOREST = """\
random_forest:
  model: sklearn.ensemble.RandomForestClassifier
  input: marked
  n_estimators: 100
"""
# A forest's time and memory grow with the rows much faster than this one's.
_BOOSTING = """\
gradient_boosting:
  model: sklearn.ensemble.HistGradientBoostingClassifier
  input: marked
  early_stopping: false
  l2_regularization: 1.0
"""

README = """\
# {name}

A [DVC](https://dvc.org) study of which classifier is better on {source}, made by heldout.
`stages/` and `heldout/` are this study's own copy of the pipeline, so a clone gives the same numbers.

```sh
pip install -r requirements.txt   # once, in a new virtual environment
{pull}dvc repro                         # run the study; then open plots/report.html
```

Edit `params.yaml`, run `dvc repro`, see whether it made a real difference with `python -m heldout diff`, and commit.
`python -m heldout predict CLASSIFIER FILE` predicts for new rows.

Git holds the figures and never the rows. To share the table too, add a DVC remote and run `dvc push`.
"""
PULL = "dvc pull --allow-missing          # in a clone: get the table from the DVC remote\n"


def safe_name(text: str, fallback: str) -> str:
    """A name that needs no quoting in a shell, in YAML or in DVC's keys."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    name = re.sub(r"[^A-Za-z0-9]+", "_", plain).strip("_").lower()[:30]
    return (
        name if re.match("[a-z]", name) and name not in ("true", "false", "null") else f"{fallback}_{name}".strip("_")
    )


def starter_params(template: str, name: str, entry: dict[str, Any], rows: int) -> str:
    """Our own params.yaml, comments included, with the user's dataset and classifiers that suit any table."""

    def line(key: str, value: Any) -> str:
        comment = re.search(rf"(?m)^ *{key}: .*?(  # .*)", template)
        return f"{key}: {_as_yaml(value)}{comment[1] if comment else ''}\n"

    dataset = textwrap.indent("".join(line(key, value) for key, value in entry.items()), "    ")
    classifiers = textwrap.indent(_CLASSIFIERS + (_FOREST if rows <= _FOREST_ROWS else _BOOSTING), "  ")
    ours = {
        "dataset": line("dataset", name),
        "datasets": f"datasets:\n  {name}:\n{dataset}",
        "classifiers": f"classifiers:  # names hold only letters, digits, _ and -\n{classifiers}",
    }
    sections = filter(None, re.split(r"(?m)^(?=\w+:)", template))
    return "\n\n".join(ours.get(section.partition(":")[0], section).rstrip() for section in sections) + "\n"


def _as_yaml(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_as_yaml, value))}]"
    is_plain = isinstance(value, str) and re.fullmatch(r"[A-Za-z][\w./-]*", value) and parse_yaml(value) == value
    return value if is_plain else json.dumps(value, ensure_ascii=False)


def describe(table: Table, card: Card) -> str:
    """What was understood of the table, for the user to check."""
    features = list(zip(table.schema.features, table.values.T, strict=True))
    rows = [
        [
            feature.name,
            f"{len(feature.levels)} categories" if feature.levels else "number",
            f"{np.isnan(values).sum():,}",
        ]
        for feature, values in features[:_MOST_LISTED]
    ]
    if len(features) > _MOST_LISTED:
        rows.append([f"({len(features) - _MOST_LISTED:,} more)", "", ""])
    parts = [aligned([["feature", "type", "missing"], *rows]), "\n".join(card.describe())]
    numbers = [(feature, values) for feature, values in features if not feature.levels and not np.isnan(values).all()]
    gappy = [
        f"{feature.name} ({np.count_nonzero(values == 0):,})"
        for feature, values in numbers
        if zeros_look_like_gaps(values)
    ]
    if gappy:
        parts.append(
            f"Zeros look like gaps in {listing(gappy)}. "
            "Where 0 means not measured, list the column under zero_is_missing in params.yaml."
        )
    if codes := [f"{code} in {feature.name}" for feature, values in numbers if (code := gap_code(values))]:
        parts.append(
            f"Values that look like codes for a gap: {listing(codes)}. If so, list them under missing_markers."
        )
    return "\n\n".join(parts)
