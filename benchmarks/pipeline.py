"""The R study's four classifiers, beside the same study as a plain pandas and scikit-learn pipeline."""

import json
import shutil
import sys
from functools import partial

import pandas as pd
import yaml

from benchmarks.measure import HEADER, check_agreement, compare_script, in_turn, measure, row
from tests.helpers import metrics_of
from tests.studies import R_STUDY, ROOT, make_study, run, write_params

REFERENCE, ZERO_IS_MISSING = ROOT / "tests/r_reference/table.csv", ["x3", "x4", "x6", "x8"]


def against_baseline(folder):
    """The plain pipeline has no report, so ours runs as far as `score`."""
    yield HEADER
    study, baseline = folder / "study", folder / "baseline"
    params = make_study(study, pd.read_csv(REFERENCE), zero_is_missing=ZERO_IS_MISSING)
    make_baseline(baseline)
    piped, called, plain = in_turn(
        partial(measure, study, "dvc", "repro", "-f", "score"),
        partial(measure, study, sys.executable, "-c", compare_script(params)),
        partial(measure, baseline, "dvc", "repro", "-f"),
    )
    theirs = json.loads((baseline / "metrics/scores.json").read_text()).values()
    for name, figures in zip(R_STUDY, theirs, strict=True):
        check_agreement(name, metrics_of(study, name)["accuracy"], figures["accuracy"])
    yield row("The R study's four through `dvc repro score`, 768 rows", piped, "plain pipeline", plain)
    yield row("The same through `compare`", called, "plain pipeline", plain)


def make_baseline(folder):
    shutil.copytree(ROOT / "benchmarks/baseline", folder)
    shutil.copyfile(REFERENCE, folder / "table.csv")
    params = yaml.safe_load((folder / "params.yaml").read_text())
    params["data"]["target"], params["missing"]["columns"] = "label", ZERO_IS_MISSING
    write_params(folder, params)
    run(folder, "git", "init", "--quiet")
    run(folder, "dvc", "init", "--quiet")
    shutil.copyfile(ROOT / ".dvc/config", folder / ".dvc/config")
