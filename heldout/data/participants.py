"""A paper's first table: the rows by outcome, in figures that each rest on enough rows to share."""

from collections.abc import Iterator, Sequence

import numpy as np

from heldout.core.privacy import FEWEST_ROWS, roughly
from heldout.core.schema import Feature
from heldout.core.table import Table
from heldout.data.columns.dates import date_text
from heldout.data.columns.subgroups import MISSING, OTHER

SUPPRESSED = "\u2013"
_MOST_FEATURES = 40
_MOST_CLASSES = 8
_MOST_LEVELS = 8


def describe_participants(table: Table) -> list[list[str]]:
    """Rows of text, header first: a column for each class, in the external table too, as far as there is room."""
    parts = _by_class(table, "", _MOST_CLASSES)
    if table.external:
        parts += _by_class(table.external, "External ", _MOST_CLASSES - len(parts))
    lines = [["", *(name for name, _, _ in parts)], ["Rows", *(f"{len(rows):,}" for _, _, rows in parts)]]
    for j, feature in enumerate(table.schema.features[:_MOST_FEATURES]):
        lines += _describe(feature, [own.values[:, j][rows] for _, own, rows in parts])
    features = {feature.name for feature in table.schema.features}
    for name, subgroups in table.subgroups.items():
        if name not in features:
            columns = [own.subgroups[name].codes[rows] if name in own.subgroups else rows[:0] for _, own, rows in parts]
            lines += _levels(name, subgroups.levels, columns)
    return lines


def _by_class(table: Table, prefix: str, most: int) -> list[tuple[str, Table, np.ndarray]]:
    classes = table.schema.classes
    if len(classes) > most:
        return [(f"{prefix}All", table, np.arange(len(table.target)))]
    return [(prefix + name, table, np.flatnonzero(table.target == label)) for label, name in enumerate(classes)]


def _describe(feature: Feature, columns: list[np.ndarray]) -> Iterator[list[str]]:
    names = list(feature.levels)
    if not names and len(np.unique(np.concatenate([column[:1000] for column in columns]))) <= 3:
        distinct = np.unique(np.concatenate(columns))
        if len(distinct := distinct[~np.isnan(distinct)]) <= 2 and not feature.date_order:
            names = [roughly(value, 6) for value in distinct]
            columns = [np.where(np.isnan(column), np.nan, distinct.searchsorted(column)) for column in columns]
    if names:
        codes = [np.nan_to_num(column, nan=len(names)).astype(np.intp) for column in columns]
        yield from _levels(feature.name, [*names, MISSING], codes)
        return
    unit = f" ({feature.unit})" if feature.unit else ""
    yield [f"{feature.name}{unit}, median (quartiles)", *(_quartiles(column, feature) for column in columns)]
    if any(np.isnan(column).any() for column in columns):
        counts = [np.bincount(np.isnan(column), minlength=2) for column in columns]
        yield [f"{feature.name}: {MISSING}", *(_shares(own)[1] for own in counts)]


def _quartiles(column: np.ndarray, feature: Feature) -> str:
    filled = column[~np.isnan(column)]
    if len(filled) < FEWEST_ROWS:
        return SUPPRESSED
    quartiles = np.quantile(filled, [0.5, 0.25, 0.75])
    median, low, high = (date_text(value)[:7] if feature.date_order else _figure(value) for value in quartiles)
    return f"{median} ({low} to {high})"


def _figure(value: float) -> str:
    is_year = 1900 <= value <= 2100
    return f"{value:.0f}" if is_year else roughly(value)


def _levels(name: str, levels: Sequence[str], columns: list[np.ndarray]) -> Iterator[list[str]]:
    """The commonest levels, then the rest together, then the gaps."""
    counts = np.array([np.bincount(codes, minlength=len(levels)) for codes in columns]).T
    totals = np.where([level in (OTHER, MISSING) for level in levels], 0, counts.sum(axis=1))
    shown = [code for code in np.sort(np.argsort(-totals, kind="stable")[:_MOST_LEVELS]) if totals[code] >= FEWEST_ROWS]
    missing = counts[[level == MISSING for level in levels]].sum(axis=0)
    rows = {levels[code]: counts[code] for code in shown}
    rows |= {OTHER: counts.sum(axis=0) - counts[shown].sum(axis=0) - missing, MISSING: missing}
    rows = {level: own for level, own in rows.items() if own.any()}
    cells = [_shares(own) for own in np.array(list(rows.values())).T]
    for level, *own in zip(rows, *cells, strict=True):
        yield [f"{name}: {level}", *own]


def _shares(counts: np.ndarray) -> list[str]:
    """Counts that add up to a known total, so that what is hidden must add up to enough rows as well."""
    hidden = counts < FEWEST_ROWS
    if hidden.any() and counts[hidden].sum() < FEWEST_ROWS and counts[hidden].any() and not hidden.all():
        hidden[np.where(hidden, np.inf, counts).argmin()] = True
    return [
        SUPPRESSED if hide else f"{count:,} ({count / counts.sum():.0%})"
        for count, hide in zip(counts, hidden, strict=True)
    ]
