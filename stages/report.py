"""Draw the figures and write the offline page."""

from heldout.base import paths
from heldout.base.files import read_json, write_bytes
from heldout.base.params import Params
from heldout.base.stage import run
from heldout.base.table import Card, Table
from heldout.report.figures import draw_figures
from heldout.report.page import render_page
from heldout.scoring.results import Study
from heldout.trials.records import load_records


def main(params: Params) -> None:
    study, card = read_json(paths.SUMMARY, Study), read_json(paths.CARD, Card)
    tables = Table.load(paths.TABLE), Table.load(paths.MARKED)
    records = {name: load_records(name) for name in study.results}
    figures = draw_figures(study, card.prevalence)
    page = render_page(study, figures, records, card, tables, params)
    for name, png in figures.items():
        write_bytes(paths.PLOTS / f"{name}.png", png)
    write_bytes(paths.REPORT, page.encode())
    print(f"Open {paths.REPORT.as_posix()} for the full report.")


if __name__ == "__main__":
    run(main, uses=lambda params: (params.data, params.split, params.classifiers, params.score))
