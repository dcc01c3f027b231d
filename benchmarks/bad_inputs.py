"""`python -m benchmarks.bad_inputs [COUNT [FIRST]]`: damaged tables and params must give a result or our own error.

A run of few cases also prints each error's message, and a run of one case shows a fault's traceback.
"""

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
from benchmarks.bad_params import EXTERNAL, TABLE, damage_params, sound_params
from benchmarks.bad_tables import bad_file, bad_frame, damage_bytes, odd_frame
from heldout.commands.predict import predictions_csv
from heldout.project import paths
from heldout.project.params import load_params
from heldout.project.scaffold import fixed_files
from heldout.project.validation import validate
from stages import download, mark_missing, prepare, report, score, split, train
from tests.studies import ROOT

HANG_SECONDS = 120
FEW_CASES = 100
LONGEST_MESSAGE = 1200
TABLES = (
    "leaderboard", "comparisons", "trials", "predictions", "external", "subgroups", "thresholds", "importance",
)  # fmt: skip


def run_stages(rng, frame, external, params, damaged):
    text = yaml.safe_dump(params, sort_keys=False).encode()
    paths.PARAMS.write_bytes(damage_bytes(text, rng) if damaged == "params" and rng.random() < 0.1 else text)
    paths.INPUT.mkdir(parents=True, exist_ok=True)
    for path, rows in (TABLE, frame), (EXTERNAL, external):
        path.write_bytes(bad_file(rows, rng) if damaged == "source" else rows.to_csv(index=False).encode())
    params = load_params()
    for path, content in (fixed_files(params.task) | {paths.PINS: b""}).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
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


def run_compare(rng, frame, external, params, keys, damaged):
    if damaged == "source":
        frame, external = (odd_frame(rows, rng) if rng.random() < 0.7 else rows for rows in (frame, external))
    keys = {key: value for key, value in keys.items() if key != "source"}
    keys |= {"external": external} if keys.get("external") == EXTERNAL.as_posix() else {}
    sections = {name: params[name] for name in ("classifiers", "regressors", "split", "score") if name in params}
    study = heldout.compare(frame, **{"label": "label"} | keys, **sections)
    for name in TABLES:
        assert isinstance(getattr(study, name), pd.DataFrame)
    assert study.verdict
    study.report(Path("report.html"))
    study.predictor().predict(external)


def try_case(seed):
    """Run one case through the stages' own code or `compare`, and say how it ended. Any other ending raises."""
    rng = random.Random(seed)
    frame = bad_frame(rng)
    cut = max(1, len(frame) * 3 // 4)
    frame, external = frame[:cut], rng.choice([frame[cut - 1 :]] + [frame[cut:]] * 12 * (cut > 1) + [bad_frame(rng)])
    params = sound_params(rng, frame)
    # Every table is awkward. One more kind of damage at most lets enough cases reach the later stages.
    damaged = rng.choice(["nothing", "nothing", "source", "params"])
    if damaged == "params":
        damage_params(params, rng)
    datasets = params.get("datasets")
    keys = datasets.get("table") if isinstance(datasets, dict) else None
    silent = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "These predictions are in doubt")
        try:
            with contextlib.redirect_stdout(silent), contextlib.redirect_stderr(silent):
                if keys and rng.random() < 0.4:
                    run_compare(rng, frame, external.reset_index(drop=True), params, keys, damaged)
                else:
                    run_stages(rng, frame, external, params, damaged)
        except heldout.HeldoutError as error:
            if len(str(error)) > LONGEST_MESSAGE:
                raise AssertionError(f"a long message: {error}") from None
            return f"error: {error}"
    return "result"


if __name__ == "__main__":
    count, first = (int(word) for word in [*sys.argv[1:], *["2000", "0"][len(sys.argv) - 1 :]])
    endings = Counter()
    faulthandler.enable()
    for seed in range(first, first + count):
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        try:
            ending = try_case(seed)
            endings[ending.partition(":")[0]] += 1
            if count <= FEW_CASES:
                print(f"case {seed}, {ending}", flush=True)
        except Exception as error:
            if count == 1:
                raise
            endings["fault"] += 1
            place = [
                step
                for step in traceback.extract_tb(error.__traceback__)
                if step.filename.startswith(str(ROOT)) and ".venv" not in step.filename
            ]
            print(f"case {seed}, {Path(place[-1].filename).name}:{place[-1].lineno}: {error!r:.200}", flush=True)
    print(dict(endings))
    sys.exit(bool(endings["fault"]))
