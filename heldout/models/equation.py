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
_WIDEST_LOG_ODDS = 15  # past this, a probability is too near 0 or 1 to give accurate log odds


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


class _Covariate(NamedTuple):
    """What one term multiplies: a number, or an indicator of a level or of a gap."""

    term: Term  # with no outcome or coefficient yet
    column: int
    row: int  # to measure the coefficient, this row's cell is put into the reference row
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
    reference, covariates = _covariates(table)
    outcomes = fitted.objective.outcomes(fitted.model, table)
    with np.errstate(invalid="ignore"):  # a class that the rows lack has infinite scores
        coefficients = _coefficients(fitted, table, reference, covariates)
        if not _reproduces(fitted, table, covariates, coefficients, outcomes[0].is_log_odds):
            return None

    half_widths = _half_widths(fitted, table, covariates) if len(outcomes) == 1 else None
    templates = [Term("", INTERCEPT, 0), *(covariate.term for covariate in covariates)]
    terms = []
    for outcome, values in zip(outcomes, coefficients.T.tolist(), strict=True):
        for i, (template, value) in enumerate(zip(templates, values, strict=True)):
            is_private = template.is_private or outcome.is_private
            term = replace(template, outcome=outcome.name, coefficient=value, is_private=is_private)
            if half_widths is not None and np.isfinite(half_widths[i]):
                term = replace(term, low=value - float(half_widths[i]), high=value + float(half_widths[i]))
            terms.append(term)
    return Equation(terms, outcomes[0].is_log_odds, fitted.model.is_penalised)


def _covariates(table: Table) -> tuple[np.ndarray, list[_Covariate]]:
    """For each column, the row that gives the reference row its cell, and the covariates of all columns."""
    reference, covariates = [], []
    for j, is_shown in enumerate(shown_columns(table).tolist()):
        observed = np.flatnonzero(~np.isnan(table.values[:, j]))
        if not len(observed):
            reference.append(0)
            continue
        find = _level_covariates if table.schema.features[j].levels else _number_covariates
        row, found = find(table, j, observed, is_shown)
        reference.append(row)
        covariates += [*found, *_gap_covariate(table, j, is_shown)]
    return np.array(reference, dtype=np.intp), covariates


