"""Tell free text from categories, ids and people's names. The models layer turns text into numbers, fold by fold."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from heldout.core.privacy import FEWEST_ROWS
from heldout.data.columns.identifiers import is_code_name, is_person_name
from heldout.data.columns.levels import MANY_LEVELS
from heldout.data.readers.typed import as_text, matching

_MOST_TIDY_VALUES = 40  # as in skrub's TableVectorizer
# Chinese, Japanese and Thai are written without spaces, so there a run of characters stands for several words.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_SENTENCE = rf"(\S*\pL\S*\s+(\S+\s+)*){{5}}\S|{_UNSPACED}{{8}}"  # six words or more
_PHRASE = rf"\pL\pL\S*\s+(\S+\s+)*\pL\pL|{_UNSPACED}{{5}}"  # two words or more
# Such as "Ada", "Ada K. van Dam" or "Dam, Ada", or a list of such names.
_NAME_PART = r"\p{Lu}[\pL\pM'\x{2019}.-]*"
_PERSON = rf"{_NAME_PART}( ((van|von|der|den|de|del|da|di|la|le|al|bin) )*{_NAME_PART}){{0,2}}"
_PEOPLE = rf"^\s*{_PERSON}(( ?[,;&] ?| and ){_PERSON})*\s*$"


def holds_text(name: str, column: pa.Array) -> bool:
    """Whether a column holds prose, or messy names of things such as job titles.

    Each different value counts once. A column that this turns down is read as categories, or left out as an id.
    """
    if not pa.types.is_string(column.type) or is_person_name(name) or is_code_name(name):
        return False
    counted = pc.value_counts(column)
    values, counts = counted.field("values"), counted.field("counts").to_numpy()
    if len(values) <= MANY_LEVELS and counts.max() > 1:
        return False
    if matching(values, _PEOPLE).mean() > 0.8:
        return False
    if matching(values, _SENTENCE).mean() > 0.5:
        return True
    # A few values, or mostly common ones, are a tidy list of categories. Ids such as "Sample no 12" count as one.
    without_numbers = pc.replace_substring_regex(values, r"\S*\d\S*", "").unique()
    is_messy = len(without_numbers) > min(_MOST_TIDY_VALUES, len(column) / 2) and np.median(counts) < FEWEST_ROWS
    return bool(is_messy and matching(values, _PHRASE).mean() > 0.25)


def text_cells(column: pa.Array, missing_markers: Collection[str]) -> pa.Array:
    """The cells as they are, with the empty text for a gap."""
    text = as_text(column)
    if not missing_markers:
        return text
    markers = pa.array([marker.strip().lower() for marker in missing_markers])
    return pc.if_else(pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(text)), markers), "", text)


def text_hashes(column: pa.Array, missing_markers: Collection[str]) -> np.ndarray:
    """A number for each cell that is equal where the text is, so that copied rows can be found. A gap is NaN."""
    text = pc.utf8_trim_whitespace(text_cells(column, missing_markers)).to_numpy(zero_copy_only=False)
    hashes = pd.util.hash_array(text) >> np.uint64(11)  # a float holds 53 bits exactly
    return np.where(text == "", np.nan, hashes)
