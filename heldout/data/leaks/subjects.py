"""Columns that tell whose a row is, such as a patient's number, whether or not they are named so."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout.core.table import Table
from heldout.data.columns.identifiers import is_id_name, is_kind_name, is_subject_name
from heldout.data.columns.left_out import UnusedColumn
from heldout.data.columns.levels import read_levels
from heldout.data.leaks.features import evenly_spaced, ranked, sampled_features
from heldout.data.leaks.grouping import numbered, repeats, splittable
from heldout.data.leaks.label_view import SETTLES_THE_LABEL, Labels
from heldout.data.leaks.suspicion import Suspicion
from heldout.data.readers.typed import as_text
from heldout.splitting import FEW_GROUPS

_FEWEST_SUBJECTS = 8  # fewer values are kinds of things, such as regions
_MANY_LEVELS = 30  # a category with more is as likely to name subjects as kinds
_SAMPLE_PAIRS = 2_000
_MOST_UNUSED = 20  # columns that are searched
_MOST_SUSPECTS = 2  # each costs a probe, and further columns mostly repeat the first
_ID_PARTS = 7  # runs of letters or digits; phon_R01_S01_1 has six


@dataclass(frozen=True)
class _Candidate:
    """Something that rows can share."""

    what: str  # completes "Rows that share"
    keys: np.ndarray  # a number for each row, or NaN
    column: int | None = None  # in the source, if the keys are its names of things
    feature: int | None = None  # the position of the feature that the keys come from


def repeated_ids(
    table: Table, labels: Labels, unused: Sequence[UnusedColumn], kept: Collection[int]
) -> Iterator[tuple[str, int, np.ndarray]]:
    """The name, source column and groups of each id that repeats: first the subjects, such as patient_nbr.

    Another id, such as store_id, counts if it says something of the label. A first_name does not, as people share it.
    """
    ids = [column for column in unused if is_subject_name(column.name) or _is_other_id(column.name)][:_MOST_UNUSED]
    named = [(column.name, column.position, _keys(column.cells, table)) for column in ids]
    # To `keep` a patient's number as a feature does not make that patient's rows independent.
    for feature, values in zip(table.schema.features, table.values.T, strict=True):
        if feature.column in kept and is_subject_name(feature.name) and len(np.unique(values)) > FEW_GROUPS:
            named.append((feature.name, feature.column, values))
    for name, column, keys in sorted(named, key=lambda entry: not is_subject_name(entry[0])):
        groups = numbered(keys, ~np.isnan(keys))
        # A value that most rows have, such as 0, stands for "unknown".
        groups = numbered(groups, np.bincount(groups)[groups] <= len(groups) / 2)
        if repeats(groups) and groups.max() > 1:
            agreement = labels.agreement(*_pairs(keys)[0])
            if _is_unfair(table, agreement) and (agreement or is_subject_name(name)):
                yield name, column, groups


def _is_other_id(name: str) -> bool:
    return is_id_name(name) and not is_kind_name(name) and "name" not in name.lower()


def suspect_subjects(
    table: Table, labels: Labels, unused: Sequence[UnusedColumn], kept: Collection[int]
) -> list[Suspicion]:
    """The columns, and parts of ids, whose values look most like subjects."""
    best: dict[float, Suspicion] = {}  # by their strength, which columns with the same groups have in common
    for candidate in _candidates(table, unused, kept):
        if not _looks_like_subjects(table, labels, candidate):
            continue
        groups = splittable(numbered(candidate.keys, ~np.isnan(candidate.keys)), labels.classes)
        # A number may be a measurement, so it is not called a subject, and it stays a feature.
        is_number = candidate.feature is not None and candidate.column is None
        suspicion = Suspicion(
            f"Rows that share {candidate.what} have much else in common, as "
            + ("near copies do." if is_number else "one subject's rows do."),
            f"rows that share {candidate.what} with its training rows",
            "rows that do not",
            "copies" if is_number else "subject",
            np.arange(len(groups)),
            groups,
            feature=None if candidate.feature is None else candidate.column,
            subject=candidate.column,
        )
        if repeats(groups):
            best.setdefault(labels.agreement(*_pairs(groups)[0]) * np.sqrt(repeats(groups)), suspicion)
            best = dict(sorted(best.items(), reverse=True)[:_MOST_SUSPECTS])
    return list(best.values())


def _candidates(table: Table, unused: Sequence[UnusedColumn], kept: Collection[int]) -> Iterator[_Candidate]:
    for column in [column for column in unused if column.kind in ("id", "dropped")][:_MOST_UNUSED]:
        keys = _keys(column.cells, table)
        yield _Candidate(f"a value of {column.name}", keys, column.position)
        if column.numbers is None and repeats(numbered(keys)) < len(keys) / 2:
            yield from (_Candidate(f"a part of {column.name}", part) for part in _id_parts(as_text(column.cells)))
    # Text that repeats names a kind of thing, such as a job.
    for j in sampled_features(table):
        if (feature := table.schema.features[j]).column not in kept and not feature.is_text:
            yield _Candidate(
                f"a value of {feature.name}", table.values[:, j], feature.column if feature.levels else None, j
            )


def _looks_like_subjects(table: Table, labels: Labels, candidate: _Candidate) -> bool:
    """Whether rows with one key have similar labels and, in at least half of the other features, similar values.

    They are compared with rows that have the next key up. A measurement that predicts well makes those alike too,
    whereas a subject's number does not.
    """
    same, next_up = _pairs(candidate.keys)
    if next_up.shape[1] + 1 < _FEWEST_SUBJECTS or same.shape[1] < min(len(candidate.keys) / 10, _SAMPLE_PAIRS):
        return False
    if not (agreement := labels.agreement(*same)) or not _is_unfair(table, agreement):
        return False
    settles_the_label = agreement > SETTLES_THE_LABEL
    # A model can learn the label from such a category by heart, however little else its rows have in common.
    is_category = candidate.feature is not None and candidate.column is not None
    if settles_the_label and is_category and len(np.unique(candidate.keys)) > _MANY_LEVELS:
        return True

    # The rows of one class are alike anyway, so the comparison stays within a class.
    others = next_up[:, labels.classes[next_up[0]] == labels.classes[next_up[1]]]
    pairs = np.hstack([same, others if others.shape[1] >= _FEWEST_SUBJECTS else _pairs(labels.classes)[0]])
    columns = sampled_features(table)
    columns = columns[columns != candidate.feature]
    first, second = np.split(ranked(table.values[np.ix_(pairs.ravel(), columns)]), 2)
    within, between = (squares.mean(axis=0) for squares in np.split((first - second) ** 2, [same.shape[1]]))
    alike = np.count_nonzero(within < (0.75 if settles_the_label else 0.5) * between)
    return bool(alike and alike >= max(min(2, len(columns)), len(columns) / 2))


def _is_unfair(table: Table, agreement: float) -> bool:
    """With `time`, later rows of known subjects are fair to predict, unless the subject settles the label."""
    return table.times is None or agreement > SETTLES_THE_LABEL


def _pairs(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Samples of the pairs of rows that have the same key, and of those that have successive keys. Both are (2, m)."""
    # Shuffled, so that the table's own order does not pair the rows.
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(keys)))
    rows = rows[np.argsort(keys[rows], kind="stable")]
    pairs, is_same = np.array([rows[:-1], rows[1:]]), np.diff(keys[rows]) == 0
    same, next_up = pairs[:, is_same], pairs[:, ~is_same]
    return (
        same[:, evenly_spaced(same.shape[1], _SAMPLE_PAIRS)],
        next_up[:, evenly_spaced(next_up.shape[1], _SAMPLE_PAIRS)],
    )


def _keys(cells: pa.Array, table: Table) -> np.ndarray:
    """A number for each different value, and NaN for a gap."""
    codes = read_levels(cells, table.schema.missing_markers).codes
    return np.where(codes < 0, np.nan, codes)


def _id_parts(ids: pa.Array) -> Iterator[np.ndarray]:
    """Keys from each start of the ids, such as 700 of 700_1, and from each later run of letters or digits alone."""
    pattern = "".join(rf"[[:punct:] ]*(?P<run{count}>\d+|[^\d[:punct:] ]*)" for count in range(_ID_PARTS))
    starts = np.zeros(len(ids), dtype=np.int64)
    for run in pc.extract_regex(ids.fill_null(""), f"^{pattern}").flatten():
        codes = run.dictionary_encode().indices.to_numpy()
        if codes.any():
            if starts.any():
                yield codes.astype(float)
            starts = numbered(starts * len(ids) + codes).astype(np.int64)
            yield starts.astype(float)
