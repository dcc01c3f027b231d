"""How long users wait, as wall time with start-up, beside release 0.2.0, PyCaret and a plain script.

HELDOUT_TABLES names a folder of public tables; see `speed_tables`. HELDOUT_PYCARET names the Python of an environment
that has PyCaret, whose pins differ from ours. Default studies run once, and shorter work is a median of three runs.
"""

import os
import statistics
import sys
from functools import cached_property, partial
from pathlib import Path

from benchmarks.measure import HEADER, check_agreement, compare_script, in_turn, measure, row
from benchmarks.pipeline import REFERENCE, ZERO_IS_MISSING
from benchmarks.speed_tables import TableFile, find_table
from tests.helpers import edit_params, extract_commit, metrics_of
from tests.studies import R_STUDY, ROOT, default_params, make_frame, make_study, run

RELEASE, RELEASE_COMMIT = "0.2.0", "75e5488"
SIZES = ("small", "medium", "large")
SCRIPT_SHAPES = ((1000, 20), (5000, 8))  # rows and features


def speed(folder, lines=None):
    """`lines` are some of the names in LINES, and by default all."""
    if unknown := [name for name in lines or () if name not in LINES]:
        sys.exit(f"error: speed has no line {unknown[0]}. Choose from {', '.join(LINES)}.")
    yield HEADER
    bench = Bench(folder)
    for name in lines or LINES:
        yield from LINES[name](bench)


class Installation:
    """One version of heldout, known by the Python of its environment."""

    def __init__(self, python, folder):
        self.python, self.folder, self._costs = python, folder, {}
        self.variables = {"PATH": f"{Path(python).parent}{os.pathsep}{os.environ['PATH']}"}
        folder.mkdir()
        self.measure(folder, "python", "-c", "from heldout import compare")  # compiles the bytecode off the clock

    def measure(self, folder, *command):
        return measure(folder, *command, **self.variables)

    def default_study(self, table):
        """The cost of the default study through `compare`. It is measured once, whichever lines need it."""
        if table not in self._costs:
            script = f"import heldout; print(heldout.compare({str(table.path)!r}, {table.label!r}, **{table.keys}))"
            self._costs[table] = self.measure(self.folder, "python", "-c", script)
        return self._costs[table]

    def study(self, table):
        """The folder of the study that `heldout init` makes of a table."""
        study = self.folder / table.path.stem
        if not study.exists():
            self.measure(self.folder, "heldout", "init", study, "--data", table.path, "--label", table.label)
        return study


class Bench:
    """What the lines share. Each part is made when a line first needs it."""

    def __init__(self, folder):
        self.folder, self._tables = folder, {}
        self.ours = Installation(sys.executable, folder / "ours")

    def table(self, key):
        if key not in self._tables:
            self._tables[key] = find_table(key, self.folder)
        return self._tables[key]

    @cached_property
    def release(self):
        """The last release, from git's history, in an environment with its own pins."""
        source, uv = self.folder / "source", (sys.executable, "-m", "uv")
        extract_commit(RELEASE_COMMIT, source)
        run(source, *uv, "venv", "--python", sys.executable, ".venv")
        run(source, *uv, "pip", "install", "--compile-bytecode", "--python", ".venv", "-r", "requirements.txt", ".")
        return Installation(source / ".venv/bin/python", self.folder / "release")


def against_release(size, bench):
    table = bench.table(size)
    ours, theirs = bench.ours.default_study(table), bench.release.default_study(table)
    yield row(f"The default study through `compare`: {table.title}", ours, RELEASE, theirs)


def against_pycaret(bench):
    if not (python := os.environ.get("HELDOUT_PYCARET")):
        yield ["The default study through `compare`", "", "PyCaret", "skipped: HELDOUT_PYCARET is not set", "", ""]
        return
    python, ratios = Path(python).absolute(), []
    run(bench.folder, python, "-c", "import pycaret.classification")  # compiles the bytecode off the clock
    for table in map(bench.table, SIZES):
        ours = bench.ours.default_study(table)
        theirs = measure(bench.folder, python, ROOT / "benchmarks/pycaret_script.py", table.path)
        ratios.append(theirs.seconds / ours.seconds)
        yield row(f"The default study through `compare`: {table.title}", ours, "PyCaret", theirs)
    yield ["The same, as a geometric mean", "", "PyCaret", "", f"{statistics.geometric_mean(ratios):.2f}x", ""]


