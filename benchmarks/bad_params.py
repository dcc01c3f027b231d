"""Params for a table of `bad_tables`, and wrong values to put into them."""

import math

from heldout.project import paths
from tests.studies import default_params

TABLE, EXTERNAL = paths.INPUT / "table", paths.INPUT / "external"
VALUES = [
    None, True, False, 0, -1, 1, 2, 3, 9, 0.5, 0.001, 0.999, 1e-30, 1e30, 10**30, math.nan, math.inf, "", " ", "auto",
    "x1", "x2", "label", "when", "site", "kernel", "brier", "roc_auc", "raw", "tab", "space", ",", "²", "os.system",
    "a.b", "builtin:x", "sklearn.svm.SVR", "../x", "data/input", "data/input/\0", "data/input/table", "utf-16", "idna",
    "cp1252", [], {}, [[]], [0], [1], ["x1"], ["when"], ["site", "x1"], [1, 2, 3], [None], [0.01, 0.5], ["splines"],
    ["scale"], {"C": []}, {"C": [1, 100]}, {"density": ["kernel", "x"]}, {1: 2}, {"<<": 1}, {"model": "naive_bayes"},
    "w", "note", "guess", ["note"], ["label"], "regression", "classification", "rmse", "r2", "cost", "f1", "logistic",
    "math.sqrt", "sklearn.metrics.f1_score", {"column": "x1"}, {"false_positive": 1}, {"false_positive": 0, "a": 1},
]  # fmt: skip
DATASET_KEYS = [
    "positive", "drop", "keep", "categorical", "numeric", "group", "time", "external", "independent", "task", "text",
    "weight", "missing_markers", "header", "separator", "encoding", "sheet", "zero_is_missing",
]  # fmt: skip
MODEL_KEYS = [
    "input", "preprocess", "tune", "tune_metric", "folds", "without", "only", "column", "C", "density", "of",
    "settings", "random_state", "learning_rate",
]  # fmt: skip
# By the section of params.yaml that lists the models.
ESTIMATORS = {
    "classifiers": ["tree.DecisionTreeClassifier", "neighbors.KNeighborsClassifier", "svm.SVC"],
    "regressors": ["tree.DecisionTreeRegressor", "neighbors.KNeighborsRegressor", "svm.SVR", "linear_model.Ridge"],
}  # fmt: skip
METRICS = {
    "classifiers": [
        "accuracy", "balanced_accuracy", "roc_auc", "brier", "log_loss", "average_precision", "f1", "mcc", "cost",
        "sklearn.metrics.cohen_kappa_score",
    ],
    "regressors": ["rmse", "rmse", "mae", "r2", "sklearn.metrics.median_absolute_error"],
}  # fmt: skip
SLOW_MODELS = ["boosting", "forest", "neural_net", "kernel_ridge", "stack"]


def sound_params(rng, frame):
    """A random choice among the keys that suit the table."""
    section = "regressors" if frame.label.dtype.kind == "f" else "classifiers"
    dataset = _dataset(rng, frame.columns, section)
    models = _models(rng, frame.columns, section, "weight" in dataset)
    split = {"trials": rng.choice([1, 2, 2, 3, 3, 3, "auto"]), "test_fraction": 0.2, "seed": 0}
    split |= _some(rng, frame.columns, {"stratify": False, "learning_curve": [0.1, 0.5], "column": "site"}, 0.15)
    score = {"metric": rng.choice(METRICS[section])}
    score["subgroups"] = [name for name in ("x1", "when", "site") if name in frame and rng.random() < 0.2]
    score |= _some(rng, frame.columns, {"reference": rng.choice(list(models))}, 0.2)
    if score["metric"] == "cost":
        score["costs"] = {"false_positive": rng.choice([1, 1, 1e-9, 1e30]), "false_negative": 20}
    return {"dataset": "table", "datasets": {"table": dataset}, "split": split, section: models, "score": score}


def damage_params(params, rng):
    """Set or remove one or two keys at random."""
    models = params.get("classifiers") or params["regressors"]
    # Each part of the params, with the keys that it may have besides those that it has.
    parts = [(params, ["classifiers", "regressors"]), (models, ["a b", 1, "a.b"])]
    parts += [(params["split"], ["column", "stratify", "learning_curve"])]
    parts += [(params["score"], ["costs", "reference", "rope", "threshold", "importance"])] * 2
    parts += [(params["datasets"]["table"], DATASET_KEYS)] * 4 + [(entry, MODEL_KEYS) for entry in models.values()]
    for _ in range(rng.choice([1, 1, 2])):
        part, optional = rng.choice(parts)
        key = rng.choice([*part, *optional, "unknown"])
        part[key] = rng.choice(VALUES)
        if rng.random() < 0.1:
            del part[key]


def _dataset(rng, columns, section):
    dataset = {"source": TABLE.as_posix(), "label": "label"}
    dataset |= _some(rng, columns, {"time": "when", "group": "site", "keep": ["when"], "drop": ["site"]}, 0.15)
    dataset |= _some(rng, columns, {"external": EXTERNAL.as_posix(), "zero_is_missing": ["x1"]}, 0.2)
    dataset |= _some(rng, columns, {"independent": rng.choice([True, False, "auto"])}, 0.4)
    dataset |= _some(rng, columns, {"task": "regression" if section == "regressors" else "classification"}, 0.3)
    return dataset | _some(rng, columns, {"weight": "w", "text": ["note"]}, 0.7)


def _models(rng, columns, section, has_weights):
    choices = {"peer": {"model": f"sklearn.{rng.choice(ESTIMATORS[section])}"}}
    if section == "classifiers":
        choices |= {"logistic": {"model": "logistic"}, "tuned": {"model": "logistic", "tune": {"C": [0.1, 1]}}}
        choices |= {} if has_weights else default_params()["classifiers"]
    else:
        choices |= {"linear": {"model": "linear"}, "narrow": {"model": "linear", "only": ["x1"]}}
    models = {name: choices[name] for name in rng.sample(list(choices), rng.choice([1, 2, 2, 3]))}
    if rng.random() < 0.25:
        models["slow"] = {"model": rng.choice(SLOW_MODELS)}
    if "guess" in columns:
        models = rng.choice([models, models, {}]) | {"given": {"column": "guess"}}
    next(iter(models.values())).update(_some(rng, columns, {rng.choice(["only", "without"]): ["x1"]}, 0.1))
    return models


def _some(rng, columns, keys, share):
    """A random share of the keys, without those that name an optional column which this table lacks."""
    absent = [value for name in {"when", "site", "w", "note"} - set(columns) for value in (name, [name])]
    return {key: value for key, value in keys.items() if rng.random() < share and value not in absent}
