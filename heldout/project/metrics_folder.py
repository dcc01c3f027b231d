"""Keep metrics/ current without touching a user's own files in it."""

import csv
import io
from collections.abc import Collection

from heldout.core.files import read_if_there
from heldout.project import paths
from heldout.tasks import TASKS


def clear_old_metrics(models: Collection[str]) -> None:
    """Delete the metrics of models that the last results had, and that params.yaml no longer lists."""
    trials = csv.DictReader(io.StringIO(read_if_there(paths.TRIALS).decode()))
    last = {row.get(task.model_noun) for row in trials for task in TASKS.values()}
    for path in paths.METRICS.glob("*.json"):
        if path.stem in last and path.stem not in models:
            path.unlink()
