"""Divide the rows by a column, for results by subgroup."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from heldout.core.errors import HeldoutError
from heldout.core.privacy import FEWEST_ROWS, roughly
from heldout.core.table import Subgroups, Table
from heldout.data.columns.dates import date_text, holds_dates, read_dates
from heldout.data.columns.levels import MISSING, OTHER, count_distinct, level_key, read_levels
from heldout.data.columns.matching import find_places
from heldout.data.columns.numbers import NumberReader
from heldout.data.columns.roles import Roles

_BANDS = 4
_FEW_NUMBERS = 8  # so few different numbers are levels, and are not cut into bands
_MOST_LEVELS = 30  # that a table of results can show

_SourceColumn = tuple[NumberReader, int]  # a source, and a position in it


def with_subgroups(table: Table, reader: NumberReader, external_reader: NumberReader | None, roles: Roles) -> Table:
    """The table with the levels of `score.subgroups`, and with those of its `group` as sites if they are few."""
    cells, features = reader.cells, table.schema.features
    if roles.group is not None and count_distinct(cells.columns[roles.group])[0] <= _MOST_LEVELS:
        table = replace(table, sites=_by_level([(reader, roles.group)])[0])
    coded = {roles.group, *roles.categorical, *(feature.column for feature in features if feature.levels)}
    in_study, in_external = {}, {}
    for j in roles.subgroups:
        if any(feature.column == j and feature.is_text for feature in features):
            raise HeldoutError(
                f"score.subgroups lists {cells.title(j)}, which is free text. Take it out, or list it under "
                "`categorical`."
            )
        places = [(reader, j)]
        if external_reader is not None:
            places += [(external_reader, k) for k in find_places(external_reader.cells, table.schema, [j]).values()]
        found = _read_subgroups(places, is_code=j in coded, zero_is_missing=j in roles.zero_is_missing)
        in_study[cells.title(j)] = found[0]
        if len(found) > 1:
            in_external[cells.title(j)] = found[1]
    external = table.external and replace(table.external, subgroups=in_external)
    return replace(table, subgroups=in_study, external=external)


def _read_subgroups(places: Sequence[_SourceColumn], *, is_code: bool, zero_is_missing: bool) -> list[Subgroups]:
    """One column of the study's table, and then of the external one, with the same levels in both."""
    reader, j = places[0]
    if is_code:
        return _by_level(places)
    if holds_dates(reader.cells.columns[j]):
        order = read_dates(reader.cells, j, reader.markers)[1]
        return _by_band([read_dates(other.cells, k, other.markers, order)[0] for other, k in places], dated=True)
    try:
        numbers = reader.read(j)
    except HeldoutError:  # a dropped column may mix numbers and words
        numbers = None
    if numbers is None or not _can_be_banded(numbers):
        return _by_level(places, ("0",) if zero_is_missing else ())
    columns = [numbers, *(other.require(k) for other, k in places[1:])]
    return _by_band([np.where(column == 0, np.nan, column) if zero_is_missing else column for column in columns])


def _can_be_banded(numbers: np.ndarray) -> bool:
    """Whether there are many different numbers, and enough rows besides the commonest for a cut to rest on."""
    counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)[1]
    return len(counts) > _FEW_NUMBERS and bool(counts.sum() - counts.max() >= FEWEST_ROWS)


def _by_level(places: Sequence[_SourceColumn], more_markers: tuple[str, ...] = ()) -> list[Subgroups]:
    """The commonest levels by name, and the rest as one."""
    found = [read_levels(reader.cells.columns[j], reader.markers + more_markers) for reader, j in places]
    names: dict[str, str] = {}
    for levels in found:
        counts = np.bincount(levels.codes[levels.codes >= 0], minlength=len(levels.names))
        for code in np.sort(np.argsort(-counts, kind="stable")[:_MOST_LEVELS]):
            if counts[code] >= FEWEST_ROWS:
                names.setdefault(level_key(levels.names[code]), levels.names[code])
    position = {key: code for code, key in enumerate(names)}
    codes = []
    for levels in found:
        # The code -1, for a gap, takes the last entry.
        lookup = [position.get(level_key(name), len(names)) for name in levels.names] + [len(names) + 1]
        codes.append(np.array(lookup)[levels.codes])
    return _occupied([*names.values(), OTHER, MISSING], codes)


def _by_band(columns: Sequence[np.ndarray], dated: bool = False) -> list[Subgroups]:
    """About the quarters of the study's rows, cut at round numbers."""
    filled = columns[0][~np.isnan(columns[0])]
    if len(filled) < FEWEST_ROWS:
        return _occupied([OTHER, MISSING], [np.isnan(column).astype(int) for column in columns])
    quartiles = np.quantile(filled, np.arange(1, _BANDS) / _BANDS, method="higher")
    # Where most rows have the lowest value, they are a band, and the rest another.
    quartiles = np.maximum(quartiles, np.min(filled, where=filled > filled.min(), initial=filled.max()))
    cuts = np.unique(_round_days(quartiles) if dated else _round_numbers(quartiles))
    edges = [date_text(cut) if dated else roughly(cut, 10) for cut in cuts]
    below = "before" if dated else "under"
    names = [f"{below} {edges[0]}", *(f"{low} to {below} {high}" for low, high in itertools.pairwise(edges))]
    names += [f"{edges[-1]} or {'later' if dated else 'more'}", MISSING]
    codes = [np.where(np.isnan(column), len(cuts) + 1, cuts.searchsorted(column, side="right")) for column in columns]
    return _occupied(names, codes)


def _round_numbers(cuts: np.ndarray) -> list[float]:
    """Each cut rounded up, in steps of the largest power of ten that fits four times into their spread."""
    spread = np.ptp(cuts) or abs(cuts[0]) or 1.0
    step = 10 ** np.floor(np.log10(max(spread / 4, 1e-300)))
    return [float(f"{cut:.12g}") for cut in np.ceil(cuts / step - 1e-9) * step]


def _round_days(cuts: np.ndarray) -> np.ndarray:
    """The first of each one's month, unless they lie too close for that."""
    days = np.floor(cuts).astype(np.int64).astype("datetime64[D]")
    return (days.astype("datetime64[M]").astype("datetime64[D]") if np.ptp(cuts) > 120 else days).astype(float)


def _occupied(names: list[str], codes: Sequence[np.ndarray]) -> list[Subgroups]:
    """Without the levels that no row has."""
    used = np.flatnonzero(np.bincount(np.concatenate(codes)))
    levels = tuple(names[code] for code in used)
    return [Subgroups(levels, used.searchsorted(column).astype(np.int32)) for column in codes]
