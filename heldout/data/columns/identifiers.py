"""Tell by a column's name or numbers that it identifies rows, codes something, or tells the time."""

import re

import numpy as np

_SUBJECT = (
    "patient|subject|participant|person|individual|respondent|donor|user|customer|client|member|student|employee"
    "|passenger|speaker|animal|mouse|rat|pat|pt|subj"
)
_RECORD = "sample|specimen|record|row|case|encounter|account|accession|serial|order|invoice|ticket|phone|telephone"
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
_FIRST_SERIAL_DATE = 5000
_FIRST_EPOCH_SECOND = 5e8
_FEWEST_COUNTED = 8
_HEAD = 200


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def is_subject_name(name: str) -> bool:
    """Such as patient_nbr."""
    return _SUBJECT_NAME.fullmatch(_words(name)) is not None


def is_id_name(name: str) -> bool:
    """Such as patient_nbr, store_id or ward_type_id."""
    return is_subject_name(name) or _ID_NAME.fullmatch(_words(name)) is not None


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
    """Whether numbers are a spreadsheet's serial dates, dates such as 20240131, or a clock's running count."""
    if not is_clock_name(name):
        return False
    is_serial_date = _DATE_NAME.fullmatch(_words(name)) and np.nanmin(numbers) > _FIRST_SERIAL_DATE
    return bool(is_serial_date or runs_one_way(numbers) or np.nanmin(numbers) > _FIRST_EPOCH_SECOND)


def runs_one_way(numbers: np.ndarray) -> bool:
    """Whether numbers rise from row to row, or fall, and seldom stand still."""
    if len(numbers) < _FEWEST_COUNTED:
        return False
    for part in (numbers[:_HEAD], numbers):
        steps = np.diff(part) * np.sign(numbers[-1] - numbers[0])
        if not (steps >= 0).all() or np.mean(steps > 0) < 0.9:
            return False
    return True


def are_distinct_integers(numbers: np.ndarray) -> bool:
    """Whether no row has a fraction, a gap, or another's number."""
    return all((part == part.round()).all() and np.diff(np.sort(part)).all() for part in (numbers[:_HEAD], numbers))


def is_counter(numbers: np.ndarray) -> bool:
    """Whether whole numbers never repeat although they lie so close that measurements would, many times."""
    if len(numbers) < _FEWEST_COUNTED or not are_distinct_integers(numbers):
        return False
    if np.ptp(numbers) < (1.5 if runs_one_way(numbers) else 1.1) * len(numbers):
        return True
    low, high = np.quantile(numbers, [0.25, 0.75])
    ties_by_chance = (len(numbers) / 2) ** 2 / (2 * (high - low + 1))
    return bool(ties_by_chance > 7)


def is_long_number(numbers: np.ndarray) -> bool:
    """Whether whole numbers all have the same eight or more digits and mostly differ, as phone numbers do."""
    head = numbers[:_HEAD][~np.isnan(numbers[:_HEAD])]
    if len(head) < 2 * _FEWEST_COUNTED or head.min() < 1e7 or (head != head.round()).any():
        return False
    same_length = int(np.log10(head.min())) == int(np.log10(head.max()))
    # Amounts of that size are mostly rounded.
    return same_length and len(np.unique(head)) > len(head) / 2 and np.mean(head % 10 == 0) < 0.5
