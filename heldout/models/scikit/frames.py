"""The DataFrame that a user's estimator gets: the columns as given, changed only where it could not take them."""

import re
from typing import TYPE_CHECKING, Any

from heldout.core.inputs import Inputs
from heldout.core.stored import stored_as
from heldout.models.preprocessing.categories import RARE_ROWS
from heldout.models.scikit import libraries

if TYPE_CHECKING:
    import pandas as pd

_REFUSED_IN_NAMES = re.compile(r'[\[\]{}":,<]')  # by LightGBM or XGBoost


@stored_as("frame_maker")
class FrameMaker:
    """Decides on the training rows what to change, and then does the same for all rows.

    A booster that is given the columns directly takes only numbers and categories. So it gets dates as days since
    1970, and strings as categories, in which a rare text counts as a gap. A Pipeline that picks its categories by a
    dtype that none of them has would silently lose them, so it gets them in that dtype.
    """

    left_out: tuple[str, ...] = ()  # columns of free text that the estimator could not take

    def __init__(self, estimator: Any, inputs: Inputs):
        first, frame = libraries.step_at(estimator, 0), inputs.frame()
        library = libraries.library_of(first)
        self.levels: dict[str, list[str]] = {}  # by column that a booster gets as a category
        self.dates: list[int] = []  # positions among the features
        self.dtypes: dict[str, str] = {}
        self.new_names: dict[str, str] = {}
        named = list(zip(frame.columns, inputs.features, strict=True))
        if not libraries.category_levels(first):
            self.dtypes = _selected_dtypes(estimator, frame, [name for name, feature in named if feature.levels])
            return
        declared_text = libraries.settings_of(first).get("text_features") or ()
        for j, (name, feature) in enumerate(named):
            if not (feature.levels or feature.is_text):
                self.dates += [j] if frame[name].dtype.kind not in "biuf" else []
            elif j not in declared_text and name not in declared_text:
                counts = _strings(frame[name]).value_counts()
                self.levels[name] = sorted({"", *counts.index[counts >= (RARE_ROWS if feature.is_text else 1)]})
            if library in ("lightgbm", "xgboost") and _REFUSED_IN_NAMES.search(str(name)):
                self.new_names[name] = f"{_REFUSED_IN_NAMES.sub('_', name)}_{j}"
        libraries.declare_categories(first, list(self.levels))

    def leave_out_text(self, inputs: Inputs) -> bool:
        """Omit the columns of free text from now on, and return whether there are any."""
        named = zip(inputs.frame().columns, inputs.features, strict=True)
        self.left_out = tuple(name for name, feature in named if feature.is_text)
        return bool(self.left_out)

    def frame(self, inputs: Inputs) -> "pd.DataFrame":
        import pandas as pd

        frame = inputs.frame()
        for name, dtype in self.dtypes.items():
            frame[name] = frame[name].astype(dtype)
        for j in self.dates:
            frame.isetitem(j, inputs.values[:, j])
        for name, levels in self.levels.items():
            cells = _strings(frame[name])
            frame[name] = pd.Categorical(cells.where(cells.isin(levels), ""), levels)  # an unseen level is a gap
        return frame.drop(columns=list(self.left_out)).rename(columns=self.new_names)


def _strings(column: "pd.Series") -> "pd.Series":
    return column.astype("string").fillna("").astype(object)


def _selected_dtypes(estimator: Any, frame: "pd.DataFrame", categories: list[str]) -> dict[str, str]:
    """The dtype to give the categories so that a `make_column_selector` finds them, if none does as they are."""
    steps = [step for part in libraries.parts_of(estimator) for step in getattr(part, "transformers", [])]
    selectors = [columns for *_, columns in steps if hasattr(columns, "dtype_include")]
    for dtype in (None, "category", "object", "string"):
        dtypes = dict.fromkeys(categories, dtype) if dtype else {}
        if any(set(selector(frame.head(1).astype(dtypes))).intersection(categories) for selector in selectors):
            return dtypes
    return {}
