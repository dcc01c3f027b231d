"""Read a column of dates or times as days since 1970-01-01."""

import datetime
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heldout.core.errors import HeldoutError
from heldout.data.readers.cells import Cells
from heldout.data.readers.spelling import DATE, GAPS, NUMBER_GAPS
from heldout.data.readers.typed import SECONDS_A_DAY, as_text, distinct_words, matching, to_floats

_CLOCK = (
    r"(?:^|[ t,]+)(?P<hours>\d\d?):(?P<minutes>\d\d)(?::(?P<seconds>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt|(?P<sign>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?$"
)
_WEEKDAY = r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+"
# How a date is read once its parts are joined by hyphens. {order} is that of the day and the month.
_FORMATS = {
    r"\d{4}-\d\d?-\d\d?": "%Y-%m-%d",
    r"\d{4}-\d\d": "%Y-%m",
    r"\d\d?-\d\d?-\d{4}": "{order}-%Y",
    r"\d\d?-\d\d?-\d\d": "{order}-%y",
    r"\d\d?-[a-z]{3}-\d{4}": "%d-%b-%Y",
    r"\d\d?-[a-z]{3}-\d\d": "%d-%b-%y",
    r"[a-z]{3}-\d\d?-\d{4}": "%b-%d-%Y",
    r"[a-z]{3}-\d\d?-\d\d": "%b-%d-%y",
    r"[a-z]{3}-\d{4}": "%b-%Y",
    r"[a-z]{3}-\d\d": "%b-%y",
}
_ORDERS = {"dmy": "%d-%m", "mdy": "%m-%d", "ymd": "%m-%d"}


def holds_dates(column: pa.Array) -> bool:
    """Whether most of the cells that are filled in are dates or times."""
    if not (pa.types.is_string(column.type) or pa.types.is_dictionary(column.type)):
        return False
    cells = pc.utf8_trim_whitespace(as_text(column))
    if not (dates := np.count_nonzero(matching(cells, DATE))):
        return False
    gaps = pc.sum(pc.is_in(pc.utf8_lower(cells), pa.array(GAPS))).as_py()
    return bool(dates > (len(cells) - gaps) / 2)


def century_notes(cells: Cells, j: int) -> list[str]:
    """A note, if a column of dates has years of two digits. They are read as POSIX's `strptime` reads them."""
    words = pc.utf8_lower(pc.utf8_trim_whitespace(as_text(cells.columns[j]).unique()))
    short_years = "|".join(pattern for pattern, form in _FORMATS.items() if "%y" in form)
    dates = _joined_by_hyphens(words.filter(~matching(words, r"^\d{4}")))
    if not matching(dates, f"^({short_years})$").any():
        return []
    return [
        f"{cells.title(j)} has years of two digits, which are read as 1969 to 2068. If any date is earlier, "
        "as a date of birth may be, write the years in full."
    ]


def date_text(days: float) -> str:
    """A day, as 2024-01-31."""
    day = np.clip(days // 1, -719_162, 2_932_896)  # the years 1 to 9999
    return str(np.datetime64(int(day), "D"))


def read_dates(cells: Cells, j: int, markers: tuple[str, ...], usual_order: str = "ymd") -> tuple[np.ndarray, str]:
    """Column `j` with NaN for gaps, and the order of its parts. `usual_order` settles cells such as 01/02/2024."""
    days, order = _read_days(cells, j, markers, usual_order)
    # A marker such as 1900-01-01 stands for that day, however the column writes it.
    for marker in markers:
        with suppress(ValueError):
            moment = datetime.datetime.fromisoformat(marker).replace(tzinfo=datetime.UTC)
            days = np.where(days == moment.timestamp() / SECONDS_A_DAY, np.nan, days)
    return days, order


def _read_days(cells: Cells, j: int, markers: tuple[str, ...], usual_order: str) -> tuple[np.ndarray, str]:
    column = as_text(cells.columns[j])
    with suppress(pa.ArrowInvalid):  # ISO 8601 without gaps needs none of the work below
        for part in (column[:20], column):  # a failing cast is slow, so try a few cells first
            microseconds = part.cast(pa.timestamp("us")).cast(pa.int64())
        return microseconds.to_numpy() / 1e6 / SECONDS_A_DAY, usual_order

    words, index = distinct_words(column)
    words = pc.utf8_lower(pc.utf8_trim_whitespace(words))
    gaps = pa.array({*NUMBER_GAPS, "nat", *map(str.lower, markers)})
    filled = ~pc.is_in(words, gaps).to_numpy(zero_copy_only=False)
    dates = _joined_by_hyphens(pc.if_else(filled, words, ""))
    order = _order(words, dates) or usual_order
    if order == "ymd" and (in_doubt := matching(dates, r"^\d\d?-\d\d?-")).any():
        raise HeldoutError(
            f"{cells.point_at(j, in_doubt[index])} may have its day or its month first. Write dates as 2024-01-31."
        )

    seconds = np.where(filled & matching(dates, "^$"), 0.0, np.nan)  # a time without a date
    for pattern, form in _FORMATS.items():
        if (fits := matching(dates, f"^{pattern}$")).any():
            stamps = pc.strptime(dates, form.format(order=_ORDERS[order]), "s", error_is_null=True)
            seconds[fits] = to_floats(stamps.cast(pa.int64()))[fits]
    if (bad := filled & np.isnan(seconds)).any():
        raise HeldoutError(
            f"{cells.point_at(j, bad[index])} is not a date like the column's other cells. "
            "Write it as 2024-01-31, or list it under `missing_markers`."
        )
    return (np.where(filled, seconds + _time_of_day(words), np.nan) / SECONDS_A_DAY)[index], order


def _joined_by_hyphens(words: pa.Array) -> pa.Array:
    """Dates in lower case without their weekday and time: "friday, march 3rd 2024" becomes "mar-3-2024"."""
    for pattern, replacement in [
        (_CLOCK, ""),
        (_WEEKDAY, ""),
        (r"(\d)(st|nd|rd|th)\b", r"\1"),
        (r"([a-z]{3})[a-z]*", r"-\1-"),
        (r"[^a-z\d]+", "-"),
        (r"^-|-$", ""),
    ]:
        words = pc.replace_substring_regex(words, pattern, replacement)
    return words


def _order(words: pa.Array, dates: pa.Array) -> str | None:
    """The order that the cells themselves show: a month is 12 at most, and dates with dots start with the day."""
    above_twelve = r"(1[3-9]|[23]\d)"
    if matching(dates, rf"^\d\d?-{above_twelve}-").any():
        return "mdy"
    if matching(dates, rf"^{above_twelve}-\d\d?-").any() or matching(words, r"^\d\d?\.\d\d?\.").any():
        return "dmy"
    return None


def _time_of_day(words: pa.Array) -> np.ndarray:
    """Seconds since midnight, in UTC where a zone is given."""
    clock = pc.extract_regex(words, _CLOCK)
    parts = dict(zip((field.name for field in clock.type), map(as_text, clock.flatten()), strict=True))
    hours, minutes, seconds, zone_hours, zone_minutes = (
        to_floats(pc.utf8_lpad(parts[name], 1, "0"))
        for name in ("hours", "minutes", "seconds", "zone_hours", "zone_minutes")
    )
    hours = np.where(matching(parts["half"], "m"), hours % 12 + 12 * matching(parts["half"], "pm"), hours)
    zone = (60 * zone_hours + zone_minutes) * np.where(matching(parts["sign"], "-"), -1, 1)
    return 60 * (60 * hours + minutes - zone) + seconds
