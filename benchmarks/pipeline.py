"""Whole studies beside the plain pipeline and the plain script, start-up included."""

import json
import shutil
import sys

import pandas as pd
import yaml

from benchmarks.measure import measure, median
from tests.helpers import metrics_of
from tests.studies import R_STUDY, ROOT, default_params, make_frame, make_study, run, write_params

SCORE = ("dvc", "repro", "-f", "score")
WHOLE = ("dvc", "repro", "-f")
REFERENCE, MARKED = ROOT / "tests/r_reference/table.csv", ["x3", "x4", "x6", "x8"]
HEADER = ["Work", "heldout", "Peer", "Its time", "Ratio", "Peak MB, ours / its"]
# The two pipelines draw different splits, and a mean of 20 trials on 768 rows moves by about 0.007 with them.
AGREEMENT = 0.03


def make_baseline(folder, table, label, marked):
    shutil.copytree(ROOT / "benchmarks/baseline", folder)
    shutil.copyfile(table, folder / "table.csv")
    params = yaml.safe_load((folder / "params.yaml").read_text())
    params["data"]["target"], params["missing"]["columns"] = label, marked
    write_params(folder, params)
    run(folder, "git", "init", "--quiet")
    run(folder, "dvc", "init", "--quiet")
    shutil.copyfile(ROOT / ".dvc/config", folder / ".dvc/config")


def check_agreement(ours, baseline):
    theirs = json.loads((baseline / "metrics/scores.json").read_text()).values()
    for name, figures in zip(R_STUDY, theirs, strict=True):
        accuracy = metrics_of(ours, name)["accuracy"]
        if abs(accuracy - figures["accuracy"]) > AGREEMENT:
            raise AssertionError(f"{name} scores {accuracy} here and {figures['accuracy']} in the baseline")


def bytes_kept(folder):
    """The size of the report, of the results that git tracks, and of the largest classifier's record."""
    tracked = run(folder, "git", "ls-files", "--others", "--exclude-standard", "metrics", "plots").split()
    sizes = {
        "report": (folder / "plots/report.html").stat().st_size,
        "git": sum((folder / name).stat().st_size for name in tracked),
        "record": max(path.stat().st_size for path in folder.glob("data/trained/*.json")),
    }
    return ", ".join(f"{name} {size / 1e3:,.0f} kB" for name, size in sizes.items())


def row(work, ours, peer_name, peer):
    times = f"{ours.seconds:.1f} s", peer_name, f"{peer.seconds:.1f} s"
    return [work, *times, f"{peer.seconds / ours.seconds:.2f}x", f"{ours.megabytes:.0f} / {peer.megabytes:.0f}"]


def in_turn(*runs, rounds=3):
    """The median cost of each (folder, command), timed in turn so that a slow moment hits all alike."""
    costs = [[measure(folder, *command) for folder, command in runs] for _ in range(rounds)]
    return [median(own) for own in zip(*costs, strict=True)]


def through_compare(params):
    """A command that runs a study's params through `compare`, and prints each classifier's ROC AUC."""
    dataset = dict(params["datasets"][params["dataset"]])
    options = dataset | {key: params[key] for key in ("classifiers", "split", "score")}
    source = options.pop("source")
    return sys.executable, "-c", f"import heldout; print(heldout.compare({source!r}, **{options!r}))"


def against_baseline(folder):
    """The R study's four classifiers beside the same study as a plain pandas and scikit-learn pipeline."""
    yield HEADER
    small, nhanes = folder / "small", folder / "nhanes"
    params = make_study(small, pd.read_csv(REFERENCE), zero_is_missing=MARKED)
    make_baseline(folder / "small_baseline", REFERENCE, "label", MARKED)
    make_study(nhanes)
    for study in (small, nhanes):
        run(study, *SCORE)
    marked = default_params()["datasets"]["nhanes"]["zero_is_missing"]
    make_baseline(folder / "nhanes_baseline", nhanes / "data/raw/source", "diabetes", marked)

    runs = (small, SCORE), (small, through_compare(params)), (folder / "small_baseline", WHOLE), (nhanes, SCORE)
    piped, called, baseline, on_nhanes = in_turn(*runs)
    check_agreement(small, folder / "small_baseline")
    yield row("The study's four through `score`, 768 rows", piped, "baseline", baseline)
    yield row("The same through `compare`", called, "baseline", baseline)
    baseline = measure(folder / "nhanes_baseline", *WHOLE)
    check_agreement(nhanes, folder / "nhanes_baseline")
    yield row("The same through `score`, NHANES", on_nhanes, "baseline", baseline)


def against_script(folder):
    """scikit-learn's own models, beside a script that cross-validates them on all cores."""
    yield HEADER
    forest = {"model": "sklearn.ensemble.RandomForestClassifier", "n_estimators": 100}
    classifiers = {"forest": forest, "splines": default_params()["classifiers"]["spline_logistic"]}
    for rows, features in [(1000, 20), (5000, 8)]:
        study = folder / str(rows)
        params = make_study(study, make_frame(rows, features=features, seed=2), classifiers)
        script = sys.executable, ROOT / "benchmarks/plain_script.py", "data/input/table.csv"
        called, piped, plain = in_turn((study, through_compare(params)), (study, SCORE), (study, script))
        for name, theirs in zip(classifiers, run(study, *script).split(), strict=True):
            if abs(metrics_of(study, name)["roc_auc"] - float(theirs)) > AGREEMENT:
                raise AssertionError(f"{name} has ROC AUC {theirs} in the script, and another here")
        yield row(f"A forest and splines through `compare`, {rows:,} x {features}", called, "plain script", plain)
        yield row("The same through `score`", piped, "plain script", plain)


def growth(folder):
    """Whole runs of the R study's four on large tables, and with more trials."""
    yield ["Table", "Trials", "Time", "Peak MB, all processes", "Output"]
    for rows, features, trials in [(100_000, 8, 20), (1_000_000, 8, 20), (200, 20_000, 5), (200, 20_000, 40)]:
        study = folder / f"{rows}_{trials}"
        classifiers = R_STUDY if features < 100 else ["gaussian_nb", "linear_svm"]
        make_study(study, make_frame(rows, features=features), classifiers, ["x1"], trials)
        cost = measure(study, *WHOLE)
        yield [
            f"{rows:,} x {features:,}",
            str(trials),
            f"{cost.seconds:.1f} s",
            f"{cost.megabytes:.0f}",
            bytes_kept(study),
        ]
