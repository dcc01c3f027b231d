"""What the report shows of a fitted model. No figure rests on fewer than ten rows, or names a level with fewer."""

import numpy as np

from heldout.core.table import Table
from heldout.models.arrays import row_blocks
from heldout.models.base import Learned
from heldout.models.disclosure import shown_classes, shown_columns, shown_levels
from heldout.models.fitted import Fitted, FittedModel
from heldout.models.logistic import PLAIN_C, LogisticModel
from heldout.models.preprocessing import BASIS_SIZE, Preprocessor
from heldout.models.rows import Rows

INTERCEPT = "intercept: the log odds with every number at 0 and every category at its reference"
_HIDDEN = "\0"  # stands for the name of a class or column that has too few rows
_Z = 1.959963984540054  # the normal distribution's 97.5% point


def describe(fitted: Fitted, rows: Rows) -> Learned:
    """What the model learned from `rows`, by the names of their columns, levels and classes."""
    learned = fitted.model.learned(_column_names(fitted.preprocessor, rows), _class_names(rows))
    return {
        quantity: {name: float(value) for name, value in values.items() if name != _HIDDEN}
        for quantity, values in learned.items()
        if _HIDDEN not in quantity
    }


def odds_ratios(fitted: Fitted, rows: Rows) -> Learned:
    """Of a logistic regression: per unit of each number, and for each level against its category's first."""
    weights, preprocessor = fitted.model.log_odds_weights(), fitted.preprocessor
    classes = _class_names(rows)
    if weights is None or preprocessor is None or classes[0] == _HIDDEN:
        return {}
    names, plus, minus, units = _contrasts(preprocessor, rows)
    # One place past the last column stands for no column at all.
    padded = np.pad(weights, [(0, 0), (0, 1)])
    log_ratios = (padded[:, plus] - padded[:, minus]) * units
    cost = fitted.model.cost if isinstance(fitted.model, LogisticModel) else None
    is_plain = cost is not None and cost >= PLAIN_C
    figures = {}
    for name, own in zip(classes[1:], log_ratios, strict=True):
        if name != _HIDDEN:
            against = f" against {classes[0]}" if len(classes) > 2 else ""
            figures[f"odds ratio of {name}{against}{'' if is_plain else _penalty_note(fitted)}"] = own
    # Wald intervals hold only without a penalty, and for rows that are independent.
    if figures and is_plain and len(classes) == 2 and rows.groups is None and not preprocessor.sparse:
        covariance = np.pad(_covariance(fitted, rows, float(cost or 1)), (0, 1))
        errors = np.sqrt(covariance[plus, plus] + covariance[minus, minus] - 2 * covariance[plus, minus]) * units
        figures |= {"95% low": log_ratios[0] - _Z * errors, "95% high": log_ratios[0] + _Z * errors}
    ratios = {
        quantity: dict(zip(names, np.exp(own.clip(-700, 700)).tolist(), strict=True))
        for quantity, own in figures.items()
    }
    return ratios | (_intercept(fitted, preprocessor, rows) if figures and len(classes) == 2 else {})


def _intercept(fitted: Fitted, preprocessor: Preprocessor, rows: Rows) -> Learned:
    """What completes the odds ratios to an equation."""
    reference = np.zeros((1, rows.values.shape[1]))
    for (j, _, levels), seen in zip(_indicators(preprocessor, rows, 0), preprocessor.seen_levels or [], strict=True):
        reference[0, j] = next((code for code, level in zip(seen, levels, strict=False) if level != _HIDDEN), np.nan)
    log_odds = float(fitted.predictions(reference).scores[0, 0])
    return {INTERCEPT: {"": log_odds}}


def _penalty_note(fitted: Fitted) -> str:
    estimator = getattr(fitted.model, "estimator", None)
    is_unpenalised = getattr(estimator, "C", 0) >= PLAIN_C or getattr(estimator, "penalty", "") is None
    return "" if is_unpenalised else ", shrunk by a penalty"


