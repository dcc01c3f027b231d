"""The default classifiers on a folder of tables, beside published AutoML results and FLAML.

HELDOUT_TABLES names the folder. Its CSV files have the label last. A table's error is 1 - ROC AUC for two classes
and the log loss for more, as a mean over ten folds.
"""

import importlib.util
import os
import statistics
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score
from threadpoolctl import threadpool_limits

import heldout

FOLDS = 10
# The median framework's error in the AutoML benchmark's 2021 run (Gijsbers et al. 2024), by OpenML's names.
PUBLISHED = {
    "blood-transfusion-service-center": 1 - 0.7557,
    "cmc": 0.8951,
    "credit-g": 1 - 0.7914,
    "phoneme": 1 - 0.9685,
    "qsar-biodeg": 1 - 0.9331,
    "vehicle": 0.3609,
}


def default_quality(folder):
    header = ["Table", "Error of stack", "Best other default", "Median framework", "Error ratio", "FLAML"]
    header += ["CPU s per fold, ours / FLAML", "stack is worse than"]
    yield header
    tables = sorted(Path(os.environ["HELDOUT_TABLES"]).glob("*.csv")) if os.environ.get("HELDOUT_TABLES") else []
    if not tables:
        yield ["skipped: HELDOUT_TABLES names no folder of CSV files", *[""] * (len(header) - 1)]
    ratios = []
    for path in tables:
        frame = pd.read_csv(path)
        errors, beaten_by, tests, seconds = run_defaults(path, frame)
        ours, other = errors.pop("stack"), min(errors, key=errors.get)
        published = ["", ""]
        if median := PUBLISHED.get(path.stem):
            ratios.append(ours / median)
            published = [f"{median:.4f}", f"{ratios[-1]:.3f}"]
        peer = ["skipped: `pip install 'flaml[automl]'`", f"{seconds:.1f}"]
        if importlib.util.find_spec("flaml"):
            error, taken = run_flaml(frame, tests, 2 * seconds)
            peer = [f"{error:.4f}", f"{seconds:.1f} / {taken:.1f}"]
        yield [path.stem, f"{ours:.4f}", f"{errors[other]:.4f} ({other})", *published, *peer, beaten_by or "none"]
    if ratios:
        yield ["Geometric mean", "", "", "", f"{statistics.geometric_mean(ratios):.3f}", "", "", ""]


def cpu_seconds():
    """Of this process and the workers that it has waited for."""
    return sum(os.times()[:4])


def run_defaults(path, frame):
    """Each default's error, those that beat the stack, each fold's test rows, and the study's CPU time per fold."""
    metric = "roc_auc" if frame.iloc[:, -1].nunique() == 2 else "log_loss"
    split, start = {"trials": FOLDS, "test_fraction": 1 / FOLDS}, cpu_seconds()
    study = heldout.compare(path, frame.shape[1], split=split, score={"metric": metric}, independent=True)
    seconds = (cpu_seconds() - start) / FOLDS
    means = study.trials.groupby("classifier")[metric].mean()
    pairs = study.comparisons.query("metric == @metric")
    beaten_by = [*pairs.query("first == 'stack' and verdict == 'worse'").second]
    beaten_by += [*pairs.query("second == 'stack' and verdict == 'better'")["first"]]
    tests = [own.row.to_numpy() for _, own in study.predictions.query("classifier == 'stack'").groupby("trial")]
    return (1 - means if metric == "roc_auc" else means).to_dict(), ", ".join(beaten_by), tests, seconds


def run_flaml(frame, tests, budget):
    """FLAML's error on the same folds, and the CPU time per fold that it really took."""
    from flaml import AutoML

    X, y = frame.iloc[:, :-1].set_axis(range(frame.shape[1] - 1), axis=1), frame.iloc[:, -1].factorize()[0]
    X, is_binary = pd.get_dummies(X, dtype=float).to_numpy(float), y.max() == 1
    errors, start = [], cpu_seconds()
    for test in tests:
        train, automl = np.setdiff1d(np.arange(len(y)), test), AutoML()
        options = {"metric": "roc_auc" if is_binary else "log_loss", "n_jobs": 1, "seed": 0, "verbose": 0}
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            automl.fit(X[train], y[train], task="classification", time_budget=budget, **options)
            p = automl.predict_proba(X[test])
        errors.append(1 - roc_auc_score(y[test], p[:, 1]) if is_binary else log_loss(y[test], p, labels=np.unique(y)))
    return np.mean(errors), (cpu_seconds() - start) / len(tests)