def _number_covariates(table: Table, j: int, observed: np.ndarray, is_shown: bool) -> tuple[int, list[_Covariate]]:
    """The reference is the median, and the other cell lies at a typical distance from it."""
    feature, cells = table.schema.features[j], table.values[:, j]
    row = observed[np.argpartition(cells[observed], len(observed) // 2)[len(observed) // 2]]
    if not len(others := observed[cells[observed] != cells[row]]):
        return row, []
    other = others[np.argpartition(np.abs(cells[others] - cells[row]), len(others) // 2)[len(others) // 2]]
    unit = "day since 1970" if feature.date_order else feature.unit
    return row, [_Covariate(Term("", feature.name, 0, unit=unit, is_private=not is_shown), j, other)]


def _level_covariates(table: Table, j: int, observed: np.ndarray, is_shown: bool) -> tuple[int, list[_Covariate]]:
    """The reference is the first level that may be named."""
    feature, cells = table.schema.features[j], table.values[:, j]
    codes, firsts = np.unique(cells[observed].astype(np.intp), return_index=True)
    may_show = shown_levels(table, np.nan_to_num(cells, nan=len(feature.levels)).astype(np.intp))[codes] & is_shown
    base = may_show.argmax()
    found = []
    for i in np.delete(np.arange(len(codes)), base):
        name, against = f"{feature.name} = {feature.levels[codes[i]]}", feature.levels[codes[base]]
        term = Term("", name, 0, reference=against, is_private=not may_show[i])
        found.append(_Covariate(term, j, observed[firsts[i]], float(codes[i])))
    return observed[firsts[base]], found


def _gap_covariate(table: Table, j: int, is_shown: bool) -> Iterator[_Covariate]:
    if (is_gap := np.isnan(table.values[:, j])).any():
        is_private = not (is_shown and shown_levels(table, is_gap.astype(np.intp))[1])
        term = Term("", f"{table.schema.features[j].name} is missing", 0, is_private=is_private)
        yield _Covariate(term, j, int(is_gap.argmax()), np.nan)


def _coefficients(fitted: FittedModel, table: Table, reference: np.ndarray, covariates: list[_Covariate]) -> np.ndarray:
    """(1 + covariates, outcomes), with the intercepts first."""
    changes = [(0, reference[0]), *((covariate.column, covariate.row) for covariate in covariates)]
    blocks = []
    for block in row_blocks(len(changes), len(reference)):
        source_rows = np.tile(reference, (len(changes[block]), 1))
        for i, (column, row) in enumerate(changes[block]):
            source_rows[i, column] = row
        blocks.append(_outcomes(fitted, _cells_of(table.inputs, source_rows)))
    at_reference, *changed = np.vstack(blocks)

    intercept, slopes, at_zero = at_reference.copy(), [], {}
    for covariate, outcome in zip(covariates, changed, strict=True):
        j, difference = covariate.column, outcome - at_reference
        if covariate.code is None:
            start = table.values[reference[j], j]
            slopes.append(difference / (table.values[covariate.row, j] - start))
            at_zero[j] = -slopes[-1] * start  # the change from the reference cell to 0
            intercept += at_zero[j]
        else:
            slopes.append(difference - at_zero.get(j, 0))
    return np.array([intercept, *slopes])


def _cells_of(inputs: Inputs, source_rows: np.ndarray) -> Inputs:
    """New rows, in which each cell comes from the row that `source_rows` names for it."""
    given = {
        feature.name: inputs.given[feature.name].take(source_rows[:, j]).reset_index(drop=True)
        for j, feature in enumerate(inputs.features)
        if feature.name in inputs.given
    }
    return replace(inputs, values=np.take_along_axis(inputs.values, source_rows, axis=0), given=given)


def _outcomes(fitted: FittedModel, inputs: Inputs) -> np.ndarray:
    return fitted.objective.outcome_values(fitted.model, fitted.scores(inputs))


def _reproduces(
    fitted: FittedModel, table: Table, covariates: list[_Covariate], coefficients: np.ndarray, is_log_odds: bool
) -> bool:
    inputs = table.inputs.take(np.linspace(0, len(table.target) - 1, _CHECKED_ROWS).astype(np.intp))
    actual = _outcomes(fitted, inputs)
    design = np.column_stack([np.ones(len(inputs)), *(covariate.values(inputs.values) for covariate in covariates)])
    is_accurate = ~(np.abs(actual) > _WIDEST_LOG_ODDS) if is_log_odds else np.ones(actual.shape, dtype=bool)
    errors = np.abs(design @ coefficients - actual)[is_accurate]
    allowed = _TOLERANCE * np.ptp(actual[is_accurate]) + 1e-9 * np.abs(actual[is_accurate]) if len(errors) else 0
    return bool(np.isfinite(coefficients).all() and (errors <= allowed).all())


def _half_widths(fitted: FittedModel, table: Table, covariates: list[_Covariate]) -> np.ndarray | None:
    """Half the width of each coefficient's 95% Wald interval. Imputed numbers count as known, and their gaps get NaN.

    Only a built-in model has them, without a penalty and on rows that are independent.
    """
    preprocessor, model = fitted.preprocessor, fitted.model
    is_built_in = isinstance(model, table.task.learning.linear_model)
    if not (is_built_in and preprocessor) or model.is_penalised or table.groups is not None or table.times is not None:
        return None
    X, numbers = table.values.copy(), preprocessor.number_columns
    X[:, numbers] = preprocessor.numbers.imputed(X[:, numbers])
    design = np.column_stack([np.ones(len(X)), *(covariate.values(X) for covariate in covariates)])
    # Standardised columns keep the inverse accurate. `to_table` maps their coefficients back to the table's units.
    varies = np.append(True, np.ptp(design[:, 1:], axis=0) > 0)
    design = design[:, varies]
    mean, sd = np.append(0, design[:, 1:].mean(axis=0)), np.append(1, design[:, 1:].std(axis=0))
    design -= mean
    design /= sd
    to_table = np.diag(1 / sd)
    to_table[0] -= mean / sd
    covariance = fitted.objective.covariance(design, _outcomes(fitted, table.inputs)[:, 0], table)
    half_widths = np.full(len(varies), np.nan)
    half_widths[varies] = NormalDist().inv_cdf(0.975) * np.sqrt(np.diag(to_table @ covariance @ to_table.T).clip(0))
    return half_widths
