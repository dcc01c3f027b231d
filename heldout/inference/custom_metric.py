"""A user's function or scikit-learn scorer as a metric like any other.

Nothing is known of its formula, so its influence comes from a grouped jackknife: leave out one block of rows at a time,
and see how far the value moves.
"""

import inspect
import pkgutil
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from heldout.core.errors import HeldoutError
from heldout.core.predictions import Predictions
from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.intervals import UNBOUNDED
from heldout.inference.metric import MetricDefinition, MetricValues, Needs, ratio, trial_by_trial

_BLOCKS = 40  # each costs a call per trial and model; with so many, an interval is about 4% wider than it must be
_CONVENTION = (
    "A metric is a function of (y_true, y_pred), or a scorer from sklearn.metrics.make_scorer. Classes reach it as "
    "numbers from 0, and the positive one of two is 1."
)

# From the target, the predictions and the weights, if there are any, to the metric's value.
_Call = Callable[[np.ndarray, Predictions, np.ndarray | None], float]


class ProbeRows(NamedTuple):
    """A made-up target, with predictions that are better and worse by any sensible metric."""

    target: np.ndarray
    good: Predictions
    poor: Predictions


@dataclass(frozen=True, kw_only=True)
class CustomMetric(MetricDefinition):
    """Its title is the function's name."""

    call: _Call

    def score(self, target: np.ndarray, predictions: Predictions, weights: np.ndarray | None = None) -> float:
        """The user's function is called just once here."""
        return self.call(target, predictions, weights) if len(target) and self.applies_to(predictions) else np.nan


def custom_metric(given: Any, where: str, probe: ProbeRows) -> CustomMetric:
    """`given` is a function, a scorer or the import path of either, and `where` is its key, for errors.

    It is tried on the probe's rows, which finds most faults early and shows whether a function is a gain or a loss.
    """
    function = _imported(given, where) if isinstance(given, str) else given
    parameters = _parameters(function, where)
    needs = _needs(function, parameters) if probe.good.scores.shape[1] else "predictions"
    call = partial(_call, function, parameters, needs, where)
    good, poor = (call(probe.target, predictions, None) for predictions in (probe.good, probe.poor))
    if parameters[0] == "estimator":
        direction = 1  # scikit-learn's convention, by which a scorer negates a loss
    elif abs(good - poor) > 0:
        direction = 1 if good > poor else -1
    else:
        raise HeldoutError(f"{where} gives {good:g} for good predictions and {poor:g} for poor ones. {_CONVENTION}")
    return CustomMetric(
        title=_name(given, function),
        direction=direction,
        needs=needs,
        limits=UNBOUNDED,
        has_units=True,
        function=partial(_jackknife, call),
        blocks=_BLOCKS,
        call=call,
    )


def _jackknife(call: _Call, rows: HeldOutRows, predictions: Predictions) -> MetricValues:
    """A block's influence is (1 - its share) (value - value without it). Its rows get that by their weights."""

    def value_on(entries: np.ndarray) -> float:
        weights = None if rows.given_weights is None else rows.weights[entries]
        return call(rows.target[entries], predictions.take(entries), weights)

    def measure(span: slice) -> tuple[float, np.ndarray, np.ndarray]:
        entries, block = np.arange(span.start, span.stop), rows.units[span] % _BLOCKS
        shares = rows.weights[span] / rows.weights[span].sum()
        block_shares, value = np.bincount(block, shares), value_on(entries)
        without = np.array(
            [value_on(entries[block != b]) if 0 < s < 1 - 1e-9 else value for b, s in enumerate(block_shares)]
        )
        influence = np.nan_to_num((1 - block_shares) * (value - without))
        by_row = shares * ratio(influence, block_shares)[block]
        # For lack of a formula, one row is taken to move the value by its share of it.
        return value, by_row - shares * by_row.sum(), shares * np.nan_to_num(max(abs(value), np.abs(influence).max()))

    values = trial_by_trial(rows, measure)
    return MetricValues(values.by_trial, values.influence, values.leverage, _classes(rows, predictions))


