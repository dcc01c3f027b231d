"""The files under metrics/ and plots/ that hold a study's figures. They go into git, so they hold no rows."""

from heldout.core.files import read_json, rounded_throughout, write_csv, write_json
from heldout.core.rounding import rounded
from heldout.inference.curves import AXES
from heldout.inference.metrics import METRICS
from heldout.inference.results import StudyResults
from heldout.inference.tables import result_tables
from heldout.project import paths

_MEANS = ("train_accuracy", "balanced_accuracy", "sensitivity", "specificity", *METRICS)


def write_results(study: StudyResults) -> None:
    """Write each classifier's metrics, the tables, the curves, and the summary that the report is drawn from."""
    for name, result in study.results.items():
        figures: dict[str, float | None] = {}
        for metric in (study.metric, "accuracy"):
            own = result.estimates[metric]
            figures |= {metric: own.value, f"{metric}_low": own.low, f"{metric}_high": own.high}
        figures |= {metric: result.means[metric] for metric in _MEANS}
        write_json(paths.METRICS / f"{name}.json", {key: rounded(value) for key, value in figures.items()})

    for name, (header, rows) in result_tables(study).items():
        write_csv(paths.PLOTS / f"{name}.csv", header, rows)
    for curve, (x, y) in AXES.items():
        points = (
            {"classifier": name, x: round(point[0], 4), y: round(point[1], 4) + 0.0}
            for name, result in study.results.items()
            for point in result.curves[curve]
        )
        write_csv(paths.CURVES / f"{curve}.csv", ["classifier", x, y], points)
    write_json(paths.SUMMARY, rounded_throughout(study))


def load_results() -> StudyResults:
    """The summary that `write_results` wrote."""
    return read_json(paths.SUMMARY, StudyResults)
