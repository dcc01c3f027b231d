"""The report's files."""

from concurrent.futures import ThreadPoolExecutor

from heldout.core.files import write_bytes
from heldout.project import paths
from heldout.report.figures import NAMES, PAINTED
from heldout.report.page import Report


def write_report(report: Report) -> None:
    for name in NAMES:
        (paths.FIGURES / f"{name}.svg").unlink(missing_ok=True)
    for name, figure in report.figures.items():
        write_bytes(paths.FIGURES / f"{name}.svg", figure.svg().encode())
    # Pillow lets other threads run while it compresses, which is most of its time.
    with ThreadPoolExecutor() as pool:
        pictures = {name: pool.submit(report.figures[name].png) for name in PAINTED}
        write_bytes(paths.REPORT, report.page().encode())
    for name, picture in pictures.items():
        write_bytes(paths.PLOTS / f"{name}.png", picture.result())
