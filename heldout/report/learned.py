"""The sections on what the models learned: the columns that they rely on, their equations and their tuning."""

import itertools
import math
from collections.abc import Callable, Sequence

from heldout.models.equation import INTERCEPT, Equation, Term
from heldout.report.blocks import Block, Cell, Picture, Section, SideBySide, TextTable, heading, note, side_by_side
from heldout.report.contents import Contents
from heldout.report.tables import estimate_cell
from heldout.report.wording import counted, number_format, short_number
from heldout.running.runs import TrainingRecord

# A longer table is for a program to read, and the page says where it is.
_MOST_ROWS = 40
_MOST_FEATURES = 15
_MOST_QUANTITIES = 16
_QUANTITIES_ACROSS = 4
_COEFFICIENT_DIGITS = 6  # so that the equation still adds up where a column's values are large, as years are
_LARGEST_LOG_ODDS = 700  # whose exponential is still a float


def columns_that_matter(contents: Contents) -> list[Section]:
    """A section for the recommended model and, folded, one for the leader if that is another."""
    return [
        Section(f"Which columns matter to {name}", _use_of_columns(contents, name), folded=name != contents.recommended)
        for name in dict.fromkeys([contents.recommended, contents.leader])
    ]


def _use_of_columns(contents: Contents, name: str) -> list[Block]:
    remark = contents.records[name].importance_note
    if not contents.results.results[name].importance:
        return [note(remark)]
    shuffled = (
        "Permutation importance: how much worse the score gets when one column is shuffled among the test rows, with "
        f"its 95% confidence interval. {remark}"
    )
    averaged = "Partial dependence: the average prediction when one column is set to each value in turn."
    advice = (
        "These figures show what the model relies on, not what causes the outcome. Columns that carry the same "
        "information share their importance. To learn whether a column adds anything, list a second model with "
        '"without: [COLUMN]".'
    )
    return [side_by_side(Picture("importance", shuffled, name), Picture("dependence", averaged, name)), note(advice)]


def equations(contents: Contents) -> list[Section]:
    """A section for each linear model. That of the recommended model is open."""
    return [
        Section(f"The equation of {name}", _equation(equation), folded=name != contents.recommended)
        for name in contents.results.ranking
        if (equation := contents.records[name].equation)
    ]


def _equation(equation: Equation) -> list[Block]:
    if not equation.terms:
        return [note("Too few rows lie behind its terms to share them. In Python, study.coefficients has them.")]
    remarks = [
        "The coefficients come from one fit on all rows, and are in the table's own units. Multiply each by its "
        "column's value, or by 1 or 0 for a category, and add them to the intercept."
    ]
    if any(term.low is not None for term in equation.terms):
        remarks.append("The small figures are 95% confidence intervals.")
    if equation.is_log_odds:
        remarks.append("An odds ratio is the factor by which one more unit multiplies the odds.")
    if equation.is_penalised:
        remarks.append("A penalty has shrunk the coefficients towards 0.")
    if left_out := equation.terms_left_out + len(equation.terms[_MOST_ROWS:]):
        remarks.append(
            f"This is not the whole equation: it lacks {counted(left_out, 'term')}, for want of room or because too "
            "few rows lie behind them. In Python, study.coefficients has them all."
        )
    header = ["Term", "Coefficient", *(["Odds ratio"] if equation.is_log_odds else [])]
    tables = [
        [TextTable(header, [_term_row(term, equation.is_log_odds) for term in terms], f"The sum gives: {outcome}")]
        for outcome, terms in itertools.groupby(equation.terms[:_MOST_ROWS], key=lambda term: term.outcome)
    ]
    return [note(" ".join(remarks)), SideBySide(tables)]


def _term_row(term: Term, is_log_odds: bool) -> list[Cell | str]:
    def cell(scale: Callable[[float], float], digits: int) -> Cell:
        ends = [short_number(scale(end)) for end in (term.low, term.high) if end is not None]
        return Cell(short_number(scale(term.coefficient), digits), " to ".join(ends))

    detail = f"against {term.reference}" if term.reference else f"per {term.unit}" if term.unit else ""
    row: list[Cell | str] = [Cell(term.name, detail), cell(float, _COEFFICIENT_DIGITS)]
    if is_log_odds:
        row.append("" if term.name == INTERCEPT else cell(lambda value: math.exp(min(value, _LARGEST_LOG_ODDS)), 4))
    return row


def each_model(contents: Contents) -> Section | None:
    """Each fitted model's training score, warnings, tuning, parameters and importance."""
    panels = [
        _model_panel(contents, name) for name in contents.results.ranking if contents.results.results[name].fitted
    ]
    lead = note(
        "A score that is much better on the training rows than on the test rows is a sign of overfitting. A column or "
        "level is not listed where fewer than ten rows stand apart in it."
    )
    return Section("What each model learned", [lead, SideBySide(panels)], folded=True) if panels else None


def _model_panel(contents: Contents, name: str) -> list[Block]:
    results, record = contents.results, contents.records[name]
    result, title = results.results[name], contents.params.task.scoring.training_metric().title
    metric = next(key for key in results.titles if results.titles[key] == title)
    shown = number_format(results, metric)
    on_training, on_test = result.means[f"train_{metric}"], result.estimates[metric].value
    remarks = [
        f"Its {title} is {shown(on_training)} on training rows and {shown(on_test)} on test rows.",
        *record.notes,
        *(f"It warned in {count} of {record.trials} trials: {text}" for text, count in record.warnings.items()),
    ]
    blocks: list[Block] = [heading(name), *map(note, remarks), _tuning(record), *_parameters(record)]
    if result.importance_metric:
        shown = number_format(results, result.importance_metric)
        rows = [[Cell(feature), estimate_cell(estimate, shown)] for feature, estimate in result.importance.items()]
        blocks.append(TextTable(["Column", "Importance"], rows[:_MOST_FEATURES]))
    return blocks


def _tuning(record: TrainingRecord) -> TextTable:
    candidates = sorted(record.inner_scores, key=lambda candidate: -record.chosen.get(candidate, 0))[:_MOST_ROWS]
    rows = [
        [
            candidate,
            f"{record.chosen.get(candidate, 0)} of {record.trials}",
            short_number(record.inner_scores[candidate]),
        ]
        for candidate in candidates
    ]
    return TextTable(["Candidate", "Chosen in", "Inner score"], rows, "Tuning, by cross-validation within each trial")


def _parameters(record: TrainingRecord) -> Sequence[TextTable]:
    """`record.learned` holds single figures under the key "", and others by feature."""
    learned, caption = record.learned, "Mean over the trials"
    single = [[quantity, short_number(values[""])] for quantity, values in learned.items() if "" in values]
    tables = [TextTable(["", caption], single)]

    quantities = [quantity for quantity, values in learned.items() if "" not in values]
    features = list(dict.fromkeys(feature for quantity in quantities for feature in learned[quantity]))
    if len(features) > _MOST_ROWS or len(quantities) > _MOST_QUANTITIES:
        caption += "; data/trained/ has the rest"
    for start in range(0, len(quantities[:_MOST_QUANTITIES]), _QUANTITIES_ACROSS):
        across = quantities[start : start + _QUANTITIES_ACROSS]
        rows = [[feature, *(short_number(learned[key].get(feature)) for key in across)] for feature in features]
        tables.append(TextTable(["", *across], rows[:_MOST_ROWS], "" if start else caption))
    return tables
