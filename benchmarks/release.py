"""This checkout beside release 0.1.0, which gets an environment of its own with its own pins."""

import os
import sys
from pathlib import Path

import pandas as pd

from benchmarks.measure import measure, median
from benchmarks.pipeline import HEADER, REFERENCE, row
from tests.helpers import FIRST_RELEASE, edit_params, extract_commit
from tests.studies import R_STUDY, default_params, run


def install_release(folder):
    """Return the variables under which `heldout` and `dvc` are the release's."""
    extract_commit(FIRST_RELEASE, folder)
    run(folder, "uv", "venv", "--python", sys.executable, ".venv")
    run(folder, "uv", "pip", "install", "--compile-bytecode", "--python", ".venv", "-r", "requirements.txt", ".")
    return {"PATH": f"{folder / '.venv/bin'}{os.pathsep}{os.environ['PATH']}"}


def against_release(folder):
    """A rerun after one edit, and the default study of each CSV file in $HELDOUT_TABLES, whose label comes last."""
    sides = {"ours": {}, "release": install_release(folder / "source")}

    def new_studies(table):
        for side, variables in sides.items():
            study, label = folder / f"{table.stem}_{side}", pd.read_csv(table, nrows=1).shape[1]
            run(folder, "heldout", "init", study, "--data", table.resolve(), "--label", label, **variables)
            yield study, variables

    yield HEADER
    studies, rounds = list(new_studies(REFERENCE)), []
    four = {name: default_params()["classifiers"][name] for name in R_STUDY}
    for cost in ("auto", 1e-3, 2e-3, 3e-3, 4e-3, 5e-3):
        for study, _ in studies:
            edit_params(study, {"classifiers": four, "classifiers.linear_svm.C": cost})
        rounds.append([measure(study, "dvc", "repro", **variables) for study, variables in studies])
    ours, theirs = map(median, zip(*rounds[1:], strict=True))
    yield row("`dvc repro` after one built-in classifier changed, 768 rows", ours, "0.1.0", theirs)

    if not (tables := os.environ.get("HELDOUT_TABLES")):
        yield ["The default study", "", "0.1.0", "skipped: HELDOUT_TABLES is not set", "", ""]
    for table in sorted(Path(tables).glob("*.csv")) if tables else []:
        ours, theirs = (measure(study, "dvc", "repro", **variables) for study, variables in new_studies(table))
        yield row(f"The default study, {table.stem}", ours, "0.1.0's", theirs)
