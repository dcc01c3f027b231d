"""Tell by a column's name or its numbers that it identifies rows, codes something, or tells the time.

Names are matched as lower-case words, so PatientID, patient_id and "Patient ID" are the same.
"""

import re

import numpy as np

_SUBJECT = (
    "patient|subject|participant|person|individual|respondent|donor|user|customer|client|member|student|employee"
    "|passenger|speaker|animal|mouse|rat|pat|pt|subj"
)
_RECORD = (
    "sample|specimen|record|row|case|encounter|account|accession|serial|order|invoice|ticket|phone|telephone"
    "|policy|contract|reference"
)
_NUMBERED = "id|no|nr|nbr|num|number"
_SUBJECT_NAME = re.compile(
    rf"(.* )?({_SUBJECT}) ?({_NUMBERED}|code|key|name)|patient|participant|subject|id|mrn|usubjid"
)
_ID_NAME = re.compile(
    rf"(.* )?(id|uuid|guid|identifier|nbr)|id .*|index|seqn|row ?names|unnamed 0|index level \d+"
    rf"|({_RECORD}) ?({_NUMBERED})|accession|ssn|e ?mail|(tele)?phone|((first|last|full) ?|sur)?name"
)
_KIND_NAME = re.compile(r".*\b(type|kind|category|class|status|source|disposition|level|reason|method|diagnosis)\b.*")
_CODE_NAME = re.compile(r"(.* )?(zip( ?code)?|post(al)? ?code|icd ?\d*( code)?|(diagnosis|dx|procedure) code)( \d+)?")
_DIAGNOSIS_NAME = re.compile(r"(.* )?(diagnosis|diag|dx|code) ?\d*")
_DATE_NAME = re.compile(r"(.* )?(?<!to )(date|datetime|timestamp|dob)|date .*")
_CLOCK_NAME = re.compile(r"t|ts|time|when|(.* )?(stamp|epoch|elapsed|created|recorded)( .*)?")
_PERSON_NAME = re.compile(
    rf"(.* )?({_SUBJECT}|doctor|physician|nurse|teacher|author|owner|manager|contact|sender|recipient|signed by)s?"
    r"( names?)?|(.* )?(first|last|full|given|family|maiden|user|sur|nick) ?names?|(.* )?address( line)?( \d)?"
)
_NUMBERED_NAME = re.compile(rf".* ({_NUMBERED}|code|key|ref)")
_QUANTITY_NAME = re.compile(
    r"(.* )?(rank|ranking|place|percentile|score|age|count|amount|total|price|cost|value|revenue|sales|income|salary"
    r"|profit|balance|budget|population|size|area|volume|weight|distance|duration)( .*)?"
)
_FIRST_SERIAL_DATE = 5000  # 1913 in a spreadsheet's count of days, and above any year
_FIRST_EPOCH_SECOND = 5e8  # 1985 in seconds since 1970
_FEWEST_NUMBERS = 8  # fewer may follow any pattern by chance


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def is_subject_name(name: str) -> bool:
    """Such as patient_nbr."""
    return _SUBJECT_NAME.fullmatch(_words(name)) is not None


def is_id_name(name: str) -> bool:
    """Such as patient_nbr, store_id or ward_type_id."""
    return is_subject_name(name) or _ID_NAME.fullmatch(_words(name)) is not None


def is_person_name(name: str) -> bool:
    """Such as author or home_address, whose words point to a person. A `subject` may be an email's."""
    return _PERSON_NAME.fullmatch(_words(name)) is not None and _words(name) != "subject"


def is_quantity_name(name: str) -> bool:
    """Such as class_rank or revenue, whose numbers are measurements even if they look like a counter or an id."""
    return _QUANTITY_NAME.fullmatch(_words(name)) is not None and not _NUMBERED_NAME.fullmatch(_words(name))


def is_kind_name(name: str) -> bool:
    """Such as ward_type_id, which numbers kinds of things rather than things."""
    return _KIND_NAME.fullmatch(_words(name)) is not None and not is_subject_name(name)


