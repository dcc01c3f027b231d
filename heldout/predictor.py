"""A classifier fitted on all of a study's rows, together with how its table was read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from heldout.base.errors import HeldoutError, listing
from heldout.base.files import write_bytes
from heldout.base.table import Schema
from heldout.scoring.metrics import Answers
from heldout.tables.formats import grid_from_frame
from heldout.tables.levels import as_number, level_key
from heldout.tables.names import matches
from heldout.tables.new_rows import read_new_rows
from heldout.trials.fitting import Fitted

# What a saved predictor is made of. The names and attributes of these classes are the file's format.
_OUR_TYPES = [
    "heldout.models.bridge.ScikitModel",
    "heldout.models.densities.Frequencies",
    "heldout.models.kernel.Kernel",
    "heldout.models.kernel.KernelTable",
    "heldout.models.densities.Normal",
    "heldout.models.linear_svm.LinearSVMModel",
    "heldout.models.naive_bayes.NaiveBayesModel",
    "heldout.models.preprocessing.Preprocessor",
    "heldout.predictor.Predictor",
    "heldout.base.table.Feature",
    "heldout.base.table.Schema",
    "heldout.trials.fitting.Fitted",
]
_LOST_BY_PANDAS = {"NA", "None"}


@dataclass
class Predictor:
    """Predicts for a pandas DataFrame with the study's columns, as they stand in the file.

    Columns are matched by name, zeros are marked and categories coded as in the study, and other columns are
    ignored.
    """

    schema: Schema
    fitted: Fitted
    threshold: float
    format: int = 1

    @property
    def classes_(self) -> np.ndarray:
        """The labels, as numbers if all are. Of two, the second is the positive class."""
        numbers = [as_number(level_key(name)) for name in self.schema.classes]
        if None in numbers:
            return np.array(self.schema.classes, dtype=object)
        values = np.array(numbers)
        return values.astype(int) if (values == values.round()).all() else values

    def predict(self, frame: Any) -> np.ndarray:
        return self.classes_[self._answers_for(frame).predicted]

    def predict_proba(self, frame: Any) -> np.ndarray:
        """Probabilities of shape (rows, classes), in the order of `classes_`."""
        if not self.fitted.model.gives_probabilities:
            raise HeldoutError("this model gives margins, not probabilities. Use decision_function.")
        p = self._answers_for(frame).probabilities
        return np.column_stack([1 - p, p]) if p.shape[1] == 1 else p / p.sum(axis=1, keepdims=True)

    def decision_function(self, frame: Any) -> np.ndarray:
        """Log odds or margins: of the positive class, shape (rows,), or else of each class."""
        scores = self._answers_for(frame).scores
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def answers(self, values: np.ndarray) -> Answers:
        return self.fitted.answers(values).at_threshold(self.threshold)

    def _answers_for(self, frame: Any) -> Answers:
        values = read_new_rows(grid_from_frame(frame), self.schema)
        for feature in self.schema.features:
            lost = _LOST_BY_PANDAS.intersection(feature.levels)
            if lost and frame.iloc[:, matches([*map(str, frame)], feature.name)].isna().any(axis=None):
                raise HeldoutError(
                    f"{feature.name} has NaN, which is also what pandas makes of its level {min(lost)!r}. "
                    "Read the file with keep_default_na=False, and write a real gap as ''."
                )
        return self.answers(values)

    def save(self, path: Path) -> list[str]:
        """Return the types in the file that `load` will need to be told to trust."""
        import skops.io

        try:
            content = skops.io.dumps(self)
        except skops.io.exceptions.UnsupportedTypeException as error:
            raise HeldoutError(f"skops cannot save this model ({error}). Use `heldout predict`.") from None
        write_bytes(path, content)
        return [name for name in skops.io.get_untrusted_types(data=content) if name not in _OUR_TYPES]


def load(path: str | Path, trusted: tuple[str, ...] | list[str] = ()) -> Predictor:
    """Open a file from `heldout export`.

    Besides heldout's own types, only those that skops trusts and those in `trusted` are built.
    """
    import skops.io

    found = skops.io.get_untrusted_types(file=path)
    if others := [name for name in found if name not in (*_OUR_TYPES, *trusted)]:
        raise HeldoutError(
            f"{path} holds {listing(others)}. If you trust where the file came from, pass trusted={others!r}."
        )
    return skops.io.load(path, trusted=found)
