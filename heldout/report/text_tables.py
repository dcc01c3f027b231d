"""The report's tables of text: confusion matrices, caret's statistics, and what each model learned."""

from dataclasses import dataclass

from heldout.evaluation.caret import TESTS
from heldout.evaluation.results import Result, Spread
from heldout.resampling.runs import Record

_COLUMNS = 4  # that fit on a phone beside the rows' names
_MOST_ROWS = 40
_MOST_QUANTITIES = 16
_MOST_CLASSES = 20


@dataclass(frozen=True)
class Sheet:
    caption: str
    header: list[str]
    rows: list[list[str]]  # each starts with its name


def figure(value: float | None, style: str = ".3f") -> str:
    return "\u2013" if value is None else format(value, style)


def _narrow(caption: str, header: list[str], rows: list[list[str]]) -> list[Sheet]:
    """A wide table as several narrow ones, so that none is cut off on a phone or on paper."""
    return [
        Sheet(
            caption if start == 1 else "",
            header[:1] + header[start : start + _COLUMNS],
            [row[:1] + row[start : start + _COLUMNS] for row in rows],
        )
        for start in range(1, len(header), _COLUMNS)
    ]


def confusion_sheets(result: Result, classes: list[str]) -> list[Sheet]:
    if len(classes) <= _MOST_CLASSES:
        rows = [
            [f"Is {name}", *(f"{n:,.1f}" for n in row)] for name, row in zip(classes, result.confusion, strict=True)
        ]
        sheets = _narrow("Test rows per trial", ["", *(f"Called {name}" for name in classes)], rows)
    else:
        errors = [(n, i, j) for i, row in enumerate(result.confusion) for j, n in enumerate(row) if i != j and n]
        rows = [[classes[i], classes[j], f"{n:,.1f}"] for n, i, j in sorted(errors, reverse=True)[:_MOST_ROWS]]
        sheets = [Sheet("The commonest confusions", ["Is", "Called", "Rows per trial"], rows)]

    rows = [[name, *_over_trials(name, spread)] for name, spread in result.overall.items()]
    sheets.append(Sheet("Over the trials", ["", "Mean", "Range"], [row for row in rows if row[0] not in TESTS]))
    sheets.append(Sheet("Tests", ["", "Median p", "Below 0.05"], [row for row in rows if row[0] in TESTS]))
    events = range(1, 2) if len(classes) == 2 else range(len(classes))
    rows = [[name, *(figure(values[label]) for label in events)] for name, values in result.by_class.items()]
    return sheets + _narrow("Mean over trials", ["Positive class", *(classes[label] for label in events)], rows)


def _over_trials(name: str, spread: Spread | None) -> list[str]:
    if spread is None:
        return [figure(None)] * 2
    if name in TESTS:
        return [f"{spread.median:.2g}", f"{spread.below_alpha} of {spread.trials}"]
    return [figure(spread.mean), f"{spread.low:.3f} to {spread.high:.3f}"]


def learned_sheets(record: Record) -> list[Sheet]:
    sheets, learned, trials = [], record.learned, len(record.train_accuracy)
    if record.inner_scores:
        shown = sorted(record.inner_scores, key=lambda key: -record.chosen.get(key, 0))[:_MOST_ROWS]
        rows = [[key, f"{record.chosen.get(key, 0)} of {trials}", figure(record.inner_scores[key])] for key in shown]
        sheets.append(Sheet("Tuning", ["Candidate", "Chosen in", "Inner score"], rows))
    if overall := [[quantity, figure(values[""], ".4g")] for quantity, values in learned.items() if "" in values]:
        sheets.append(Sheet("", ["", "Mean over trials"], overall))

    quantities = [quantity for quantity, values in learned.items() if "" not in values]
    features = list(dict.fromkeys(feature for quantity in quantities for feature in learned[quantity]))
    caption = "Mean over the trials that have it"
    if len(features) > _MOST_ROWS or len(quantities) > _MOST_QUANTITIES:
        caption += "; data/trained/ has the rest"
        if len(quantities) == 1:
            features.sort(key=lambda feature: -abs(learned[quantities[0]][feature] or 0))
    quantities = quantities[:_MOST_QUANTITIES]
    rows = [[key, *(figure(learned[q].get(key), ".3g") for q in quantities)] for key in features[:_MOST_ROWS]]
    return sheets + _narrow(caption, ["", *quantities], rows)