def _contrasts(preprocessor: Preprocessor, rows: Rows) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
    """Each odds ratio's name, the two columns whose weights differ by it, and the factor to the table's own units."""
    features, found = rows.schema.features, {}
    numbers, shown = (~rows.categorical).nonzero()[0].tolist(), shown_columns(rows)
    factors = np.ones(len(numbers)) if preprocessor.factor is None else preprocessor.factor
    for place, (j, factor) in enumerate(zip(numbers, factors, strict=True)):
        if shown[j] and factor:
            found[j] = [(f"{features[j].name}, per {features[j].unit or 'unit'}", place, -1, factor)]
    for j, start, levels in _indicators(preprocessor, rows, len(numbers)):
        common = [(start + i, level) for i, level in enumerate(levels) if level != _HIDDEN]
        found[j] = [
            (f"{features[j].name} = {level}, against {common[0][1]}", place, common[0][0], 1.0)
            for place, level in common[1:]
        ]
    contrasts = [contrast for j in sorted(found) for contrast in found[j]]
    plus, minus, units = (np.array([contrast[i] for contrast in contrasts]) for i in (1, 2, 3))
    return [contrast[0] for contrast in contrasts], plus.astype(np.intp), minus.astype(np.intp), units


def _covariance(fitted: Fitted, rows: Rows, cost: float) -> np.ndarray:
    """Of the weights of a logistic regression on two classes: the inverse of its loss's curvature."""
    X = fitted.transform(rows.values)
    spread = 0.25 * (1 - np.tanh(fitted.model.scores(X)[:, 1] / 2) ** 2)
    centre, curvature = spread @ X / spread.sum(), np.eye(X.shape[1]) / cost
    for block in row_blocks(*X.shape):
        centred = X[block] - centre
        curvature += centred.T * spread[block] @ centred
    return np.linalg.inv(curvature)


def _class_names(rows: Rows) -> list[str]:
    pairs = zip(rows.schema.classes, shown_classes(rows), strict=True)
    return [name if is_shown else _HIDDEN for name, is_shown in pairs]


def _column_names(preprocessor: Preprocessor | None, rows: Rows) -> list[str]:
    """The names of the columns that the model sees."""
    pairs = zip(rows.schema.features, shown_columns(rows), strict=True)
    names = [feature.name if is_shown else _HIDDEN for feature, is_shown in pairs]
    if preprocessor is None:
        return names
    numbers = [names[j] for j in (~rows.categorical).nonzero()[0].tolist()]
    if preprocessor.middle_knots is not None:
        numbers = [_joined(name, ", spline ", str(i + 1)) for name in numbers for i in range(BASIS_SIZE)]
    elif preprocessor.factor is not None:
        numbers = [_joined(name, ", ", "standardised") for name in numbers]
    if preprocessor.seen_levels is None:
        return numbers + [names[j] for j in rows.categorical.nonzero()[0].tolist()]
    by_category = _indicators(preprocessor, rows, len(numbers))
    return numbers + [_joined(names[j], " = ", level) for j, _, levels in by_category for level in levels]


def _indicators(preprocessor: Preprocessor, rows: Rows, start: int) -> list[tuple[int, int, list[str]]]:
    """Each category's place among the features, its first indicator's column, and the level of each indicator."""
    found = []
    coded = rows.categorical.nonzero()[0].tolist()
    for j, seen, width in zip(coded, preprocessor.seen_levels or [], preprocessor.indicator_counts, strict=True):
        shown, names = shown_levels(rows, j), rows.schema.features[j].levels
        levels = [names[code] if shown[code] else _HIDDEN for code in seen.astype(int).tolist()]
        found.append((j, start, levels + [_HIDDEN] * (width - len(levels))))
        start += width
    return found


def _joined(name: str, link: str, detail: str) -> str:
    return _HIDDEN if _HIDDEN in (name, detail) else f"{name}{link}{detail}"


def learned_by(fitted: FittedModel, table: Table) -> Learned:
    """What a model learned from the rows of `table`, as {quantity: {name: value}}. It is safe to share."""
    return describe(fitted.fitted, Rows.of(table))
