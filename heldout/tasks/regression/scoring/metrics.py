"""The metrics of regression, as scikit-learn defines them. Nothing here depends on the label's units."""

import numpy as np

from heldout.core.predictions import Predictions
from heldout.inference.held_out_rows import HeldOutRows
from heldout.inference.metric import MetricDefinition, MetricValues, mean_of, ratio


def _mean_loss(rows: HeldOutRows, losses: np.ndarray) -> MetricValues:
    """A loss has no natural size, so a badly predicted row is taken to lie one mean loss from the others."""
    return mean_of(rows, losses, max_row_loss=float(np.average(losses, weights=rows.weights)))


def _mae(rows: HeldOutRows, predictions: Predictions) -> MetricValues:
    return _mean_loss(rows, np.abs(rows.target - predictions.predicted))


def _rmse(rows: HeldOutRows, predictions: Predictions) -> MetricValues:
    """By the chain rule, the influence on sqrt(MSE) is that on MSE over 2 sqrt(MSE)."""
    mse = _mean_loss(rows, (rows.target - predictions.predicted) ** 2)
    rmse = np.sqrt(mse.by_trial)
    influence = mse.influence * rows.repeat_by_trial(ratio(0.5, rmse))
    return MetricValues(
        rmse, influence, mse.leverage * ratio(1, np.sqrt(np.array(rows.mean_over_trials(mse.by_trial))))
    )


def _r2(rows: HeldOutRows, predictions: Predictions) -> MetricValues:
    """1 - MSE / variance, with the variance of each trial's test rows. It is undefined if those all have one label."""
    mse = mean_of(rows, (rows.target - predictions.predicted) ** 2)
    variance = mean_of(rows, (rows.target - rows.repeat_by_trial(mean_of(rows, rows.target).by_trial)) ** 2)
    varies = np.maximum.reduceat(rows.target, rows.starts) > np.minimum.reduceat(rows.target, rows.starts)
    precision = ratio(1, variance.by_trial * varies)
    unexplained = mse.by_trial * precision
    # The quotient rule.
    influence = rows.repeat_by_trial(unexplained) * variance.influence - mse.influence
    leverage = mse.leverage * rows.repeat_by_trial(unexplained)
    return MetricValues(
        np.where(varies, 1 - unexplained, np.nan), influence * rows.repeat_by_trial(precision), leverage
    )


def training_influence_on_mae(rows: HeldOutRows, predictions: Predictions) -> np.ndarray:
    """How far each row moves the MAE by training the other trials' models.

    A regressor follows the mean, so a row raises the predictions for rows like it by its share of its residual. That
    raises their absolute errors if most of them are too high already, as they are for a skewed label. The derivative
    of an absolute error is its sign, which is smoothed here by a straight line in the prediction. The squared error
    needs no such term, being least at the mean.
    """
    shares, residuals = rows.weights / rows.weights.sum(), rows.target - predictions.predicted
    signs, centred = -np.sign(residuals), predictions.predicted - (shares * predictions.predicted).sum()
    slope = ratio((shares * signs * centred).sum(), (shares * centred**2).sum())
    derivative = (shares * signs).sum() + slope * centred
    return rows.training_share * derivative * residuals * shares


METRICS = {
    "rmse": MetricDefinition(title="RMSE", function=_rmse, direction=-1, limits=(0, None), has_units=True),
    "mae": MetricDefinition(title="MAE", function=_mae, direction=-1, limits=(0, None), has_units=True),
    "r2": MetricDefinition(title="R2", function=_r2, limits=(None, 1)),
}
