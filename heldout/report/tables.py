"""The tables of scores that every task has."""

from collections.abc import Iterable, Mapping, Sequence

from heldout.inference.comparisons import Comparison
from heldout.inference.intervals import Estimate
from heldout.inference.results import StudyResults
from heldout.report.blocks import Cell, TextTable
from heldout.report.contents import Contents
from heldout.report.wording import UNDEFINED, NumberFormat, capitalised, number_format, period_name

_SIGNS = {"better": "\u25b2", "worse": "\u25bc", "equivalent": "=", "cannot tell": "?"}
_OPPOSITE = {"better": "worse", "worse": "better"}
_COLUMNS_ACROSS = 4  # of scores with their intervals, so that none is cut off on paper
_MOST_WITH_FIGURES = 7  # models in the matrix of pairs; with more, there is room only for the signs

ScoreRow = tuple[Cell | str, Mapping[str, Estimate]]


def estimate_cell(estimate: Estimate, shown: NumberFormat, *, signed: bool = False) -> Cell:
    return Cell(shown(estimate.value, signed=signed), shown.interval(estimate.low, estimate.high, signed=signed))


def model_cell(contents: Contents, name: str) -> Cell:
    return Cell(name, swatch=contents.colours[name])


def score_table(results: StudyResults, corner: str, titles: Mapping[str, str], rows: Iterable[ScoreRow]) -> TextTable:
    """A column for each key of `titles` that some row has a value for."""
    rows, nothing = list(rows), Estimate()
    keys = [key for key in titles if any(scores.get(key, nothing).value is not None for _, scores in rows)]
    formats = {key: number_format(results, key) for key in keys}
    cells = [[name, *(estimate_cell(scores.get(key, nothing), formats[key]) for key in keys)] for name, scores in rows]
    return TextTable([corner, *(capitalised(titles[key]) for key in keys)], cells if keys else [], layout="scores")


def main_metrics(contents: Contents) -> list[str]:
    """The study's metric, and the few others that a first look needs."""
    return list(dict.fromkeys([contents.results.metric, *contents.params.task.reporting.main_metrics]))[
        :_COLUMNS_ACROSS
    ]


def leaderboard(contents: Contents, side: StudyResults) -> TextTable:
    """The main metrics and the standings, in the study or on its external table. The order is always the study's."""
    table, shown = _by_model(contents, side, main_metrics(contents)), number_format(contents.results)
    if len(side.results) == 1 or not table.rows:
        return table
    standings = [side.results[name].standing for name in contents.results.ranking]
    added: list[list[Cell | str]] = [
        [Cell(standing.verdict or UNDEFINED, verdict=standing.verdict or ""), estimate_cell(standing.gap, shown)]
        for standing in standings
    ]
    added.append(["", ""])  # the baseline has no standing
    rows = [[*row[:2], *cells, *row[2:]] for row, cells in zip(table.rows, added, strict=True)]
    return TextTable([*table.header[:2], "Standing", "Gap", *table.header[2:]], rows, layout="scores")


def other_metrics(contents: Contents, side: StudyResults) -> list[TextTable]:
    """All that the leaderboard leaves out."""
    keys = [key for key in side.titles if key not in main_metrics(contents)]
    starts = range(0, len(keys), _COLUMNS_ACROSS)
    return [_by_model(contents, side, keys[start : start + _COLUMNS_ACROSS]) for start in starts]


def _by_model(contents: Contents, side: StudyResults, keys: Sequence[str]) -> TextTable:
    rows: list[ScoreRow] = [
        (model_cell(contents, name), side.results[name].estimates) for name in contents.results.ranking
    ]
    baseline = {key: Estimate(score.value) for key, score in side.baseline.items() if side.metrics[key].compared}
    rows.append(("The baseline", baseline))
    return score_table(contents.results, "Model", {key: side.titles[key] for key in keys}, rows)


def subgroups(contents: Contents, side: StudyResults) -> TextTable:
    """The recommended model within each level of the columns in score.subgroups."""
    rows = [
        (Cell(f"{part.column}: {part.level}", f"{part.rows:,} rows"), part.estimates[contents.recommended])
        for part in side.subgroups
    ]
    return score_table(contents.results, "Subgroup", _subgroup_titles(contents), rows)


def periods(contents: Contents) -> TextTable:
    """The recommended model in each test period."""
    dated, name = contents.table.dated, contents.recommended
    rows = [
        (Cell(period_name(period.first, period.last, dated), f"{period.rows:,} rows"), period.estimates[name])
        for period in contents.results.periods
    ]
    return score_table(contents.results, "Period", _subgroup_titles(contents), rows)


def _subgroup_titles(contents: Contents) -> dict[str, str]:
    keys = [contents.results.metric, *contents.params.task.reporting.subgroup_metrics]
    return {key: contents.results.titles[key] for key in keys}


def against_reference(contents: Contents, side: StudyResults) -> TextTable:
    """Each model minus score.reference, on the study's metric."""
    shown = number_format(contents.results)
    pairs = {pair.first: pair for pair in side.against_reference if pair.metric == side.metric}
    rows = [
        [
            model_cell(contents, name),
            estimate_cell(Estimate(pair.difference, pair.low, pair.high), shown, signed=True),
            Cell(pair.verdict, verdict=pair.verdict),
        ]
        for name in contents.results.ranking
        if (pair := pairs.get(name))
    ]
    header = ["Model", f"{capitalised(side.titles[side.metric])} minus that of {side.reference}", "Verdict"]
    return TextTable(header, rows, layout="scores")


def all_pairs(contents: Contents, side: StudyResults) -> TextTable:
    """Each row's model minus each column's, on the study's metric."""
    ranking, shown, cells = contents.results.ranking, number_format(contents.results), {}
    with_figures = len(ranking) <= _MOST_WITH_FIGURES
    for pair in side.comparisons:
        if pair.metric == side.metric and pair.difference is not None:
            cells[pair.first, pair.second] = _pair_cell(pair, 1, shown, with_figures)
            cells[pair.second, pair.first] = _pair_cell(pair, -1, shown, with_figures)
    rows = [
        [Cell(f"{place}. {name}", swatch=contents.colours[name]), *(cells.get((name, other), "") for other in ranking)]
        for place, name in enumerate(ranking, start=1)
    ]
    header = [capitalised(side.titles[side.metric]), *map(str, range(1, len(ranking) + 1))]
    return TextTable(header, rows, layout="matrix")


def _pair_cell(pair: Comparison, sign: int, shown: NumberFormat, with_figures: bool) -> Cell:
    verdict = pair.verdict if sign > 0 else _OPPOSITE.get(pair.verdict, pair.verdict)
    if not with_figures:
        return Cell(_SIGNS[verdict], verdict=verdict)
    ends = sorted(sign * end for end in (pair.low, pair.high) if end is not None)
    difference = shown(sign * (pair.difference or 0), signed=True)
    return Cell(f"{_SIGNS[verdict]} {difference}", shown.interval(*ends, signed=True) if ends else "", verdict=verdict)
