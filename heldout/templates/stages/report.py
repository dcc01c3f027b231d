"""Draw the figures and write the offline page."""

from heldout.commands.stage import run
from heldout.config import Params
from heldout.report.figures import draw_figures
from heldout.report.page import render_page
from heldout.store import paths
from heldout.store.files import write_bytes
from heldout.store.results import load_results
from heldout.store.tables import load_card, load_table
from heldout.store.trials import load_record


def main(params: Params) -> None:
    study, card = load_results(), load_card()
    tables = load_table(), load_table(paths.MARKED)
    records = {name: load_record(name) for name in study.results}
    figures = draw_figures(study, card.prevalence)
    page = render_page(study, figures, records, card, tables, params)
    for name, png in figures.items():
        write_bytes(paths.PLOTS / f"{name}.png", png)
    write_bytes(paths.REPORT, page.encode())
    print(f"Open {paths.REPORT.as_posix()} for the full report.")


if __name__ == "__main__":
    run("report", main)
