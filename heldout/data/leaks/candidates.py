"""Search a source's columns for those that name subjects, or put the rows in order."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from heldout.core.errors import HeldoutError
from heldout.core.table import Table
from heldout.data.columns import identifiers
from heldout.data.columns.dates import holds_dates, read_dates
from heldout.data.columns.features import LONG_NUMBERS, LeftOut
from heldout.data.columns.numbers import NumberReader
from heldout.data.columns.roles import Roles
from heldout.data.leaks.points import spread_over
from heldout.data.leaks.subjects import keys_of, likeness, subjects_within
from heldout.data.readers.typed import as_text

_SEARCHED = 100  # columns of each kind, and at each end of a wide table
_ORDERS = 3  # of each kind
_MOST_SERIES = 50

# A column, each row's key or NaN, and whether the keys are only a part of its cells.
Candidate = tuple[int, np.ndarray, bool]


def subject_keys(table: Table, reader: NumberReader, roles: Roles, left_out: dict[int, LeftOut]) -> Iterator[Candidate]:
    """The likeliest first: columns named as subjects, other ids, dropped columns, then features."""
    names = reader.cells.names
    # On a feature of a few kinds, as in `patient: yes` or `subject: history`, such a name means something else.
    kinds = {feature.column for feature in table.schema.features if not roles.is_wanted(feature.column)}
    named = [j for j, name in enumerate(names) if identifiers.is_subject_name(name) and j not in kinds]
    named = [j for j in named if j not in (roles.label, roles.time)]
    ids = [j for j, out in left_out.items() if out.kind == "id"]
    others = dict.fromkeys([*named[:_SEARCHED], *ids[:_SEARCHED], *roles.drop[:_SEARCHED]])
    for j in others:
        yield from _in_other_column(table, reader, j, is_id=j in ids or identifiers.is_id_name(names[j]))
    yield from _in_features(table, set(others))


def _in_other_column(table: Table, reader: NumberReader, j: int, is_id: bool) -> Iterator[Candidate]:
    text = as_text(reader.cells.columns[j])
    keys = keys_of(text, reader.markers)
    alike = likeness(keys, table.values, table.target)
    if is_id:
        is_subject = alike.shares_labels or (
            identifiers.is_subject_name(reader.cells.names[j]) and np.nanmax(keys, initial=0) > 1
        )
    else:
        # A dropped column may be what the label was made from, so only the features can show it to be a subject.
        is_subject = alike.is_subject(ordered=False) and alike.distance < 0.5
    if is_subject:
        yield j, keys, False
    may_have_parts = alike.repeated < 0.9 and reader.plain(j) is None and not holds_dates(text)
    if may_have_parts and (parts := subjects_within(text, table.values, table.target)) is not None:
        yield j, parts, True


def _in_features(table: Table, searched: set[int]) -> Iterator[Candidate]:
    values, features = table.values, list(enumerate(table.schema.features))
    if len(features) > 2 * _SEARCHED:
        del features[_SEARCHED:-_SEARCHED]
    for place, feature in features:
        sample = values[spread_over(len(values), 1000), place]
        if feature.column in searched or feature.date_order or np.any(sample % 1 > 0) or len(np.unique(sample)) < 4:
            continue
        alike = likeness(values[:, place], values, table.target, place)
        is_named = identifiers.is_id_name(feature.name) and not identifiers.is_kind_name(feature.name)
        if alike.is_subject(ordered=not feature.levels) or (is_named and alike.keeps_to_one_label):
            yield feature.column, values[:, place], False


def possible_orders(
    table: Table, reader: NumberReader, left_out: dict[int, LeftOut]
) -> Iterator[tuple[int | None, np.ndarray]]:
    """Orders in which the rows may have been recorded, each with the column that tells it, if one does."""
    cells, features = reader.cells, table.schema.features
    yield None, np.arange(len(cells))

    clocks = [j for kind in ("dates", "counter") for j, out in left_out.items() if out.kind == kind]
    clocks += [j for j, out in left_out.items() if out == LONG_NUMBERS]
    clocks += [feature.column for feature in features if feature.date_order or identifiers.is_clock_name(feature.name)]
    for j in clocks[:_ORDERS]:
        with suppress(HeldoutError):  # a column that is not used need not be readable
            times = read_dates(cells, j, reader.markers)[0] if holds_dates(cells.columns[j]) else reader.require(j)
            if not identifiers.runs_one_way(times):
                yield j, np.argsort(times, kind="stable")

    # The readings of several devices take turns in one log.
    series = [place for place, feature in enumerate(features) if 1 < len(feature.levels) <= _MOST_SERIES]
    for place in series[:_ORDERS]:
        yield None, np.argsort(np.nan_to_num(table.values[:, place], nan=-1).astype(np.int8), kind="stable")
