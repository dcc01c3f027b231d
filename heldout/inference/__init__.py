"""From held-out predictions to scores, confidence intervals and verdicts, for any task.

One interval passes through these modules, in this order:

    held_out_rows   the test rows of all trials, and which of them vary independently
    metric          a metric in each trial, and each row's influence on it
    influence       those influences added up by row or group; two models' can be subtracted
    variance        the variance of the mean over trials
    intervals       the 95% confidence interval
    comparisons     verdicts on pairs of models
    standings       which models could be the best, and which to use

`evaluation` calls them for a whole study and fills in `results`. docs/methods.md derives the formulas.
"""
