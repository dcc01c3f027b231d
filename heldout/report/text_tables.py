"""The report's tables of text: caret's statistics, and what each model learned."""

from dataclasses import dataclass

from heldout.inference.caret import TESTS
from heldout.inference.results import ModelResult, Spread
from heldout.report.wording import figure
from heldout.running.runs import TrainingRecord

_MOST_ROWS = 40
_MOST_QUANTITIES = 16


@dataclass(frozen=True)
class TextTable:
    caption: str
    header: list[str]
    rows: list[list[str]]  # each starts with its name


def _narrow(caption: str, header: list[str], rows: list[list[str]]) -> list[TextTable]:
    """A wide table as several narrow ones, so that none is cut off on a phone or on paper."""
    width = 3 if len(header) % 3 == 1 else 4  # a figure stays beside the two ends of its interval
    return [
        TextTable(
            caption if start == 1 else "",
            header[:1] + header[start : start + width],
            [row[:1] + row[start : start + width] for row in rows],
        )
        for start in range(1, len(header), width)
    ]


def caret_tables(result: ModelResult, classes: list[str]) -> list[TextTable]:
    """What caret's confusionMatrix prints, apart from the matrix."""
    rows = [[name, *_over_trials(name, spread)] for name, spread in result.overall.items()]
    tables = [TextTable("Over the trials", ["", "Mean", "Range"], [row for row in rows if row[0] not in TESTS])]
    tables.append(TextTable("Tests", ["", "Median p", "Below 0.05"], [row for row in rows if row[0] in TESTS]))
    if len(classes) > 2:
        return tables
    rows = [[name, figure(values[1])] for name, values in result.by_class.items()]
    return [*tables, TextTable("Mean over trials", ["Positive class", classes[1]], rows)]


def _over_trials(name: str, spread: Spread | None) -> list[str]:
    if spread is None:
        return [figure(None)] * 2
    if name in TESTS:
        return [f"{spread.median:.2g}", f"{spread.below_alpha} of {spread.trials}"]
    return [figure(spread.mean), f"{spread.low:.3f} to {spread.high:.3f}"]


def learned_tables(record: TrainingRecord) -> list[TextTable]:
    tables, learned, trials = [], record.learned, len(record.train_accuracy)
    if record.inner_scores:
        shown = sorted(record.inner_scores, key=lambda key: -record.chosen.get(key, 0))[:_MOST_ROWS]
        rows = [[key, f"{record.chosen.get(key, 0)} of {trials}", figure(record.inner_scores[key])] for key in shown]
        tables.append(TextTable("Tuning", ["Candidate", "Chosen in", "Inner score"], rows))
    basis = "From one fit on all rows" if record.learned_on_all_rows else "Mean over the trials"
    if overall := [[quantity, figure(values[""], ".4g")] for quantity, values in learned.items() if "" in values]:
        tables.append(TextTable("", ["", basis], overall))

    quantities = [quantity for quantity, values in learned.items() if "" not in values]
    features = list(dict.fromkeys(feature for quantity in quantities for feature in learned[quantity]))
    if len(features) > _MOST_ROWS or len(quantities) > _MOST_QUANTITIES:
        basis += "; data/trained/ has the rest"
    quantities = quantities[:_MOST_QUANTITIES]
    rows = [[key, *(figure(learned[q].get(key), ".4g") for q in quantities)] for key in features[:_MOST_ROWS]]
    return tables + _narrow(basis, ["", *quantities], rows)
