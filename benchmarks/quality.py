"""The default models on a folder of tables, beside published AutoML results, scikit-learn's defaults and FLAML.

HELDOUT_TABLES names the folder. Its CSV files have the label last. A table's error is 1 - ROC AUC for two classes, the
log loss for more, and the RMSE for a number, as a mean over ten folds.
"""

import importlib.util
import os
import statistics
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from threadpoolctl import threadpool_limits

import heldout

FOLDS = 10
# The median framework's error in the AutoML benchmark's 2021 run (Gijsbers et al. 2024), by OpenML's names.
PUBLISHED_CLASSIFICATION = {
    "blood-transfusion-service-center": 1 - 0.7557,
    "cmc": 0.8951,
    "credit-g": 1 - 0.7914,
    "phoneme": 1 - 0.9685,
    "qsar-biodeg": 1 - 0.9331,
    "vehicle": 0.3609,
}
PUBLISHED_REGRESSION = {
    "abalone": 2.082,
    "Moneyball": 21.01,
    "pol": 3.825,
    "quake": 0.1891,
    "sensory": 0.6873,
    "space_ga": 0.09999,
}
PLAIN_CLASSES = {"boosting": "HistGradientBoosting", "forest": "ExtraTrees"}
HEADER = [
    "Table",
    "Error of stack",
    "Best other default",
    "Median framework",
    "Error ratio",
    *(f"{name}, over a plain {kind}" for name, kind in PLAIN_CLASSES.items()),
    "FLAML",
    "CPU s per fold, ours / FLAML",
]


def default_quality(folder, only=None):
    """`only` lists the tables to run, by their names without .csv."""
    yield HEADER
    tables = sorted(Path(os.environ["HELDOUT_TABLES"]).glob("*.csv")) if os.environ.get("HELDOUT_TABLES") else []
    if not tables:
        yield ["skipped: HELDOUT_TABLES names no folder of CSV files", *[""] * (len(HEADER) - 1)]
    ratios = []
    for path in (path for path in tables if only is None or path.stem in only):
        frame = pd.read_csv(path)
        errors, metric, tests, seconds = run_defaults(path, frame)
        ours, other = errors.pop("stack"), min(errors, key=errors.get)
        published = ["", ""]
        if median := (PUBLISHED_CLASSIFICATION | PUBLISHED_REGRESSION).get(path.stem):
            ratios.append(ours / median)
            published = [f"{median:.4g}", f"{ratios[-1]:.3f}"]
        suffix = "Regressor" if metric == "rmse" else "Classifier"
        plain = [
            f"{errors[name] / peer_error(getattr(ensemble, kind + suffix)(random_state=0), frame, tests, metric):.2f}"
            for name, kind in PLAIN_CLASSES.items()
        ]
        flaml = run_flaml(frame, tests, metric, seconds)
        yield [path.stem, f"{ours:.4g}", f"{errors[other]:.4g} ({other})", *published, *plain, *flaml]
    if ratios:
        yield ["Geometric mean", "", "", "", f"{statistics.geometric_mean(ratios):.3f}", *[""] * (len(HEADER) - 5)]


def run_defaults(path, frame):
    """Each default's error, the metric, each fold's test rows, and the study's CPU time per fold, on one core."""
    label = frame.iloc[:, -1]
    is_number = path.stem in PUBLISHED_REGRESSION or (label.dtype.kind == "f" and label.nunique() > 30)
    metric = "rmse" if is_number else "roc_auc" if label.nunique() == 2 else "log_loss"
    options = {"split": {"trials": FOLDS, "test_fraction": 1 / FOLDS}, "score": {"metric": metric, "importance": False}}
    options["task"] = "regression" if is_number else "classification"
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"
    start = time.process_time()
    study = heldout.compare(path, frame.shape[1], independent=True, **options)
    seconds = (time.process_time() - start) / FOLDS
    model = "regressor" if is_number else "classifier"
    means = study.trials.groupby(model)[metric].mean()
    tests = [rows.row.to_numpy() for _, rows in study.predictions.query(f"{model} == 'stack'").groupby("trial")]
    return (1 - means if metric == "roc_auc" else means).to_dict(), metric, tests, seconds


def peer_error(estimator, frame, tests, metric):
    """The error of another estimator on the same folds, with each category as indicators."""
    X = pd.get_dummies(frame.iloc[:, :-1], dtype=float).to_numpy(float)
    y = frame.iloc[:, -1].to_numpy(float) if metric == "rmse" else frame.iloc[:, -1].factorize()[0]
    errors = []
    for test in tests:
        train = np.setdiff1d(np.arange(len(y)), test)
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            estimator.fit(X[train], y[train])
            if metric == "rmse":
                errors.append(root_mean_squared_error(y[test], estimator.predict(X[test])))
            elif metric == "roc_auc":
                errors.append(1 - roc_auc_score(y[test], estimator.predict_proba(X[test])[:, 1]))
            else:
                errors.append(log_loss(y[test], estimator.predict_proba(X[test]), labels=np.unique(y)))
    return np.mean(errors)


def run_flaml(frame, tests, metric, our_seconds):
    """FLAML's error with twice our CPU time, and the time per fold that each really took."""
    if not importlib.util.find_spec("flaml"):
        return ["skipped: `pip install 'flaml[automl]'`", f"{our_seconds:.1f}"]
    from flaml import AutoML

    task, start = "regression" if metric == "rmse" else "classification", time.process_time()
    options = {"task": task, "metric": metric, "time_budget": 2 * our_seconds, "n_jobs": 1, "seed": 0, "verbose": 0}
    error = peer_error(AutoML(**options), frame, tests, metric)
    return [f"{error:.4g}", f"{our_seconds:.1f} / {(time.process_time() - start) / len(tests):.1f}"]
