"""Find the column, or the part of an id, whose rows are one subject's."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout.core.columnar import text_to_arrow, to_arrow, to_flags, to_numpy
from heldout.data.leaks.links import label_agreement
from heldout.data.leaks.points import ranked, some_columns, spread_over
from heldout.data.readers.columns import matching
from heldout.data.readers.spelling import NUMBER_GAPS

_JUDGED_ROWS = 10_000
_FEWEST_KEYS = 4
_MANY_KEYS = 10
_RUN, _MARK = r"(?:\d+|[^\d[:punct:] ]+)", "[[:punct:] ]"
_JUDGED_IDS = 3000
# Ways to cut an id down to its subject, as a pattern, its replacement, and how many times over: without its last runs
# of digits or letters, without its first, or one field alone.
_CUTS = [
    *((rf"{_MARK}*{_RUN}{_MARK}*$", "", times) for times in range(1, 7)),
    *((rf"^{_MARK}*{_RUN}(.*)$", r"\1", times) for times in range(1, 4)),
    *((rf"^(?:{_RUN}*{_MARK}+){{{field}}}({_RUN}*).*$", r"\1", 1) for field in range(4)),
]


@dataclass(frozen=True)
class Likeness:
    """How alike the rows with one key are. Rows with the next key in order serve to compare."""

    keys: int = 0
    repeated: float = 0.0  # the share of rows whose key another row has
    kappa: float = 0.0  # of their labels
    z: float = 0.0  # that kappa in standard errors
    turns: float = 0.0  # how often the label changes from one key to the next, over how often it would by chance
    largest: float = 0.0  # the share of rows that have the commonest key
    distance: float = 1.0  # squared, in a typical feature, over that to a row with the next key

    @property
    def shares_labels(self) -> bool:
        """Whether a key says something of the label."""
        return self.z > 3

    @property
    def keeps_to_one_label(self) -> bool:
        """Whether most rows repeat a key, and nearly always with the same label."""
        return self.repeated > 0.5 and self.kappa > 0.9 and self.z > 5

    def is_subject(self, *, ordered: bool) -> bool:
        """Whether the rows alone, whatever the column is called, show that the keys are subjects.

        Where the keys are `ordered`, a measurement that predicts well shares its label with the next key too.
        """
        if self.largest > 0.25:
            return False
        if self.keys < _MANY_KEYS:
            return self.keeps_to_one_label and self.distance < 0.3
        if self.keeps_to_one_label and (not ordered or self.turns > 0.5 or self.distance < 0.7):
            return True
        return self.keys >= 2 * _MANY_KEYS and self.repeated > 0.6 and self.z > 4 and self.distance < 0.5


def likeness(keys: np.ndarray, values: np.ndarray, labels: np.ndarray, own_feature: int | None = None) -> Likeness:
    """Compare rows by `keys`, which are whole numbers or NaN. `own_feature` is the one that they come from."""
    rows = np.flatnonzero(~np.isnan(keys))
    if len(rows) > _JUDGED_ROWS:
        # Sample whole keys, since a sample of rows would hold few that share one.
        scattered = keys[rows] * 0.6180339887
        sample = rows[scattered - np.floor(scattered) < _JUDGED_ROWS / len(rows)]
        enough = len(np.unique(keys[sample])) >= 10 * _MANY_KEYS
        rows = sample if enough else rows[spread_over(len(rows), _JUDGED_ROWS)]
    # Shuffled, so that the table's own order does not pair the rows.
    rows = np.random.default_rng(0).permutation(rows)
    rows = rows[np.argsort(keys[rows], kind="stable")]
    same = np.diff(keys[rows]) == 0
    count = int(np.count_nonzero(~same)) + 1
    if count < _FEWEST_KEYS or same.sum() < _MANY_KEYS:
        return Likeness()
    first, second = labels[rows[:-1]], labels[rows[1:]]
    kappa, z = label_agreement(first[same], second[same])
    repeated = float(np.mean(np.append(same, False) | np.append(False, same)))
    columns, distance = some_columns(values), 1.0
    columns = columns[columns != own_feature]
    if z > 3 and kappa > 0.15 and len(columns):
        squares = np.diff(ranked(values[np.ix_(rows, columns)]), axis=0) ** 2
        # Rows of one class are alike anyway, so rows with the next key are compared within a class where possible.
        fair = ~same & (first == second)
        within, between = squares[same].mean(axis=0), squares[fair if fair.sum() >= 5 else ~same].mean(axis=0)
        distance = float(np.median((within + 1e-3) / (between + 1e-3)))
    shares = np.bincount(first) / len(first)
    turns = float(np.mean(first[~same] != second[~same]) / max(1 - shares @ shares, 1e-9))
    largest = float(np.bincount(np.cumsum(~same)).max() / len(rows))
    return Likeness(count, repeated, kappa, z, turns, largest, distance)


def keys_of(ids: pa.Array, markers: tuple[str, ...] = ()) -> np.ndarray:
    """A number for each different text, in order of appearance, and NaN for a gap."""
    encoded = pc.utf8_lower(pc.utf8_trim_whitespace(ids)).dictionary_encode()
    gaps = to_flags(pc.is_in(encoded.dictionary, text_to_arrow({*NUMBER_GAPS, *map(str.lower, markers)})))
    return np.where(gaps, np.nan, np.arange(len(gaps)))[to_numpy(encoded.indices)]


def subjects_within(ids: pa.Array, values: np.ndarray, labels: np.ndarray) -> np.ndarray | None:
    """Keys from the part of each id that names a subject, as 700 does in 700_1. Of several parts, the coarsest."""
    if not matching(ids[:200], rf"\d\D|\D\d|.{_MARK}.").any():
        return None
    rows = _neighbours_in_alphabet(ids)
    sample, own_values = ids.take(to_arrow(rows)), values[np.ix_(rows, some_columns(values))]
    found: dict[int, int] = {}
    for way, part in _parts(sample):
        alike = likeness(keys_of(part), own_values, labels[rows])
        if alike.is_subject(ordered=True):
            found.setdefault(alike.keys, way)
    if not found:
        return None
    pattern, replacement, times = _CUTS[found[min(found)]]
    for _ in range(times):
        ids = pc.replace_substring_regex(ids, pattern, replacement, max_replacements=1)
    return keys_of(ids)


def _parts(ids: pa.Array) -> Iterator[tuple[int, pa.Array]]:
    """What each of `_CUTS` leaves of the ids, unless that is too little to tell subjects apart."""
    part = ids
    for way, (pattern, replacement, times) in enumerate(_CUTS):
        part = ids if times == 1 else part
        if len(part.unique()) >= _MANY_KEYS:
            part = pc.replace_substring_regex(part, pattern, replacement, max_replacements=1)
            yield way, part


def _neighbours_in_alphabet(ids: pa.Array) -> np.ndarray:
    """All rows of a small table; of a large one, some stretches of the sorted ids, which keep a subject's together."""
    if len(ids) <= _JUDGED_IDS:
        return np.arange(len(ids))
    marks = ids.take(to_arrow(spread_over(len(ids), 2 * _JUDGED_ROWS))).sort()
    length = max(1, len(marks) * _JUDGED_IDS // len(ids) // 8)
    chosen = np.zeros(len(ids), dtype=bool)
    for start in spread_over(len(marks) - length, 8).tolist():
        chosen |= to_flags(pc.and_(pc.greater_equal(ids, marks[start]), pc.less(ids, marks[start + length])))
    return np.flatnonzero(chosen)
