"""Draw the figures and write the offline page."""

from heldout.commands.stage import run
from heldout.core.config import Params
from heldout.project import paths
from heldout.project.report import write_report
from heldout.project.results import load_results
from heldout.project.storage.tables import load_card, load_table
from heldout.project.storage.trials import load_record
from heldout.project.tracking.stamps import stamp_of
from heldout.report.page import Report


def main(params: Params) -> None:
    records = {name: load_record(name) for name in params.models}
    versions = stamp_of("score", params).versions
    results = load_results(params.task)
    write_report(Report(params, load_table(paths.MARKED), load_card(), records, results, versions))
    print(f"Open {paths.REPORT.as_posix()} for the full report.")


if __name__ == "__main__":
    run("report", main)
