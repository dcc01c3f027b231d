"""`python -m benchmarks.bad_inputs [COUNT [FIRST]]`: damaged tables and params must give a result or our own error."""

import contextlib
import faulthandler
import io
import json
import math
import random
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from pathlib import Path

import pandas as pd
import yaml

import heldout
from benchmarks.bad_tables import bad_file, bad_frame, damage_bytes, odd_frame
from heldout.commands.predict import predictions_csv
from heldout.project import paths
from heldout.project.params import load_params
from heldout.project.scaffold import fixed_files
from heldout.project.validation import validate
from stages import download, mark_missing, prepare, report, score, split, train
from tests.studies import ROOT, default_params

HANG_SECONDS = 60
LONGEST_MESSAGE = 1200
VALUES = [
    None, True, False, 0, -1, 1, 2, 3, 9, 0.5, 0.001, 0.999, 1e-30, 1e30, 10**30, math.nan, math.inf, "", " ", "auto",
    "x1", "x2", "label", "when", "site", "kernel", "brier", "roc_auc", "raw", "tab", "space", ",", "²", "os.system",
    "a.b", "builtin:x", "sklearn.svm.SVR", "../x", "data/input", "data/input/\0", "data/input/table", "utf-16", "idna",
    "cp1252", [], {}, [[]], [0], [1], ["x1"], ["when"], ["site", "x1"], [1, 2, 3], [None], [0.01, 0.5], ["splines"],
    ["scale"], {"C": []}, {"C": [1, 100]}, {"density": ["kernel", "x"]}, {1: 2}, {"<<": 1}, {"model": "naive_bayes"},
]  # fmt: skip
KEYS = {
    "table": [
        "positive", "drop", "keep", "categorical", "numeric", "group", "time", "external", "independent",
        "missing_markers", "header", "separator", "encoding", "sheet", "zero_is_missing",
    ],
    "classifier": [
        "input", "preprocess", "tune", "tune_metric", "folds", "without", "C", "density", "of", "settings",
        "random_state",
    ],
}  # fmt: skip
PEERS = ["tree.DecisionTreeClassifier", "neighbors.KNeighborsClassifier", "svm.SVC", "naive_bayes.GaussianNB"]
METRICS = ["accuracy", "balanced_accuracy", "roc_auc", "brier", "log_loss", "average_precision"]
TABLE, EXTERNAL = paths.INPUT / "table", paths.INPUT / "external"


def bad_params(rng, columns):
    """Mostly sound, so that most cases get past the checks of params."""
    params = default_params()
    table = {"source": TABLE.as_posix(), "label": rng.choice(["label"] * 20 + [2, 4])}
    sound = {"time": "when", "group": "site", "keep": ["when"], "drop": ["site"]} if "when" in columns else {}
    sound |= {"external": EXTERNAL.as_posix(), "zero_is_missing": ["x1"], "independent": True}
    table |= {key: value for key, value in sound.items() if rng.random() < 0.2}
    choices = params["classifiers"] | {"peer": {"model": f"sklearn.{rng.choice(PEERS)}"}}
    classifiers = {name: choices[name] for name in rng.sample(list(choices), rng.choice([1, 2, 3]))}
    if rng.random() < 0.05:
        classifiers["stack"] = {"model": "stack"}
    params |= {"dataset": "table", "datasets": {"table": table}, "classifiers": classifiers}
    params["split"] |= {"trials": rng.choice([1, 2, 3]), "stratify": rng.random() < 0.7}
    params["split"]["learning_curve"] = rng.choice([[]] * 6 + [[0.1, 0.5]])
    params["score"]["metric"] = rng.choice(METRICS)
    params["score"]["subgroups"] = [name for name in ("x1", "when", "site") if name in columns and rng.random() < 0.2]

    sections = [(params, []), (params["split"], []), (params["score"], []), (classifiers, ["a b", 1, "a.b"])]
    sections += [(table, KEYS["table"])] * 4 + [(entry, KEYS["classifier"]) for entry in classifiers.values()]
    for _ in range(rng.choice([0, 0, 0, 0, 1, 1, 2])):
        section, optional = rng.choice(sections)
        key = rng.choice([*section, *optional, "unknown"])
        section[key] = rng.choice(VALUES)
        if rng.random() < 0.1:
            del section[key]
    return params


