"""Columns that tell whose a row is, such as a patient's number, whether or not they are named so."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout.core.table import Table
from heldout.data.columns.identifiers import is_id_name, is_kind_name, is_subject_name
from heldout.data.columns.levels import read_levels
from heldout.data.leaks.features import evenly_spaced, ranked, sampled_features, unordered_features
from heldout.data.leaks.label_view import Labels
from heldout.data.leaks.links import numbered, repeats, splittable
from heldout.data.leaks.suspicion import Suspicion
from heldout.data.leaks.unused import UnusedColumn
from heldout.data.readers.typed import as_text

_FEWEST_SUBJECTS = 8  # fewer values are kinds of things, such as regions
_SAMPLE_PAIRS = 2_000
_SETTLES_THE_LABEL = 0.9  # agreement between the labels of one subject's rows
_ALIKE = 0.5  # the distance between one subject's rows, over that between two subjects'
_MOST_SUSPECTS = 2  # each costs a probe, and most further columns only repeat the first
_ID_PARTS = 7  # runs of letters or digits, as many as phon_R01_S01_1 has and one more
_RUN, _MARKS = r"(?:\pN+|\pL+)", r"[^\pN\pL]*"


def repeated_ids(
    table: Table, labels: Labels, unused: Sequence[UnusedColumn]
) -> Iterator[tuple[UnusedColumn, np.ndarray]]:
    """Columns that are named as ids and repeat, with their groups: first the subjects, such as patient_nbr.

    Another id, such as store_id, counts if it says something of the label.
    """
    named = [column for column in unused if is_id_name(column.name) and not is_kind_name(column.name)]
    for column in sorted(named, key=lambda column: not is_subject_name(column.name)):
        keys = _keys(column.cells, table)
        groups = numbered(keys, ~np.isnan(keys))
        # A value that most rows have, such as 0, stands for "unknown".
        groups = numbered(groups, np.bincount(groups)[groups] <= len(groups) / 2)
        if repeats(groups) and groups.max() > 1:
            agreement = labels.agreement(*_pairs(keys)[0])
            if _matters(table, agreement) and (agreement or is_subject_name(column.name)):
                yield column, groups


def suspect_subjects(
    table: Table, labels: Labels, unused: Sequence[UnusedColumn], kept: Collection[int]
) -> list[Suspicion]:
    """The columns, and parts of ids, whose values look most like subjects."""
    found: list[tuple[float, Suspicion]] = []

    def consider(keys: np.ndarray, what: str, own: int | None = None, **columns: int | None) -> None:
        if agreement := _subject_agreement(table, labels, keys, own):
            suspicion = Suspicion(
                f"Rows that share {what} have much else in common, as near copies or one subject's rows do.",
                f"rows that share {what} with its training rows",
                "rows that do not",
                "subject",
                np.arange(len(keys)),
                splittable(numbered(keys, ~np.isnan(keys)), labels.classes),
                feature=columns.get("feature"),
                subject=columns.get("subject"),
            )
            is_new = not any(np.array_equal(suspicion.groups, other.groups) for _, other in found)
            if repeats(suspicion.groups) and is_new:
                found.append((agreement * np.sqrt(repeats(suspicion.groups)), suspicion))
                found.sort(key=lambda entry: -entry[0])
                del found[_MOST_SUSPECTS:]

    is_unordered = unordered_features(table)
    for column in [column for column in unused if column.kind in ("id", "dropped")][:100]:
        keys = _keys(column.cells, table)
        consider(keys, f"a value of {column.name}", subject=column.position)
        if column.numbers is None and repeats(numbered(keys)) < len(keys) / 2:
            for part in _id_parts(as_text(column.cells)):
                consider(part, f"a part of {column.name}")
    for j in sampled_features(table):
        feature = table.schema.features[j]
        if feature.column not in kept:
            # A number may be a measurement, so it stays a feature. A subject's name could only be overfitted.
            column_if_name = feature.column if is_unordered[j] else None
            consider(
                table.values[:, j], f"a value of {feature.name}", j, feature=column_if_name, subject=column_if_name
            )
    return [suspicion for _, suspicion in found]


def _subject_agreement(table: Table, labels: Labels, keys: np.ndarray, own_feature: int | None) -> float:
    """How well the labels of rows with one key agree, or 0 if the keys do not look like subjects.

    Rows with one key are compared with rows that have the next key up. A measurement that predicts well makes those
    alike too, whereas a subject's number does not.
    """
    same, next_up = _pairs(keys)
    if next_up.shape[1] + 1 < _FEWEST_SUBJECTS or same.shape[1] < min(len(keys) / 10, _SAMPLE_PAIRS):
        return 0.0
    agreement = labels.agreement(*same)
    if not agreement or not _matters(table, agreement):
        return 0.0
    if own_feature is not None and unordered_features(table)[own_feature] and agreement > _SETTLES_THE_LABEL:
        return agreement
    # The rows of one class are alike anyway.
    in_one_class = labels.classes[next_up[0]] == labels.classes[next_up[1]]
    next_up = next_up[:, in_one_class] if in_one_class.any() else next_up
    columns = sampled_features(table)
    columns = columns[columns != own_feature]
    pairs = np.hstack([same, next_up])
    ranks = ranked(table.values[np.ix_(pairs.ravel(), columns)])
    squares = (ranks[: pairs.shape[1]] - ranks[pairs.shape[1] :]) ** 2
    within, between = squares[: same.shape[1]].mean(axis=0), squares[same.shape[1] :].mean(axis=0)
    alike = np.count_nonzero(within < _ALIKE * between)
    return agreement if alike and alike >= len(columns) / 2 else 0.0


def _matters(table: Table, agreement: float) -> bool:
    """With `time`, later rows of known subjects are what a model is for, unless the subject settles the label."""
    return table.times is None or agreement > _SETTLES_THE_LABEL


def _pairs(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Samples of the pairs of rows that have the same key, and of those that have successive keys. Both are (2, m)."""
    # Shuffled, so that the table's own order does not pair the rows.
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(keys)))
    rows = rows[np.argsort(keys[rows], kind="stable")]
    pairs, is_same = np.array([rows[:-1], rows[1:]]), np.diff(keys[rows]) == 0
    same, next_up = (
        own[:, evenly_spaced(own.shape[1], _SAMPLE_PAIRS)] for own in (pairs[:, is_same], pairs[:, ~is_same])
    )
    return same, next_up


def _keys(cells: pa.Array, table: Table) -> np.ndarray:
    """A number for each different value, and NaN for a gap."""
    codes = read_levels(cells, table.schema.missing_markers).codes
    return np.where(codes < 0, np.nan, codes)


def _id_parts(ids: pa.Array) -> Iterator[np.ndarray]:
    """Keys from each start of the ids, such as 700 of 700_1, and from each later run of letters or digits alone."""
    for count in range(_ID_PARTS):
        before = f"{_MARKS}(?:{_RUN}{_MARKS}){{{count}}}"
        for pattern in dict.fromkeys([f"^(?P<part>{before}{_RUN})", f"^{before}(?P<part>{_RUN})"][: 1 + bool(count)]):
            parts = pc.struct_field(pc.extract_regex(ids, pattern), "part").dictionary_encode()
            yield parts.indices.to_numpy(zero_copy_only=False).astype(float)
