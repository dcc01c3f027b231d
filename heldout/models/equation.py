"""A linear model's equation, in the table's own units.

The coefficients are read off the model's predictions: those for a reference row, and for copies of it in which one
cell is changed. That holds whatever scaling and coding come before the model, in a user's Pipeline too. The equation
is kept only if it then reproduces the model's predictions for real rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from heldout.core.config import ModelEntry
from heldout.core.inputs import Inputs
from heldout.core.rounding import significant
from heldout.core.table import Table
from heldout.models.arrays import row_blocks
from heldout.models.catalog import make_model
from heldout.models.disclosure import shown_columns, shown_levels
from heldout.models.fitted import FittedModel

INTERCEPT = "(intercept)"
_CHECKED_ROWS = 200
_TOLERANCE = 1e-3  # of the spread of the predictions, which leaves room for a model in single precision
_WIDEST_LOG_ODDS = 15  # that a probability still holds accurately


@dataclass(frozen=True)
class Term:
    """One summand. A row's `outcome` is the sum, over that outcome's terms, of coefficient times value."""

    outcome: str  # such as "log odds of yes", "log odds of b against a", "margin for yes" or the label's name
    name: str  # "(intercept)", "age", "ward = north" (1 or 0) or "dose is missing" (1 or 0, with dose then 0)
    coefficient: float
    low: float | None = None  # the 95% confidence interval, where one holds
    high: float | None = None
    unit: str = ""  # of a number
    reference: str = ""  # of a level: the level of its column that has no term
    is_private: bool = False  # whether it rests on so few rows that it stays out of git and the report


@dataclass(frozen=True)
class Equation:
    terms: list[Term]
    is_log_odds: bool  # so that exp(coefficient) is an odds ratio
    is_penalised: bool  # so that the coefficients are shrunk towards 0
    terms_left_out: int = 0

    def shareable(self) -> Self:
        """Without the private terms, and without the digits that differ between machines."""
        shown = [_rounded(term) for term in self.terms if not term.is_private]
        return replace(self, terms=shown, terms_left_out=self.terms_left_out + len(self.terms) - len(shown))


def _rounded(term: Term) -> Term:
    low, high = (None if end is None else significant(end) for end in (term.low, term.high))
    return replace(term, coefficient=significant(term.coefficient) or 0.0, low=low, high=high)


class _Regressor(NamedTuple):
    """What one term multiplies: a number, or an indicator of a level or of a gap."""

    term: Term  # with no outcome or coefficient yet
    column: int
    row: int  # whose cell the reference row takes, to measure the coefficient
    code: float | None = None  # the value that it indicates, which is NaN for a gap

    def values(self, X: np.ndarray) -> np.ndarray:
        cells = X[:, self.column]
        if self.code is None:
            return np.nan_to_num(cells)
        return np.isnan(cells) * 1.0 if np.isnan(self.code) else (cells == self.code) * 1.0


def may_have_equation(entry: ModelEntry, table: Table) -> bool:
    """Whether a fit on all rows is worth making for `equation_of`."""
    if entry.column is not None or table.schema.text.any() or "splines" in (entry.preprocess or ()):
        return False
    return make_model(entry, {key: values[0] for key, values in entry.tune.items()}, table.task, 0).is_linear


def equation_of(fitted: FittedModel, table: Table) -> Equation | None:
    """The equation of a model that was fitted on `table`, or None if it is not linear in the table's columns."""
    if not fitted.model.is_linear or table.schema.text.any():
        return None
    reference, regressors = _regressors(table)
    outcomes = fitted.objective.outcomes(fitted.model, table)
    with np.errstate(invalid="ignore"):  # a class that the rows lack has infinite scores
        coefficients = _coefficients(fitted, table, reference, regressors)
        if not _reproduces(fitted, table, regressors, coefficients, outcomes[0].is_log_odds):
            return None

    margins = _margins(fitted, table, regressors) if len(outcomes) == 1 else None
    blanks = [Term("", INTERCEPT, 0), *(regressor.term for regressor in regressors)]
    terms = []
    for outcome, values in zip(outcomes, coefficients.T.tolist(), strict=True):
        for i, (blank, value) in enumerate(zip(blanks, values, strict=True)):
            is_private = blank.is_private or outcome.is_private
            term = replace(blank, outcome=outcome.name, coefficient=value, is_private=is_private)
            if margins is not None and np.isfinite(margins[i]):
                term = replace(term, low=value - float(margins[i]), high=value + float(margins[i]))
            terms.append(term)
    return Equation(terms, outcomes[0].is_log_odds, fitted.model.is_penalised)


