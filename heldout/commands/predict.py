"""`heldout predict` and `heldout export`: fit one classifier on all of the study's rows, and use it."""

import sys
import zipfile
from pathlib import Path

from heldout.base.errors import HeldoutError, listing
from heldout.base.rounding import DECIMALS
from heldout.commands.workspace import open_study
from heldout.config import Params
from heldout.predictor import Predictor, fit_predictor
from heldout.sources.fetch import read_file
from heldout.store.files import csv_text
from heldout.table.inputs import table_for
from heldout.table.levels import as_text
from heldout.table.new_rows import id_columns, read_new_file, read_new_rows, unseen_levels
from heldout.table.typed import Table


def predict(name: str | None, file: Path) -> None:
    params, name, table = open_study(name)
    schema = table_for(name, table, params).schema
    # Read the new rows first, so that a fault in them does not wait for the fit.
    grid = read_new_file(read_file(file), str(file), schema, params.data)
    values = read_new_rows(grid, schema)
    for note in grid.notes:
        print(note, file=sys.stderr)
    for feature, levels in unseen_levels(grid, schema).items():
        print(f"The study never saw {listing(map(repr, levels), 5)} in {feature}: treated as missing.", file=sys.stderr)
    predictions = _fit(params, name, table).predictions(values)

    classes = table.schema.classes
    columns = {"predicted": [classes[label] for label in predictions.predicted.tolist()]}
    if len(classes) == 2:
        heading = "probability" if predictions.are_log_odds else "margin"
        figures = predictions.probabilities if predictions.are_log_odds else predictions.scores
        columns[heading] = [f"{figure:.{DECIMALS}f}" for figure in figures[:, 0].tolist()]
        print(f"The {heading} is that of {classes[1]}.", file=sys.stderr)
    ids = id_columns(grid, schema)
    header = [f"input {title}" if (title := grid.title(j)) in columns else title for j in ids]
    cells = [as_text(grid.columns[j]).to_pylist() for j in ids]
    text = csv_text([*header, *columns], zip(*cells, *columns.values(), strict=True))
    sys.stdout.buffer.write(text.encode())


def export(name: str | None, file: Path) -> None:
    if file.suffix != ".skops" or (file.exists() and not zipfile.is_zipfile(file)):
        raise HeldoutError(
            f"{file} must be a new file or an earlier export, with a name that ends in .skops. "
            "Git ignores those, since a model can hold rows of your table."
        )
    params, name, table = open_study(name)
    trusted = _fit(params, name, table).save(file)
    print(f"Saved {name}. In Python:\n\n  from heldout.predictor import load")
    print(f"  load({str(file)!r}{f', trusted={trusted!r}' if trusted else ''}).predict(frame)")


def _fit(params: Params, name: str, table: Table) -> Predictor:
    predictor, warnings = fit_predictor(name, table, params)
    for warning in warnings:
        print(f"{name} warned: {warning}", file=sys.stderr)
    return predictor
