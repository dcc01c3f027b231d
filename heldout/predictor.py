"""Open a model that `heldout export` or `Predictor.save` wrote."""

from collections.abc import Sequence
from pathlib import Path

from heldout.project.exports import load_export
from heldout.running.predictor import Predictor


def load(path: str | Path, trusted: Sequence[str] = ()) -> Predictor:
    """Open an export of this release or an earlier one.

    The only types that are built are those of the built-in models, those that skops trusts, and those in `trusted`.
    """
    return load_export(Path(path), trusted)
