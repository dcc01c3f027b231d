"""`heldout predictions`: every held-out prediction of the last run, as CSV."""

import sys

from heldout.commands.workspace import current_results
from heldout.core.errors import HeldoutError
from heldout.core.files import csv_text
from heldout.core.rounding import DECIMALS
from heldout.project import paths
from heldout.project.dvc_files.lock import is_as_locked
from heldout.project.params import load_params
from heldout.project.storage.splits import StoredSplits
from heldout.project.storage.tables import load_for_scoring
from heldout.project.storage.trials import load_run
from heldout.running.held_out import held_out_frame


def predictions() -> None:
    """Print a row for each model, trial and test row."""
    current_results()
    params = load_params()
    needed = [paths.TABLE, paths.ANNEX, paths.SPLITS, *map(paths.scores, params.models)]
    if not is_as_locked(needed):
        raise HeldoutError("the predictions under data/ are not those of these results. Run `dvc repro` first.")
    table = load_for_scoring()
    runs = {name: load_run(name) for name in params.models}
    frame = held_out_frame(table, StoredSplits(len(table.target)), runs, params.score.threshold)
    cells = frame.round({"probability": DECIMALS}).astype(object).where(frame.notna(), None)
    sys.stdout.buffer.write(csv_text(list(frame), cells.itertuples(index=False)).encode())