def through_the_pipeline(bench):
    """The default study through `dvc repro`, and then `predict` with its leader."""
    table, sides = bench.table("medium"), (bench.ours, bench.release)
    for work, command in [
        ("The default study through `dvc repro`", ("dvc", "repro")),
        ("`heldout predict`, every row", ("heldout", "predict", table.path)),
    ]:
        ours, theirs = (side.measure(side.study(table), *command) for side in sides)
        yield row(f"{work}: {table.title}", ours, RELEASE, theirs)


def against_script(bench):
    """scikit-learn's own models on 20 splits, beside a script that cross-validates them on all cores."""
    forest = {"model": "sklearn.ensemble.RandomForestClassifier", "n_estimators": 100}
    classifiers = {"forest": forest, "splines": default_params()["classifiers"]["spline_logistic"]}
    for rows, features in SCRIPT_SHAPES:
        study = bench.folder / f"script_{rows}"
        params = make_study(study, make_frame(rows, features=features, seed=2), classifiers, trials=20)
        called, piped, plain = in_turn(
            partial(measure, study, sys.executable, "-c", compare_script(params)),
            partial(measure, study, "dvc", "repro", "-f", "score"),
            partial(measure, study, sys.executable, ROOT / "benchmarks/plain_script.py", "data/input/table.csv"),
        )
        for name, theirs in zip(classifiers, plain.output.split(), strict=True):
            check_agreement(name, metrics_of(study, name)["roc_auc"], float(theirs))
        yield row(f"A forest and splines through `compare`: {rows:,} x {features}", called, "plain script", plain)
        yield row("The same through `dvc repro score`", piped, "plain script", plain)


def r_study(bench):
    """The R study's four classifiers on its 20 splits, which both versions draw alike."""
    table, sides = TableFile(REFERENCE, "label", "768 x 8"), (bench.ours, bench.release)
    params = default_params() | {
        "dataset": "table",
        "datasets": {"table": {"source": str(REFERENCE), "label": "label", "zero_is_missing": ZERO_IS_MISSING}},
        "classifiers": {name: default_params()["classifiers"][name] for name in R_STUDY},
        "split": {"trials": 20},
        "score": {"metric": "accuracy"},
    }
    for side in sides:
        changes = {"classifiers": params["classifiers"], "split.trials": 20, "score.metric": "accuracy"}
        edit_params(side.study(table), changes | {"datasets.table.zero_is_missing": ZERO_IS_MISSING})
    for work, command in [
        ("`compare`", ("python", "-c", compare_script(params))),
        ("`dvc repro`", ("dvc", "repro", "-f")),
    ]:
        ours, theirs = in_turn(*(partial(side.measure, side.study(table), *command) for side in sides))
        yield row(f"The R study's four through {work}: {table.title}", ours, RELEASE, theirs)
    for name in R_STUDY:
        check_agreement(name, *(metrics_of(side.study(table), name)["accuracy"] for side in sides))


def without_a_peer(key, work, bench):
    table = bench.table(key)
    yield row(f"{work} through `compare`: {table.title}", bench.ours.default_study(table))


def new_task(key, work, bench):
    """Release 0.2.0 had neither regression nor text, so these have no peer."""
    yield from without_a_peer(key, work, bench)
    table = bench.table(key)
    study = bench.ours.study(table)
    yield row("The same through `dvc repro`", bench.ours.measure(study, "dvc", "repro"))
    yield row("`heldout predict`, every row", bench.ours.measure(study, "heldout", "predict", table.path))


LINES = {
    **{size: partial(against_release, size) for size in SIZES},
    "repro": through_the_pipeline,
    "r_study": r_study,
    "script": against_script,
    "regression": partial(new_task, "regression", "The default regression study"),
    "text": partial(new_task, "text", "The default study with text"),
    "pycaret": against_pycaret,
    "million": partial(without_a_peer, "million", "The default study"),
}
