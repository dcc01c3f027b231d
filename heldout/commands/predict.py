"""`heldout predict` and `heldout export`: fit one model on all of the study's rows, and use it."""

import os
import sys
import zipfile
from pathlib import Path

from heldout.commands.workspace import open_study
from heldout.core.config import Params
from heldout.core.errors import HeldoutError, listing
from heldout.core.files import csv_text
from heldout.core.table import Table
from heldout.data.columns.ranges import find_doubts
from heldout.data.new_rows import MissingColumns, id_columns, read_new_file, read_new_rows, unseen_levels
from heldout.data.readers.typed import as_text
from heldout.data.sources.fetch import read_file
from heldout.project.tracking.own_stages import stage_that_writes
from heldout.project.tracking.sources import as_path
from heldout.running.inputs import table_for
from heldout.running.predictor import Predictor, fit_predictor


def predict(name: str | None, file: Path) -> None:
    """Write predictions for a file's rows to standard output, and nothing else."""
    # Libraries log from C, past sys.stdout and as late as the process's end, so the descriptor itself is diverted.
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(2, 1)
        output.write(predictions_csv(name, file).encode())


def predictions_csv(name: str | None, file: Path) -> str:
    """The rows' ids and predictions. Notes and warnings go to standard error."""
    params, name, table = open_study(name)
    schema, stage_note = table_for(name, table, params).schema, _feature_stage_note(params)
    # Read the new rows first, so that a fault in them does not wait for the fit.
    cells = read_new_file(read_file(file), str(file), schema, params.data)
    try:
        inputs = read_new_rows(cells, schema)
    except MissingColumns as error:
        if not stage_note:
            raise
        raise HeldoutError(f"{file} has no column {listing(map(repr, error.names))}. {stage_note}") from None
    predictor = _fit(params, name, table)
    columns, column_notes = predictor.output_columns(inputs)

    unseen = [
        f"The study never saw {listing(map(repr, levels), 5)} in {feature}: treated as missing."
        for feature, levels in unseen_levels(cells, schema).items()
    ]
    doubts = [f"warning: {doubt}" for doubt in find_doubts(inputs.values, schema, predictor.ranges)]
    fitted = f"These are the predictions of {name}, fitted on all of the study's rows."
    for note in filter(None, [fitted, *cells.notes, stage_note, *unseen, *column_notes, *doubts]):
        print(note, file=sys.stderr)
    ids = id_columns(cells, schema)
    header = [f"input {title}" if (title := cells.title(j)) in columns else title for j in ids]
    id_cells = [as_text(cells.columns[j]).to_pylist() for j in ids]
    return csv_text([*header, *columns], zip(*id_cells, *columns.values(), strict=True))


def export(name: str | None, file: Path) -> None:
    """Save a model, fitted on all rows, for `heldout.predictor.load`."""
    if file.suffix != ".skops" or (file.exists() and not zipfile.is_zipfile(file)):
        raise HeldoutError(
            f"{file} must be a new file or an earlier export, with a name that ends in .skops. "
            "Git ignores those, since a model can hold rows of your table."
        )
    params, name, table = open_study(name)
    predictor = _fit(params, name, table)
    trusted = predictor.save(file)
    print(*filter(None, [f"Saved {name}.", *predictor.export_notes, _feature_stage_note(params)]), "In Python:\n")
    print("  from heldout.predictor import load")
    print(f"  load({str(file)!r}{f', trusted={trusted!r}' if trusted else ''}).predict(frame)")


def _fit(params: Params, name: str, table: Table) -> Predictor:
    predictor, notes = fit_predictor(name, table, params)
    for note in notes:
        print(f"{name}: {note}", file=sys.stderr)
    return predictor


def _feature_stage_note(params: Params) -> str | None:
    """A model knows nothing of a stage of the user's that made its table."""
    stage = stage_that_writes(as_path(params.data.source))
    return stage and (
        f"The study's table is made by the stage `{stage}` in dvc.yaml, so put new rows through that stage's script "
        "before you predict."
    )
