"""Whole `dvc repro` runs beside the plain pipeline, and the time of each stage and command."""

import json
import shutil
import sys

import pandas as pd
import yaml

from benchmarks.measure import measure, median
from tests.studies import R_STUDY, ROOT, default_params, make_frame, make_study, run, write_params

SCORE = ("dvc", "repro", "-f", "score")
WHOLE = ("dvc", "repro", "-f")
HELDOUT = (sys.executable, "-m", "heldout")
# The two pipelines draw different splits, and a mean of 20 trials on 768 rows moves by about 0.007 with them.
AGREEMENT = 0.03
SHAPES = {
    "small": {"rows": 768},
    "tall": {"rows": 1_000_000},
    "wide": {"rows": 500, "features": 1000},
    "gappy": {"rows": 100_000, "gaps": 0.2},
    "categorical": {"rows": 100_000, "levels": 6},
    "many-class": {"rows": 20_000, "classes": 20},
}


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
        accuracy = json.loads((ours / f"metrics/{name}.json").read_text())["accuracy"]
        if abs(accuracy - figures["accuracy"]) > AGREEMENT:
            raise AssertionError(f"{name} scores {accuracy} here and {figures['accuracy']} in the baseline")


def bytes_kept(folder):
    """The size of the report, and of the results that git tracks."""
    report = folder / "plots/report.html"
    files = [path for part in ("metrics", "plots") for path in (folder / part).rglob("*.*") if path != report]
    return f"report {report.stat().st_size / 1e3:.0f} kB, git {sum(f.stat().st_size for f in files) / 1e3:.0f} kB"


def against_baseline(folder):
    def row(work, ours, peer_name, peer, note=""):
        ratio = f"{peer.seconds / ours.seconds:.2f}x"
        times = f"{ours.seconds:.1f} s", peer_name, f"{peer.seconds:.1f} s"
        return [work, *times, ratio, f"{ours.megabytes:.0f} / {peer.megabytes:.0f}", note]

    yield ["Work", "heldout", "Peer", "Its time", "Ratio", "Peak MB, ours / its", "Output"]
    reference, marked = ROOT / "tests/r_reference/table.csv", ["x3", "x4", "x6", "x8"]
    make_study(folder / "small", pd.read_csv(reference), zero_is_missing=marked)
    make_baseline(folder / "small_baseline", reference, "label", marked)
    make_study(folder / "nhanes")
    make_study(folder / "default", classifiers=default_params()["classifiers"])
    for name in ("small", "nhanes", "default"):
        run(folder / name, "dvc", "repro")
    marked = default_params()["datasets"]["nhanes"]["zero_is_missing"]
    make_baseline(folder / "nhanes_baseline", folder / "nhanes/data/raw/source", "diabetes", marked)
    run(folder / "small_baseline", *WHOLE)

    commands = {"small": SCORE, "small_baseline": WHOLE, "default": WHOLE, "nhanes": SCORE}
    rounds = [[measure(folder / name, *command) for name, command in commands.items()] for _ in range(3)]
    small, small_baseline, default, nhanes = map(median, zip(*rounds, strict=True))
    check_agreement(folder / "small", folder / "small_baseline")
    yield row("Four classifiers through `score`, 768 rows", small, "baseline", small_baseline)
    nhanes_baseline = measure(folder / "nhanes_baseline", *WHOLE)
    check_agreement(folder / "nhanes", folder / "nhanes_baseline")
    yield row("The same, NHANES", nhanes, "baseline", nhanes_baseline)
    yield row("The whole default study", default, "baseline, 768 rows", small_baseline)

    for rows in (100_000, 1_000_000):
        study = folder / str(rows)
        make_study(study, make_frame(rows), zero_is_missing=["x1"])
        cost = measure(study, *WHOLE)
        work = f"Four classifiers and the report, {rows:,} x 8"
        yield row(work, cost, "baseline, NHANES", nhanes_baseline, bytes_kept(study))


def interfaces(folder):
    """Each stage and command with the four classifiers, on a table of each shape."""
    columns = {shape: dict(time_interfaces(folder / shape, options)) for shape, options in SHAPES.items()}
    yield ["Seconds", *(f"{shape}, {o['rows']:,} x {o.get('features', 8)}" for shape, o in SHAPES.items())]
    for work in columns["small"]:
        yield [work, *(f"{costs[work].seconds:.2f}" for costs in columns.values())]
    yield ["Peak MB", *(f"{max(cost.megabytes for cost in costs.values()):.0f}" for costs in columns.values())]


def time_interfaces(study, options):
    params = make_study(study, make_frame(**options, seed=1))
    table = "data/input/table.csv"
    run(study, sys.executable, "-m", "compileall", "-q", "heldout", "stages")
    yield "`init`", measure(study, *HELDOUT, "init", f"{study}_new", "--data", table, "--label", "label")
    for stage in ["download", "prepare", "mark_missing", "split", *(f"train {n}" for n in R_STUDY), "score", "report"]:
        yield stage.replace(" ", "@"), measure(study, sys.executable, "-m", *f"stages.{stage}".split())
    run(study, "dvc", "commit", "--force")
    run(study, "git", "add", "--all")
    run(study, "git", "commit", "--message", "Run the study")
    yield "`dvc repro`, nothing changed", measure(study, "dvc", "repro")
    params["classifiers"]["gaussian_nb"]["prior"] = "empirical"
    write_params(study, params)
    yield "`dvc repro`, one classifier changed", measure(study, "dvc", "repro")
    yield "`diff`", measure(study, *HELDOUT, "diff")
    yield "`predict`, every row", measure(study, *HELDOUT, "predict", "gaussian_nb", table)
    yield "`export`", measure(study, *HELDOUT, "export", "gaussian_nb", "model.skops")
