"""The table of participants, which is a paper's "Table 1": each feature by outcome, within the privacy rule."""

from collections.abc import Iterator, Sequence

import numpy as np

from heldout.core.privacy import FEWEST_ROWS, count_text, hidden_counts, roughly
from heldout.core.schema import Feature
from heldout.core.table import Table
from heldout.data.columns.dates import date_text
from heldout.data.columns.levels import MISSING, OTHER

_SUPPRESSED = "\u2013"  # in place of a figure that rests on too few rows
# What fits on a page or two.
_MOST_FEATURES = 40
_MOST_LEVELS = 8


def describe_participants(table: Table) -> list[list[str]]:
    """Rows of text, header first. The task divides the rows into columns, and those of the external table too."""
    labelling = table.task.labelling
    tables = table.with_external()
    by_outcome = [labelling.outcome_groups(part) for part in tables]
    if len(by_outcome[0]) == 1:  # so that the external rows can be compared with the study's
        by_outcome = [{"All": np.arange(len(part.target))} for part in tables]
    headings, groups = [], []  # for each column: its heading, and its table with the numbers of its rows
    for prefix, part, columns in zip(("", "External "), tables, by_outcome, strict=False):
        for heading, rows in columns.items():
            headings.append(prefix + heading)
            groups.append((part, rows))

    lines = [["", *headings], ["Rows", *(count_text(len(rows)) for _, rows in groups)]]
    if len(groups) == len(tables):  # the columns do not show the label, so it gets lines of its own
        label_lines = _describe(labelling.as_feature(table.schema), [part.target.astype(float) for part, _ in groups])
        lines += [line for line in label_lines if set(line[1:]) != {_SUPPRESSED}]
    for j, feature in enumerate(table.schema.features[:_MOST_FEATURES]):
        lines += _describe(feature, [part.values[:, j][rows] for part, rows in groups])
    features = {feature.name for feature in table.schema.features}
    for name, subgroups in table.subgroups.items():
        if name not in features:
            codes = [part.subgroups[name].codes[rows] if name in part.subgroups else rows[:0] for part, rows in groups]
            lines += _levels(name, subgroups.levels, codes)
    return lines


def _describe(feature: Feature, columns: list[np.ndarray]) -> Iterator[list[str]]:
    """A feature's lines. `columns` has its values in each column of the table. Of text, only the gaps are counted."""
    levels = list(feature.levels)
    if feature.is_number and (values := _two_values_at_most(np.concatenate(columns))) is not None:
        levels = [roughly(value, 6) for value in values]
        columns = [np.where(np.isnan(column), np.nan, values.searchsorted(column)) for column in columns]
    if levels:
        codes = [np.nan_to_num(column, nan=len(levels)).astype(np.intp) for column in columns]
        yield from _levels(feature.name, [*levels, MISSING], codes)
        return

    if not feature.is_text:
        unit = f" ({feature.unit})" if feature.unit else ""
        yield [f"{feature.name}{unit}, median (quartiles)", *(_quartiles(column, feature) for column in columns)]
    counts = np.array([np.bincount(np.isnan(column), minlength=2) for column in columns]).T
    if counts[1].any():
        yield [f"{feature.name}: {MISSING}", *_counts_with_shares(counts)[1]]


def _two_values_at_most(numbers: np.ndarray) -> np.ndarray | None:
    """The one or two values of a column such as 0 and 1, which is better described by counts than by quartiles."""
    filled = numbers[~np.isnan(numbers)]
    ends = np.unique([filled.min(), filled.max()]) if len(filled) else filled
    return ends if np.isin(filled, ends).all() else None


def _quartiles(column: np.ndarray, feature: Feature) -> str:
    filled = column[~np.isnan(column)]
    if len(filled) < FEWEST_ROWS:
        return _SUPPRESSED
    quartiles = np.quantile(filled, [0.5, 0.25, 0.75])
    median, low, high = (date_text(value)[:7] if feature.date_order else _figure(value) for value in quartiles)
    return f"{median} ({low} to {high})"


def _figure(value: float) -> str:
    may_be_year = 1900 <= value <= 2100
    return f"{value:.0f}" if may_be_year else roughly(value)


def _levels(name: str, levels: Sequence[str], columns: list[np.ndarray]) -> Iterator[list[str]]:
    """A line for each of the commonest levels, then one for the rest together, and one for the gaps."""
    counts = np.array([np.bincount(codes, minlength=len(levels)) for codes in columns]).T  # (levels, columns)
    totals = np.where([level in (OTHER, MISSING) for level in levels], 0, counts.sum(axis=1))
    commonest = np.sort(np.argsort(-totals, kind="stable")[:_MOST_LEVELS])
    named = commonest[totals[commonest] >= FEWEST_ROWS]
    missing = counts[[level == MISSING for level in levels]].sum(axis=0)
    lines = {levels[code]: counts[code] for code in named}
    lines |= {OTHER: counts.sum(axis=0) - counts[named].sum(axis=0) - missing, MISSING: missing}
    lines = {level: line for level, line in lines.items() if line.any()}
    for level, cells in zip(lines, _counts_with_shares(np.array(list(lines.values()))), strict=True):
        yield [f"{name}: {level}", *cells]


def _counts_with_shares(counts: np.ndarray) -> list[list[str]]:
    """Cells such as "96 (45%)", in which each column adds up to 100%."""
    shares = counts / counts.sum(axis=0).clip(min=1)
    return [
        [_SUPPRESSED if hide else f"{count:,} ({share:.0%})" for count, share, hide in zip(*line, strict=True)]
        for line in zip(counts, shares, hidden_counts(counts), strict=True)
    ]
