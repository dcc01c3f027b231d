"""`heldout predictions`: every held-out prediction of the last run, as CSV."""

import sys

from heldout.base.errors import HeldoutError
from heldout.base.rounding import DECIMALS
from heldout.commands.workspace import current_results
from heldout.resampling.held_out import held_out_frame
from heldout.store import paths
from heldout.store.files import csv_text
from heldout.store.params import load_params
from heldout.store.splits import StoredSplits
from heldout.store.stamps import is_as_locked
from heldout.store.tables import load_for_scoring
from heldout.store.trials import load_run


def predictions() -> None:
    current_results()
    params = load_params()
    needed = [paths.TABLE, paths.ANNEX, paths.SPLITS, *map(paths.scores, params.classifiers)]
    if not is_as_locked(needed):
        raise HeldoutError("the predictions under data/ are not those of these results. Run `dvc repro` first.")
    table = load_for_scoring()
    runs = {name: load_run(name) for name in params.classifiers}
    frame = held_out_frame(table, StoredSplits(len(table.labels)), runs, params.score.threshold)
    cells = frame.round({"probability": DECIMALS}).astype(object).where(frame.notna(), None)
    sys.stdout.buffer.write(csv_text(list(frame), cells.itertuples(index=False)).encode())
