"""The files under metrics/ and plots/ that hold a study's figures. They go into git, so they hold no rows."""

from typing import Any

from heldout.core.files import read_json, rounded_throughout, write_csv, write_json
from heldout.core.rounding import rounded
from heldout.core.task import Task
from heldout.inference.results import ModelResult, StudyResults
from heldout.inference.tables import TABLES, result_tables, stored_figure
from heldout.project import paths

__all__ = ["TABLES", "load_results", "write_results"]


def write_results(task: Task, study: StudyResults[Any]) -> None:
    """Write each model's metrics, the tables, the curves, and the summary that the report is drawn from."""
    for name, result in study.results.items():
        write_json(paths.METRICS / f"{name}.json", _metrics_file(task, study, result))
    for name, (header, rows) in result_tables(task, study).items():
        write_csv(paths.PLOTS / f"{name}.csv", header, rows)
    for curve, (_, x, y) in task.scoring.curves.items():
        points = (
            {study.model_noun: name, x: rounded(point[0], 4), y: rounded(point[1], 4)}
            for name, result in study.results.items()
            for point in task.scoring.curve_points(result.diagnostics, curve)
        )
        write_csv(paths.CURVES / f"{curve}.csv", [study.model_noun, x, y], points)
    for path in paths.CURVES.glob("*.csv"):
        if path.stem not in task.scoring.curves:  # left by a study of another task
            path.unlink()
    write_json(paths.SUMMARY, rounded_throughout(study))


def load_results(task: Task) -> StudyResults[Any]:
    """The summary that `write_results` wrote."""
    return read_json(paths.SUMMARY, task.scoring.results_type)


def _metrics_file(task: Task, study: StudyResults[Any], result: ModelResult[Any]) -> dict[str, float | None]:
    """What `dvc metrics show` and `dvc exp show` list for one model."""
    figures: dict[str, float | None] = {}
    for name in (study.metric, task.scoring.metrics_file_columns[0]):
        estimate = result.estimates[name]
        ends = {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
        figures |= {key: study.metrics[name].rounded(value) for key, value in ends.items()}
    return figures | {
        name: stored_figure(study, name, result.means[name]) for name in task.scoring.metrics_file_columns
    }
