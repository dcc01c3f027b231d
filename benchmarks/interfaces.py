"""The time of each stage and command, on tables of several shapes."""

import sys

from benchmarks.measure import measure
from tests.helpers import commit
from tests.studies import R_STUDY, make_frame, make_study, run, write_params

SHAPES = {
    "small": {"rows": 768},
    "tall": {"rows": 1_000_000},
    "wide": {"rows": 500, "features": 1000},
    "gappy": {"rows": 100_000, "gaps": 0.2},
    "categorical": {"rows": 100_000, "levels": 6},
    "many-class": {"rows": 20_000, "classes": 20},
}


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
    yield "`init`", measure(study, "heldout", "init", f"{study}_new", "--data", table, "--label", "label")
    for stage in [
        "configure",
        "download",
        "prepare",
        "mark_missing",
        "split",
        *(f"train {n}" for n in R_STUDY),
        "score",
        "report",
    ]:
        yield stage.replace(" ", "@"), measure(study, sys.executable, "-m", *f"stages.{stage}".split())
    run(study, "dvc", "commit", "--force")
    commit(study)
    call = f"import heldout; heldout.compare({table!r}, 'label', classifiers={params['classifiers']!r})"
    yield "`compare`", measure(study, sys.executable, "-c", call)
    yield "`dvc repro`, nothing changed", measure(study, "dvc", "repro")
    params["classifiers"]["gaussian_nb"]["prior"] = "empirical"
    write_params(study, params)
    yield "`dvc repro`, one classifier changed", measure(study, "dvc", "repro")
    yield "`diff`", measure(study, "heldout", "diff")
    yield "`predict`, every row", measure(study, "heldout", "predict", "gaussian_nb", table)
    yield "`export`", measure(study, "heldout", "export", "gaussian_nb", "model.skops")
