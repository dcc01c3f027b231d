"""Scratch studies, and real commands run in them. The benchmarks use these too."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

ROOT = Path(__file__).parents[1]
R_STUDY = ("gaussian_nb", "gaussian_nb_na", "tuned_nb", "linear_svm")
_UNSET = ("PYTHONDONTWRITEBYTECODE", "PYTHONPATH", "DASK_SCHEDULER_ADDRESS")
ENVIRONMENT = {"LOKY_MAX_CPU_COUNT": "1"}  # starting workers takes longer than most tests' trials
ENVIRONMENT |= {key: value for key, value in os.environ.items() if key not in _UNSET} | {
    "DVC_NO_ANALYTICS": "1",
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
}


def run(folder, *command, check=True, **variables):
    """The command's output and errors together. `check=False` requires that it fails."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=ENVIRONMENT | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        stdin=subprocess.DEVNULL,
        encoding="utf-8",
    )
    if (done.returncode == 0) != check or "Traceback" in done.stdout:
        raise AssertionError(f"{command} ended with {done.returncode}:\n{done.stdout}")
    return done.stdout


def make_table(rows, features=8, classes=2, gaps=0.0, levels=0, seed=0):
    """Skewed measurements in mixed units, from classes of unequal size that overlap.

    `gaps` is the share of missing cells. With `levels`, every feature is cut into that many level codes.
    """
    rng = np.random.default_rng(seed)
    shares = np.linspace(2, 1, classes)
    labels = rng.choice(classes, rows, p=shares / shares.sum())
    values = rng.normal(size=(rows, features)) + rng.normal(0, features**-0.5, (classes, features))[labels]
    if levels:
        values = (values * levels / 5 + levels / 2).clip(0, levels - 1).round()
    else:
        values[:, ::3] = np.exp(values[:, ::3] / 2)
        values = (values * rng.uniform(1, 30, features) + rng.uniform(20, 120, features)).round(3)
    if gaps:
        values[rng.random(values.shape) < gaps] = np.nan
    return values, labels


def make_frame(rows, **options):
    values, labels = make_table(rows, **options)
    frame = pd.DataFrame(values, columns=[f"x{j + 1}" for j in range(values.shape[1])])
    if options.get("levels"):
        frame = "level " + frame.astype(int).astype(str)
    return frame.assign(label=labels)


def drifting_frame():
    """Features that drift slowly, and a label that comes in runs: heldout asks whether such rows are independent."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1200, 4)).cumsum(axis=0).round(2)).add_prefix("x")
    return frame.assign(label=rng.integers(0, 2, 40).repeat(30))


def changes(study, *revisions):
    """What `heldout diff --json` prints, without the start of a process."""
    from heldout.commands.diff import compare_revisions

    with contextlib.chdir(study):
        return compare_revisions(*revisions)


def verdicts(changes, models="classifiers"):
    return {name: entry["verdict"] for name, entry in changes[models].items()}


def default_params():
    return yaml.safe_load((ROOT / "params.yaml").read_text())


def write_params(folder, params):
    (folder / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False))


def make_study(folder, frame=None, classifiers=R_STUDY, zero_is_missing=(), trials=20):
    """A study of `frame`, or else of NHANES, with the default classifiers of those names or a dict of others."""
    run(ROOT, sys.executable, "-m", "heldout", "init", folder)
    params = default_params()
    if frame is not None:
        frame.to_csv(folder / "data/input/table.csv", index=False)
        entry = {"source": "data/input/table.csv", "label": "label", "zero_is_missing": list(zero_is_missing)}
        params |= {"dataset": "table", "datasets": {"table": entry}}
    if not isinstance(classifiers, dict):
        classifiers = {name: params["classifiers"][name] for name in classifiers}
    params["classifiers"] = classifiers
    params["split"]["trials"] = trials
    write_params(folder, params)
    return params


def outputs(folder):
    """The bytes of all that the pipeline wrote."""
    files = [path for part in ("data", "metrics", "plots") for path in (folder / part).rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
