"""Keep metrics/ current without touching a user's own files in it."""

import csv
import io
from collections.abc import Collection

from heldout.core.files import read_if_there
from heldout.project import paths


def clear_old_metrics(classifiers: Collection[str]) -> None:
    """Delete the metrics of classifiers that the last results had, and params.yaml no longer lists."""
    last = {row.get("classifier") for row in csv.DictReader(io.StringIO(read_if_there(paths.TRIALS).decode()))}
    for path in paths.METRICS.glob("*.json"):
        if path.stem in last and path.stem not in classifiers:
            path.unlink()
