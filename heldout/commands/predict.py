"""`heldout predict` and `heldout export`: fit one classifier on all of the study's rows, and use it."""

import sys
import tempfile
import zipfile
from pathlib import Path

from heldout.base import paths
from heldout.base.errors import HeldoutError, listing, naming
from heldout.base.files import DECIMALS, csv_text
from heldout.base.params import Params, load_params
from heldout.base.table import Table
from heldout.commands.tools import locked_params
from heldout.predictor import Predictor
from heldout.tables.levels import as_text
from heldout.tables.missing import mark_missing
from heldout.tables.new_rows import id_columns, read_new_file, read_new_rows, unseen_levels
from heldout.tables.prepare import prepare
from heldout.tables.sources import fetch, is_url
from heldout.trials.job import Job


def predict(name: str, file: Path) -> None:
    params = load_params()
    table = _study_table(params, name)
    # Read the new rows first, so that a fault in them does not wait for the fit.
    grid = read_new_file(file, table.schema, params.data)
    values = read_new_rows(grid, table.schema)
    for note in grid.notes:
        print(note, file=sys.stderr)
    for feature, levels in unseen_levels(grid, table.schema).items():
        print(f"The study never saw {listing(map(repr, levels), 5)} in {feature}: treated as missing.", file=sys.stderr)
    answers = _fit(params, name, table).answers(values)

    classes = table.schema.classes
    columns = {"predicted": [classes[label] for label in answers.predicted.tolist()]}
    if len(classes) == 2:
        heading = "probability" if answers.are_log_odds else "margin"
        figures = answers.probabilities if answers.are_log_odds else answers.scores
        columns[heading] = [f"{figure:.{DECIMALS}f}" for figure in figures[:, 0].tolist()]
        print(f"The {heading} is that of {classes[1]}.", file=sys.stderr)
    ids = id_columns(grid, table.schema)
    header = [f"input {title}" if (title := grid.title(j)) in columns else title for j in ids]
    cells = [as_text(grid.columns[j]).to_pylist() for j in ids]
    text = csv_text([*header, *columns], zip(*cells, *columns.values(), strict=True))
    sys.stdout.buffer.write(text.encode())


def export(name: str, file: Path) -> None:
    if file.suffix != ".skops" or (file.exists() and not zipfile.is_zipfile(file)):
        raise HeldoutError(
            f"{file} must be a new file or an earlier export, with a name that ends in .skops. "
            "Git ignores those, since a model can hold rows of your table."
        )
    params = load_params()
    trusted = _fit(params, name, _study_table(params, name)).save(file)
    print(f"Saved {name}. In Python:\n\n  from heldout.predictor import load")
    print(f"  load({str(file)!r}{f', trusted={trusted!r}' if trusted else ''}).predict(frame)")


def _study_table(params: Params, name: str) -> Table:
    """Prepared afresh from the source, so that it is never staler than params.yaml."""
    classifier, dataset = params.classifier(name), params.data
    with tempfile.TemporaryDirectory() as folder:
        raw = paths.RAW
        if not _is_downloaded(params):
            raw = Path(folder, "source")
            fetch(dataset.source, raw)
        table, _ = prepare(raw, dataset, params.data_key)
    return mark_missing(table, dataset, params.data_key) if classifier.input == "marked" else table


def _is_downloaded(params: Params) -> bool:
    if not (is_url(params.data.source) and paths.RAW.exists() and paths.LOCK.exists()):
        return False
    locked = locked_params(paths.LOCK.read_bytes(), "download")
    return locked.get(f"{params.data_key}.source") == params.data.source


def _fit(params: Params, name: str, table: Table) -> Predictor:
    job = Job.of(params.classifier(name), table, params.split.seed)
    with naming(f"classifiers.{name}"):
        job.set_up()
        fitted, warnings = job.fit(job.rows, trial=0)
    for warning in warnings:
        print(f"{name} warned: {warning}", file=sys.stderr)
    return Predictor(table.schema, fitted, params.score.threshold)
