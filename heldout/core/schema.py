"""How a file became a table, which is also how new rows must be read."""

from dataclasses import dataclass

import numpy as np

from heldout.core.stored import stored_as


@stored_as("feature")
@dataclass(frozen=True)
class Feature:
    """A column that models learn from: numbers, dates, categories or free text."""

    name: str
    column: int  # in the file, counted from 0
    levels: tuple[str, ...] = ()  # of a category
    zero_is_missing: bool = False
    unit: str = ""  # that the cells were written with, such as kg or %
    date_order: str = ""  # ymd, dmy or mdy for dates, which become days since 1970
    is_text: bool = False

    # Where the study's table was a DataFrame, a user's estimator gets the column in the form that it had there.
    dtype: str = ""  # as pandas names it; empty where the table was a file
    frame_name: str = ""  # the DataFrame's own name for it, where `name` is a tidied one
    categories: tuple[bool | int | float | str, ...] = ()  # the DataFrame's own values, of a feature with `levels`
    ordered: bool = False  # whether those categories were declared as ordered

    @property
    def is_number(self) -> bool:
        """Whether it is a quantity, rather than categories, dates or text."""
        return not (self.levels or self.date_order or self.is_text)


@stored_as("schema")
@dataclass(frozen=True)
class Schema:
    """The source's columns, and what each of them became."""

    columns: tuple[str, ...]  # the file's own names; empty where it gives none
    label_column: int
    id_columns: tuple[int, ...]
    features: tuple[Feature, ...]
    classes: tuple[str, ...]  # of two, the second is the event; empty for a numeric label
    missing_markers: tuple[str, ...]
    decimal_mark: str | None
    label_unit: str = ""  # that a numeric label was written with, such as $
    label_is_text: bool = False  # whether a DataFrame held the classes as text, even if they look like numbers

    @property
    def categorical(self) -> np.ndarray:
        """Flags of the features that hold level codes."""
        return np.array([bool(feature.levels) for feature in self.features], dtype=bool)

    @property
    def text(self) -> np.ndarray:
        """Flags of the features that hold free text."""
        return np.array([feature.is_text for feature in self.features], dtype=bool)
