"""Target leakage: features that give the label away, as one that is recorded after the outcome does."""

import numpy as np

from heldout.core.errors import listing
from heldout.core.privacy import FEWEST_ROWS
from heldout.core.table import Table
from heldout.data.card import Caveat
from heldout.data.leaks.grouping import first_rows, rank_within
from heldout.data.leaks.label_view import Labels

_SAMPLE_ROWS = 5_000
_ENOUGH_GROUPS = 60  # to judge a feature by one row of each
_ALMOST_PERFECT = 0.85  # agreement of neighbours in one feature: an accuracy of 0.96, or a correlation of 0.99
_BY_CHANCE = 1e-6  # small enough for thousands of columns
_ADVICE = "If that is known only after the outcome, it is data leakage: list it under `drop`."


def giveaway_caveats(table: Table, labels: Labels) -> list[Caveat]:
    """Caveats on the features that alone predict the label almost perfectly, or that mark one class."""
    # A subject's or a copy's other rows would make any feature look like that.
    rows = np.arange(len(table.target))
    if table.groups is not None and table.groups.max() >= _ENOUGH_GROUPS:
        rows = first_rows(table.groups)
    # Shuffled, so that the table's own order does not break ties. The classes take turns, so that none is lost.
    rows = np.random.default_rng(0).permutation(rows)
    rows = rows[np.sort(np.argsort(rank_within(labels.classes[rows]), kind="stable")[:_SAMPLE_ROWS])]
    sample = Labels(labels.checks, table.target[rows])

    predicting, marks = [], {}
    for feature, whole_column in zip(table.schema.features, table.values.T, strict=True):
        column = whole_column[rows]
        # With numbers for labels, this is Chatterjee's (2021) correlation. It sees a relation of any shape.
        order = np.argsort(column, kind="stable")
        if sample.agreement(order[:-1], order[1:]) >= _ALMOST_PERFECT:
            predicting.append(feature.name)
        elif (marked := _marked_rows(column[order], sample.classes[order])) is not None:
            marks[feature.name] = order[marked]

    caveats = []
    if predicting:
        verb = "alone predicts" if len(predicting) == 1 else "each predict"
        caveats.append(Caveat(f"{listing(predicting)} {verb} the label almost perfectly.", _ADVICE))
    if marking := _covering_a_class(marks, sample.classes):
        verb = "is" if len(marking) == 1 else "are each"
        fact = f"{listing(marking)} {verb} set or blank in one class only, which gives that class away."
        caveats.append(Caveat(fact, _ADVICE))
    return caveats


def _marked_rows(column: np.ndarray, classes: np.ndarray) -> np.ndarray | None:
    """Flags of the rows in which a sorted column is blank, or filled, or above its usual 0, if all have one class."""
    blank = np.isnan(column)
    is_mostly_lowest = column[0] == column[len(column) // 2]
    for marked in blank, ~blank, is_mostly_lowest & (column > column[0]):
        count, marked_classes = np.count_nonzero(marked), np.unique(classes[marked])
        if count >= FEWEST_ROWS and len(marked_classes) == 1:
            chance_of_one_class = np.mean(classes == marked_classes[0]) ** count
            if chance_of_one_class < _BY_CHANCE:
                return marked
    return None


def _covering_a_class(marks: dict[str, np.ndarray], classes: np.ndarray) -> list[str]:
    """The features that mark a class of which, together, they give at least half away."""
    given_away = np.zeros(len(classes), dtype=bool)
    for rows in marks.values():
        given_away[rows] = True
    return [name for name, rows in marks.items() if given_away[classes == classes[rows[0]]].mean() >= 0.5]