def _classes(rows: HeldOutRows, predictions: Predictions) -> list[np.ndarray]:
    """Any class may be one of the function's denominators, so a subgroup needs enough rows of each."""
    return [rows.target == label for label in np.unique(rows.target)] if predictions.scores.shape[1] else []


def _call(
    function: Any,
    parameters: list[str],
    needs: Needs,
    where: str,
    target: np.ndarray,
    predictions: Predictions,
    weights: Any,
) -> float:
    if weights is not None and "sample_weight" not in parameters:
        raise HeldoutError(f"the table has row weights, but {where} takes no `sample_weight`. Add that parameter.")
    options = {} if weights is None else {"sample_weight": weights}
    try:
        # A function may warn of each small test set, such as one that lacks a class. It would do so hundreds of times.
        with warnings.catch_warnings(action="ignore"):
            if parameters[0] == "estimator":
                value = function(_stand_in(predictions), np.empty((len(target), 0)), target.copy(), **options)
            elif needs != "predictions":
                value = function(target.copy(), _scores(predictions), **options)
            else:
                value = function(target.copy(), predictions.predicted.copy(), **options)
            return float(value) if np.isfinite(value) else np.nan
    except Exception as error:
        if predictions.scores.shape[1] and len(np.unique(target)) < predictions.n_classes:
            return np.nan  # many metrics are undefined on rows that lack a class
        cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0][:200]}".rstrip(".")
        raise HeldoutError(f"{where} failed with {cause}. {_CONVENTION}") from None


def _needs(function: Any, parameters: list[str]) -> Needs:
    """A function shows it in the name of its second parameter, as scikit-learn's do, and a scorer in its repr."""
    is_scorer = parameters[0] == "estimator"
    sign = repr(function) if is_scorer else parameters[1]
    if ("decision_function" if is_scorer else "score") in sign:
        return "scores"
    return "probabilities" if ("predict_proba" if is_scorer else "prob") in sign else "predictions"


def _scores(predictions: Predictions) -> np.ndarray:
    """Probabilities where the model has them: the positive class's of two, or else a column per class."""
    scores = predictions.probabilities if predictions.are_log_odds else predictions.scores.astype(float)
    return scores[:, 0] if predictions.n_classes == 2 else scores


def _stand_in(predictions: Predictions) -> Any:
    """An estimator that answers with these predictions, since a scorer wants an estimator to ask."""
    from sklearn.dummy import DummyClassifier, DummyRegressor

    estimator = DummyClassifier() if predictions.scores.shape[1] else DummyRegressor()

    def predict(X: Any) -> np.ndarray:
        return predictions.predicted.copy()

    def predict_proba(X: Any) -> np.ndarray:
        probabilities = _scores(predictions)
        return np.column_stack([1 - probabilities, probabilities]) if probabilities.ndim == 1 else probabilities

    estimator.predict, estimator.predict_proba = predict, predict_proba
    estimator.classes_ = np.arange(predictions.n_classes)
    return estimator


def _imported(path: str, where: str) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except Exception as error:
        raise HeldoutError(
            f"{where} is {path[:80]!r}, which could not be imported ({type(error).__name__}: {str(error)[:200]}). "
            "Give a function's import path, such as src.metrics.profit."
        ) from None


def _parameters(function: Any, where: str) -> list[str]:
    try:
        parameters = list(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        parameters = []
    if len(parameters) < 2:
        raise HeldoutError(f"{where} is no function of two arguments. {_CONVENTION}")
    return parameters


def _name(given: Any, function: Any) -> str:
    """A name that can head a column. A scorer's repr starts "make_scorer(NAME", and a partial wraps its function."""
    if isinstance(given, str):
        name = given.rpartition(".")[2]
    elif scorer := re.match(r"make_scorer\((\w+)(, greater_is_better=False)?", repr(function)):
        name = ("neg_" if scorer[2] else "") + scorer[1]
    else:
        name = getattr(getattr(function, "func", function), "__name__", "")
    return name if name.isidentifier() else "custom_metric"