def run_stages(rng, frame, external, params):
    for path, content in (fixed_files() | {paths.PINS: b""}).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    text = yaml.safe_dump(params, sort_keys=False).encode()
    paths.PARAMS.write_bytes(damage_bytes(text, rng) if rng.random() < 0.05 else text)
    paths.INPUT.mkdir(parents=True, exist_ok=True)
    TABLE.write_bytes(bad_file(frame, rng))
    EXTERNAL.write_bytes(bad_file(external, rng))
    params = load_params()
    validate(params)
    for stage in (download, prepare, mark_missing, split):
        stage.main(params)
    for name in params.models:
        train.main(params, name)
    score.main(params)
    for path in paths.METRICS.glob("*.json"):
        figures = json.loads(path.read_text()).values()
        assert all(value is None or math.isfinite(value) for value in figures), path.read_text()
    report.main(params)
    predictions_csv(next(iter(params.models)), EXTERNAL)


def run_compare(rng, frame, external, params, keys):
    frame, external = (odd_frame(own, rng) if rng.random() < 0.5 else own for own in (frame, external))
    keys = {key: value for key, value in keys.items() if key != "source"}
    keys |= {"external": external} if keys.get("external") == EXTERNAL.as_posix() else {}
    sections = {name: params[name] for name in ("classifiers", "split", "score") if name in params}
    study = heldout.compare(frame, **{"label": "label"} | keys, **sections)
    for name in ("leaderboard", "comparisons", "trials", "predictions", "external", "subgroups", "thresholds"):
        assert isinstance(getattr(study, name), pd.DataFrame)
    assert study.verdict
    study.report(Path("report.html"))
    study.predictor().predict(external)


def try_case(seed):
    """Run one case through the stages' own code or `compare`, and say how it ended. Any other ending raises."""
    rng = random.Random(seed)
    frame = bad_frame(rng)
    cut = max(1, len(frame) * 3 // 4)
    frame, external = frame[:cut], rng.choice([frame[cut - 1 :]] + [frame[cut:]] * 5 * (cut > 1) + [bad_frame(rng)])
    params = bad_params(rng, frame.columns)
    datasets = params.get("datasets")
    keys = datasets.get("table") if isinstance(datasets, dict) else None
    silent = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "These predictions are in doubt")
        try:
            with contextlib.redirect_stdout(silent), contextlib.redirect_stderr(silent):
                if keys and rng.random() < 0.4:
                    run_compare(rng, frame, external.reset_index(drop=True), params, keys)
                else:
                    run_stages(rng, frame, external, params)
        except heldout.HeldoutError as error:
            if len(str(error)) > LONGEST_MESSAGE:
                raise AssertionError(f"a long message: {error}") from None
            return "error"
    return "result"


if __name__ == "__main__":
    count, first = (int(word) for word in [*sys.argv[1:], *["2000", "0"][len(sys.argv) - 1 :]])
    endings = Counter()
    faulthandler.enable()
    for seed in range(first, first + count):
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        try:
            endings[try_case(seed)] += 1
        except Exception as error:
            endings["fault"] += 1
            place = [
                step
                for step in traceback.extract_tb(error.__traceback__)
                if step.filename.startswith(str(ROOT)) and ".venv" not in step.filename
            ]
            print(f"case {seed}, {Path(place[-1].filename).name}:{place[-1].lineno}: {error!r:.200}", flush=True)
    print(dict(endings))
    sys.exit(bool(endings["fault"]))