def _regressors(table: Table) -> tuple[np.ndarray, list[_Regressor]]:
    """For each column, the row that gives the reference row its cell, and the regressors of all columns."""
    reference, regressors = [], []
    for j, is_shown in enumerate(shown_columns(table).tolist()):
        observed = np.flatnonzero(~np.isnan(table.values[:, j]))
        if not len(observed):
            reference.append(0)
            continue
        find = _level_regressors if table.schema.features[j].levels else _number_regressors
        row, found = find(table, j, observed, is_shown)
        reference.append(row)
        regressors += [*found, *_gap_regressor(table, j, is_shown)]
    return np.array(reference, dtype=np.intp), regressors


def _number_regressors(table: Table, j: int, observed: np.ndarray, is_shown: bool) -> tuple[int, list[_Regressor]]:
    """The reference is the median, and the other cell lies at a typical distance from it."""
    feature, cells = table.schema.features[j], table.values[:, j]
    row = observed[np.argpartition(cells[observed], len(observed) // 2)[len(observed) // 2]]
    if not len(others := observed[cells[observed] != cells[row]]):
        return row, []
    other = others[np.argpartition(np.abs(cells[others] - cells[row]), len(others) // 2)[len(others) // 2]]
    unit = "day since 1970" if feature.date_order else feature.unit
    return row, [_Regressor(Term("", feature.name, 0, unit=unit, is_private=not is_shown), j, other)]


def _level_regressors(table: Table, j: int, observed: np.ndarray, is_shown: bool) -> tuple[int, list[_Regressor]]:
    """The reference is the first level that may be named."""
    feature, cells = table.schema.features[j], table.values[:, j]
    codes, firsts = np.unique(cells[observed].astype(np.intp), return_index=True)
    may_show = shown_levels(table, np.nan_to_num(cells, nan=len(feature.levels)).astype(np.intp))[codes] & is_shown
    base = may_show.argmax()
    found = []
    for i in np.delete(np.arange(len(codes)), base):
        name, against = f"{feature.name} = {feature.levels[codes[i]]}", feature.levels[codes[base]]
        term = Term("", name, 0, reference=against, is_private=not may_show[i])
        found.append(_Regressor(term, j, observed[firsts[i]], float(codes[i])))
    return observed[firsts[base]], found


def _gap_regressor(table: Table, j: int, is_shown: bool) -> Iterator[_Regressor]:
    if (is_gap := np.isnan(table.values[:, j])).any():
        is_private = not (is_shown and shown_levels(table, is_gap.astype(np.intp))[1])
        term = Term("", f"{table.schema.features[j].name} is missing", 0, is_private=is_private)
        yield _Regressor(term, j, int(is_gap.argmax()), np.nan)


def _coefficients(fitted: FittedModel, table: Table, reference: np.ndarray, regressors: list[_Regressor]) -> np.ndarray:
    """(1 + regressors, outcomes), with the intercepts first."""
    changes = [(0, reference[0]), *((regressor.column, regressor.row) for regressor in regressors)]
    blocks = []
    for block in row_blocks(len(changes), len(reference)):
        donors = np.tile(reference, (len(changes[block]), 1))
        for i, (column, row) in enumerate(changes[block]):
            donors[i, column] = row
        blocks.append(_outcomes(fitted, _cells_of(table.inputs, donors)))
    at_reference, *changed = np.vstack(blocks)

    intercept, slopes, at_zero = at_reference.copy(), [], {}
    for regressor, outcome in zip(regressors, changed, strict=True):
        j, difference = regressor.column, outcome - at_reference
        if regressor.code is None:
            start = table.values[reference[j], j]
            slopes.append(difference / (table.values[regressor.row, j] - start))
            at_zero[j] = -slopes[-1] * start  # the change from the reference cell to 0
            intercept += at_zero[j]
        else:
            slopes.append(difference - at_zero.get(j, 0))
    return np.array([intercept, *slopes])


def _cells_of(inputs: Inputs, donors: np.ndarray) -> Inputs:
    """New rows, in which each cell comes from the row that `donors` names for it."""
    given = {
        feature.name: inputs.given[feature.name].take(donors[:, j]).reset_index(drop=True)
        for j, feature in enumerate(inputs.features)
        if feature.name in inputs.given
    }
    return replace(inputs, values=np.take_along_axis(inputs.values, donors, axis=0), given=given)


def _outcomes(fitted: FittedModel, inputs: Inputs) -> np.ndarray:
    return fitted.objective.outcome_values(fitted.model, fitted.scores(inputs))


def _reproduces(
    fitted: FittedModel, table: Table, regressors: list[_Regressor], coefficients: np.ndarray, is_log_odds: bool
) -> bool:
    inputs = table.inputs.take(np.linspace(0, len(table.target) - 1, _CHECKED_ROWS).astype(np.intp))
    actual = _outcomes(fitted, inputs)
    design = np.column_stack([np.ones(len(inputs)), *(regressor.values(inputs.values) for regressor in regressors)])
    is_accurate = ~(np.abs(actual) > _WIDEST_LOG_ODDS) if is_log_odds else np.ones(actual.shape, dtype=bool)
    errors = np.abs(design @ coefficients - actual)[is_accurate]
    allowed = _TOLERANCE * np.ptp(actual[is_accurate]) + 1e-9 * np.abs(actual[is_accurate]) if len(errors) else 0
    return bool(np.isfinite(coefficients).all() and (errors <= allowed).all())


def _margins(fitted: FittedModel, table: Table, regressors: list[_Regressor]) -> np.ndarray | None:
    """Half the width of each coefficient's 95% Wald interval. Imputed numbers count as known, and their gaps get NaN.

    Only a built-in model has them, without a penalty and on rows that are independent.
    """
    preprocessor, model = fitted.preprocessor, fitted.model
    is_built_in = isinstance(model, table.task.learning.linear_model)
    if not (is_built_in and preprocessor) or model.is_penalised or table.groups is not None or table.times is not None:
        return None
    X, numbers = table.values.copy(), preprocessor.number_columns
    X[:, numbers] = preprocessor.numbers.imputed(X[:, numbers])
    design = np.column_stack([np.ones(len(X)), *(regressor.values(X) for regressor in regressors)])
    # Standardised columns keep the inverse accurate. `to_table` maps their coefficients back to the table's units.
    varies = np.append(True, np.ptp(design[:, 1:], axis=0) > 0)
    design = design[:, varies]
    mean, sd = np.append(0, design[:, 1:].mean(axis=0)), np.append(1, design[:, 1:].std(axis=0))
    design -= mean
    design /= sd
    to_table = np.diag(1 / sd)
    to_table[0] -= mean / sd
    covariance = fitted.objective.covariance(design, _outcomes(fitted, table.inputs)[:, 0], table)
    margins = np.full(len(varies), np.nan)
    margins[varies] = NormalDist().inv_cdf(0.975) * np.sqrt(np.diag(to_table @ covariance @ to_table.T).clip(0))
    return margins
