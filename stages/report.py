"""Draw the figures and write the offline page."""

from heldout.commands.stage import run
from heldout.config import Params
from heldout.report.page import Report
from heldout.store import paths
from heldout.store.report import write_report
from heldout.store.results import load_results
from heldout.store.stamps import stamp_of
from heldout.store.tables import load_card, load_table
from heldout.store.trials import load_record


def main(params: Params) -> None:
    records = {name: load_record(name) for name in params.classifiers}
    versions = stamp_of("score", params).versions
    write_report(Report(params, load_table(paths.MARKED), load_card(), records, load_results(), versions))
    print(f"Open {paths.REPORT.as_posix()} for the full report.")


if __name__ == "__main__":
    run("report", main)
