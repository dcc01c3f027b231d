"""How people write numbers, dates and missing values in a cell. The patterns suit both `re` and Arrow's RE2."""

import re
import unicodedata
from collections.abc import Iterable


def _number(decimal: str, thousands: str) -> str:
    """A sign, digits that may be grouped in threes, a fraction and an exponent. All but the digits are optional."""
    group_marks = f"{thousands} '\u2019"
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}([{group_marks}][0-9]{{3}})+)"
    return rf"^[+-]?({whole}([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][+-]?[0-9]+)?$"


# By decimal mark. Some cells, such as 1,234, fit both.
NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
CURRENCY = "[$€£¥₹]"
# A spreadsheet's accounting format, with the plain spelling of each: ($12) and $(12) are -$12, and $- is $0.
ACCOUNTING = {
    rf"^({CURRENCY}?) *\((\D?[\d., ]+\D?)\)$": r"-\1\2",
    rf"^({CURRENCY}) *-$": r"\1 0",
    rf"^- *({CURRENCY})$": r"0 \1",
    rf"^([+-]?{CURRENCY}) +": r"\1",
}
# A number with its unit: $12, 12%, 12 kg.
WITH_UNIT = re.compile(rf"[+-]?({CURRENCY}?) ?[+-]?[\d.,' ]*\d ?({CURRENCY}|%|[^\W\d_][\w/]{{0,7}}|°[CF]?)?")

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = (
    r"(?i)^(\d{4}[-/.]\d\d?[-/.]\d\d?([ T].*)?|(19|20)\d\d[-/](0\d|1[0-2])|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})(,? .*)?"
    rf"|([a-z]+,? )?(\d\d?\.?[ -]?{_MONTH}|{_MONTH}\.? \d\d?)[,.]?[ -]?\d{{2,4}}(,? .*)?|{_MONTH}[ -]\d{{2,4}}"
    r"|\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?)$"
)

# In lower case. GAPS mean a missing value in any column, and NUMBER_GAPS only where a number should be.
GAPS = frozenset({"", "?", "na", "n/a", "nan", "null", "<na>", "#n/a", "."})
NUMBER_GAPS = GAPS | {
    "-",
    "--",
    "\u2013",
    "\u2014",
    "none",
    "missing",
    "#div/0!",
    "#value!",
    "#ref!",
    "#num!",
    "#null!",
}

_ANY_NUMBER = re.compile("|".join(NUMBER.values()))
_CURRENCY_SIGN = re.compile(CURRENCY)


def is_number(cell: str) -> bool:
    """Whether a cell could be a number, a percentage or an amount of money, with either decimal mark."""
    text = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    return _ANY_NUMBER.match(_CURRENCY_SIGN.sub("", text).strip("% ")) is not None


def is_gap(cell: str) -> bool:
    """Whether a cell would be a missing value in a column of numbers."""
    return cell.lower() in NUMBER_GAPS


def mostly_numbers(cells: Iterable[str]) -> bool:
    """Whether a column holds numbers, allowing for a few faulty cells."""
    filled = [cell for cell in cells if not is_gap(cell)]
    return sum(map(is_number, filled)) > 0.7 * len(filled)