def is_code_name(name: str) -> bool:
    """Such as zip, whose numbers are no amounts."""
    return _CODE_NAME.fullmatch(_words(name)) is not None


def may_have_many_levels(name: str) -> bool:
    """Such as zip or diagnosis, where a level that occurs once is ordinary."""
    return is_code_name(name) or _DIAGNOSIS_NAME.fullmatch(_words(name)) is not None


def is_clock_name(name: str) -> bool:
    """Such as time or created_at, which may also be a duration."""
    return any(pattern.fullmatch(_words(name)) for pattern in (_CLOCK_NAME, _DATE_NAME))


def tells_time(name: str, numbers: np.ndarray) -> bool:
    """Whether numbers are a spreadsheet's serial dates, dates such as 20240131, seconds since 1970, or a clock's ticks.

    Other numbers under a name such as `time` are durations, as in a study of survival.
    """
    if not is_clock_name(name):
        return False
    if np.nanmin(numbers) > (_FIRST_SERIAL_DATE if _DATE_NAME.fullmatch(_words(name)) else _FIRST_EPOCH_SECOND):
        return True
    steps = np.diff(np.sort(numbers))
    ticks_evenly = (
        len(numbers) >= _FEWEST_NUMBERS and np.isclose(steps, np.median(steps), rtol=0.1, atol=0).mean() > 0.9
    )
    return bool(ticks_evenly and np.median(steps) > 0)


def are_distinct_integers(numbers: np.ndarray) -> bool:
    """Whether no row has a fraction, a gap, or another row's number."""
    if not (numbers == numbers.round()).all() or np.ptp(numbers) < len(numbers) - 1:
        return False
    return bool(np.diff(np.sort(numbers)).all())


def is_counter(numbers: np.ndarray) -> bool:
    """Whether whole numbers never repeat, although they lie so close together that measurements would."""
    if len(numbers) < _FEWEST_NUMBERS or not are_distinct_integers(numbers):
        return False
    if np.ptp(numbers) < 1.5 * len(numbers):
        return True
    # The birthday problem: m draws from w values give about m^2 / 2w ties, here for the middle half of the rows.
    # Where 7 ties are expected, the chance of none is exp(-7), or under 1 in 1,000.
    low, high = np.quantile(numbers, [0.25, 0.75])
    return bool((len(numbers) / 2) ** 2 / (2 * (high - low + 1)) > 7)


def is_serial_number(name: str, numbers: np.ndarray) -> bool:
    """Whether long whole numbers of one length mostly differ, as phone and policy numbers do."""
    filled = numbers[~np.isnan(numbers)]
    if len(filled) < 2 * _FEWEST_NUMBERS or filled.min() < 1e4 or (filled != filled.round()).any():
        return False
    digits, distinct = len(f"{filled.min():.0f}"), np.unique(filled)
    are_rounded = np.mean(filled % 10 == 0) > 0.5  # as large amounts mostly are
    if digits != len(f"{filled.max():.0f}") or len(distinct) <= len(filled) / 2 or are_rounded:
        return False
    are_dates = digits == 8 and (filled % 100 <= 31).all() and (filled // 100 % 100 <= 12).all()  # such as 20240131
    if digits >= 9 or are_dates or _NUMBERED_NAME.fullmatch(_words(name)):
        return True
    # Amounts and coordinates often have six to eight digits too, but they bunch together, whereas ids spread evenly.
    # The bound is that of the Kolmogorov-Smirnov test of uniformity, at the level 0.001.
    departure = np.abs((distinct - distinct[0]) / np.ptp(distinct) - np.linspace(0, 1, len(distinct))).max()
    spread_evenly = departure < 1.95 / np.sqrt(len(distinct))
    # So may an amount that grows over the years, but it seldom covers most numbers of its length.
    return bool(spread_evenly and (digits == 8 or (digits >= 6 and np.ptp(distinct) > 10**digits / 2)))
