"""Read a column as categories, however untidily they were typed."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout.data.readers.names import tidy
from heldout.data.readers.spelling import GAPS
from heldout.data.readers.typed import as_text, distinct_words

BLANK = "(blank)"  # the level of a tick box that is not ticked
OTHER, MISSING = "(other)", "(missing)"  # the pooled rare levels and the gaps, where levels are shown
FEW_LEVELS = 12  # a column with no more different values than this may be a scale or a list of kinds
MANY_LEVELS = 20  # and one with more than this may be ids or text
_NUMBER = re.compile(r"[+-]?(\d{1,15}|\d{1,15}[.,]\d*(e[+-]?\d\d?)?)")
_SHORT_WORDS = {"no", "t", "f", "m", "ok"}  # as short as codes, but their case means nothing


@dataclass(frozen=True)
class Levels:
    """A column of categories."""

    names: list[str]  # in order, each in its commonest spelling
    codes: np.ndarray  # per row: a position in names, or -1 for missing


def level_key(text: str) -> str:
    """What all spellings of a level share: `Yes.`, `YES` and `y`, or `1` and `1.0`.

    Codes of one or two letters keep their case, since aa, Aa and AA are three genotypes.
    """
    text = unicodedata.normalize("NFKC", tidy(text)).replace("\u2212", "-").replace("\u2019", "'")
    if text.endswith(".") and text[-2:-1].isalpha():
        text = text[:-1]
    folded = text.casefold()
    if folded in ("y", "n"):
        return "yes" if folded == "y" else "no"
    if _NUMBER.fullmatch(folded) and (number := float(folded.replace(",", "."))).is_integer():
        # 1,000 may be a thousand.
        return folded if re.fullmatch(r"[1-9]\d{0,2},\d{3}", folded) else str(int(number))
    return folded if len(text) > 2 or folded in _SHORT_WORDS else text


def as_number(key: str) -> float | None:
    """The number that a level's key spells, if any."""
    return float(key.replace(",", ".")) if _NUMBER.fullmatch(key) else None


def read_levels(column: pa.Array, missing_markers: Collection[str]) -> Levels:
    """The column's levels, with all spellings of a level as one. Numbers come first, in numerical order."""
    words, index = _tidy_words(column)
    keys = [level_key(word) for word in words]
    gaps = {*map(level_key, missing_markers), *(key for key in keys if key.lower() in GAPS)}
    # Beside codes such as EU and AS, NA is a place rather than a gap.
    others = {word for word, key in zip(words, keys, strict=True) if key not in gaps}
    are_codes = all(re.fullmatch("[A-Z]{2,4}", word) for word in others) and not others & {"NO", "YES", "TRUE", "POS"}
    if others and are_codes and "NA" not in missing_markers:
        gaps.discard("NA")

    spellings: Counter[tuple[str, str]] = Counter()
    for key, word, count in zip(keys, words, np.bincount(index, minlength=len(words)).tolist(), strict=True):
        if key not in gaps:
            spellings[key, word] += count
    # A dict keeps the last spelling of each key, which after sorting is the commonest. Of equally common spellings
    # the last in the alphabet wins, so that the order of the rows makes no difference.
    commonest = dict(sorted(spellings, key=lambda spelling: (spellings[spelling], spelling)))
    order = sorted(commonest, key=lambda key: (as_number(key) is None, as_number(key) or 0, key))
    return Levels([commonest[key] for key in order], _codes(keys, order, index))


def match_levels(column: pa.Array, names: Sequence[str]) -> np.ndarray:
    """Each row's position among known levels, or -1 for any other cell."""
    words, index = _tidy_words(column)
    return _codes([level_key(word) for word in words], [level_key(name) for name in names], index)


def count_distinct(column: pa.Array) -> tuple[int, int]:
    """The number of different values, and of rows that hold one. Spellings are not merged, so this is quick."""
    counts = pc.value_counts(as_text(column))
    filled = counts.filter(pc.invert(pc.match_substring_regex(counts.field("values"), r"^\s*(\?|NA|nan)?\s*$")))
    return len(filled), pc.sum(filled.field("counts")).as_py() or 0


def _tidy_words(column: pa.Array) -> tuple[list[str], np.ndarray]:
    words, index = distinct_words(column)
    return [tidy(word) for word in words.to_pylist()], index


def _codes(keys: list[str], order: list[str], index: np.ndarray) -> np.ndarray:
    position = {key: code for code, key in enumerate(order)}
    return np.array([position.get(key, -1) for key in keys], dtype=np.int32)[index]
