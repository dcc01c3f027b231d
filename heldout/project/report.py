"""The report's files."""

from heldout.core.files import write_bytes
from heldout.project import paths
from heldout.report.page import Report
from heldout.tasks import TASKS


def write_report(report: Report) -> None:
    """Write the page, each figure that applies as SVG, and the task's main figures as PNG too."""
    # The folder may hold figures of an earlier run, even of another task, beside files of the user's own.
    for kind in [*report.drawers, *(kind for task in TASKS.values() for kind in task.reporting.drawers())]:
        (paths.FIGURES / f"{kind}.svg").unlink(missing_ok=True)
    for kind in report.drawers:
        if svg := report.svg(kind):
            write_bytes(paths.FIGURES / f"{kind}.svg", svg)
    for kind in report.params.task.reporting.pictures:
        write_bytes(paths.PLOTS / f"{kind}.png", report.png(kind))
    write_bytes(paths.REPORT, report.page().encode())
