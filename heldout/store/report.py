"""The report's files."""

from heldout.report.figures import NAMES, PAINTED
from heldout.report.page import Report
from heldout.store import paths
from heldout.store.files import write_bytes


def write_report(report: Report) -> None:
    for name in NAMES:
        (paths.FIGURES / f"{name}.svg").unlink(missing_ok=True)
    for name, figure in report.figures.items():
        write_bytes(paths.FIGURES / f"{name}.svg", figure.svg().encode())
    for name in PAINTED:
        write_bytes(paths.PLOTS / f"{name}.png", report.figures[name].png())
    write_bytes(paths.REPORT, report.page().encode())
