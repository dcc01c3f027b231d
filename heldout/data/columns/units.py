"""Take a unit such as kg or $, and a multiple such as K or M, off the cells of a column.

`words` are the column's different cells, and `filled` flags those that are no gaps.
"""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout.data.columns.levels import FEW_LEVELS
from heldout.data.readers.spelling import CURRENCY, WITH_UNIT
from heldout.data.readers.typed import matching

_SAMPLE_WORDS = 200  # enough to tell a column's unit
_MULTIPLES = {"[kK]": 1e3, "[mM]": 1e6, "(B|bn)": 1e9}


class Unit(NamedTuple):
    """What stands before a number, and after it."""

    before: str
    after: str

    @property
    def pattern(self) -> str:
        """Matches a whole cell in this unit. Its groups are the sign and the number."""
        return rf"^([+-]?)\Q{self.before}\E ?([^\pL]*?) ?\Q{self.after}\E$"


def find_units(words: pa.Array, filled: np.ndarray) -> list[Unit]:
    """The units that nearly all cells have, commonest first. There are none if what follows a number varies freely."""
    in_order = words.filter(filled).sort()
    sample = in_order[:: 1 + len(in_order) // _SAMPLE_WORDS].to_pylist()
    found = Counter(Unit(*match.groups("")) for word in sample if (match := WITH_UNIT.fullmatch(word)))
    units = [unit for unit, _ in found.most_common() if any(unit) and not re.fullmatch(r"[eE]\d+", unit.after)]
    # Several single letters right after the numbers, as in 12A and 12B, are parts of codes rather than mixed units.
    single_letters = sum(" " not in word and word[-1:].isalpha() and not word[-2:].isalpha() for word in sample)
    most_units = 3 if single_letters < len(sample) / 2 else 1
    nearly_all_have_one = sum(found[unit] for unit in units) >= 0.8 * len(sample)
    return units if nearly_all_have_one and len(units) <= most_units else []


def without_unit(words: pa.Array, unit: Unit) -> pa.Array:
    """The bare numbers. A cell that lacks the unit gets a leading "!", so that it is reported as no number."""
    marked = pc.binary_join_element_wise("!", words, "")
    return pc.replace_substring_regex(marked, "^!" + unit.pattern.removeprefix("^"), r"\1\2")


def without_multiples(words: pa.Array, filled: np.ndarray, may_be_text: bool) -> tuple[pa.Array, np.ndarray]:
    """Take the K, M or B off amounts such as $4.1M, and give what each word must be multiplied by."""
    multiples = np.ones(len(words))
    amount = rf"^(-?{CURRENCY}? ?-?[\d.,]*\d) ?({'|'.join(_MULTIPLES)})$"
    abbreviated = matching(words, amount)
    if not abbreviated.any():
        return words, multiples
    for suffix, multiple in _MULTIPLES.items():
        multiples[abbreviated & matching(words, suffix + "$")] = multiple
    # Without a currency, 5m is more likely metres and 12B a seat, unless thousands stand beside millions.
    is_money = matching(words, CURRENCY)[abbreviated].all()
    are_counts = {1e3, 1e6} <= set(multiples) and not (filled & ~abbreviated & matching(words, r"\d\pL")).any()
    if not (is_money or (are_counts and (filled.sum() > FEW_LEVELS or not may_be_text))):
        return words, np.ones(len(words))
    return pc.replace_substring_regex(words, amount, r"\1"), multiples
