"""The keys of params.yaml, which are also the arguments of `compare`, typed and validated in one place.

Each field's annotation holds its type, its range, and the words in which an error describes them.
"""

# Annotations stay text until they are read, so that a Classifier can be pickled by value for a cluster.
from __future__ import annotations

import dataclasses
import math
import re
import reprlib
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeVar, get_args, get_type_hints

import msgspec
from msgspec import Meta

from heldout.base import limits
from heldout.base.errors import HeldoutError, listing, suggest

T = TypeVar("T")

BASELINE = "baseline"

_Text = Annotated[str, Meta(min_length=1)]
ColumnName = Annotated[int, Meta(ge=1)] | _Text
Value = bool | int | float | str
_SOURCE = Meta(description="builtin:NAME, a path under data/input/ or an http(s) URL")
_COLUMN = Meta(description="a column's name, or its position counted from 1")
_Columns = Annotated[
    tuple[ColumnName, ...], Meta(description="a list of column names or positions counted from 1, or []")
]
_Values = Annotated[tuple[Value, ...], Meta(description="a value, or a list of values")]
_SWITCH = Meta(description="true or false")
_Fraction = Annotated[float, Meta(gt=0, lt=1, description="a number above 0 and below 1")]
_METRIC = Meta(description="the name of a metric, such as roc_auc")

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,39}")
_LOGIN_IN_URL = re.compile(
    r"://[^/?#]*@|://[^/:@]*:(?!\d*([/?#]|$))[^@]*@"
    r"|://.*[?&;][\w.-]*(token|sig|signature|secret|password|passwd|pwd|credential|auth|key|key-?id|jwt)=",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Dataset:
    source: Annotated[_Text, _SOURCE]
    label: Annotated[ColumnName, _COLUMN]
    zero_is_missing: _Columns = ()
    positive: _Values = ()
    drop: _Columns = ()
    keep: _Columns = ()
    categorical: _Columns = ()
    numeric: _Columns = ()
    group: Annotated[ColumnName | None, _COLUMN] = None
    time: Annotated[ColumnName | None, _COLUMN] = None
    external: Annotated[_Text | None, _SOURCE] = None
    independent: Annotated[bool, _SWITCH] = False
    missing_markers: _Values = ()
    header: Annotated[bool | None, _SWITCH] = None
    separator: Annotated[
        Annotated[str, Meta(pattern=r"\A(tab|space|[\t !#-/:-@\[-`{-~])\Z")] | None,
        Meta(description="tab, space, or one punctuation mark in quotes, such as ';'"),
    ] = None
    encoding: Annotated[_Text | None, Meta(description="the name of an encoding, such as cp1252")] = None
    sheet: Annotated[ColumnName | None, Meta(description="a sheet's name, or its position counted from 1")] = None


@dataclass(frozen=True)
class Split:
    seed: Annotated[int, Meta(ge=0, lt=2**32, description="a whole number from 0 to 4294967295")] = 0
    trials: Annotated[int, Meta(ge=1, description="a whole number, 1 or more")] = 20
    test_fraction: _Fraction = 0.2
    stratify: Annotated[bool, _SWITCH] = True
    learning_curve: Annotated[
        tuple[_Fraction, ...],
        Meta(max_length=20, description="a list of shares above 0 and below 1, such as [0.25, 0.5]"),
    ] = ()


@dataclass(frozen=True)
class Score:
    threshold: Annotated[Literal["auto"] | _Fraction, Meta(description="auto, or a number above 0 and below 1")] = (
        "auto"
    )
    metric: Annotated[str, _METRIC] = "roc_auc"
    rope: Annotated[float, Meta(ge=0, lt=1, description="a number from 0 to below 1")] = 0.01
    subgroups: _Columns = ()


@dataclass(frozen=True)
class Classifier:
    model: Any  # a built-in model's name, an import path or, from `compare`, an estimator object
    input: Annotated[Literal["raw", "marked"], Meta(description="raw or marked")] = "marked"
    preprocess: Annotated[
        tuple[Literal["impute", "scale", "splines", "onehot"], ...] | None,
        Meta(description="a list of some of impute, scale, splines and onehot"),
    ] = None
    tune: Annotated[
        dict[str, Annotated[list[Any], Meta(min_length=1)]],
        Meta(description="settings with a list of values each, such as {C: [0.1, 1, 10]}"),
    ] = field(default_factory=dict)
    tune_metric: Annotated[str | None, _METRIC] = None  # `parse_params` fills in score.metric where there is tuning
    folds: Annotated[int, Meta(ge=2, le=100, description="a whole number from 2 to 100")] = 10
    without: _Columns = ()
    # Every key that heldout does not own. These go to the model.
    settings: dict[str, Any] = field(default_factory=dict)


COLUMN_KEYS = (  # those that name columns
    *("label", "zero_is_missing", "drop", "keep", "categorical", "numeric", "group", "time"),
    *("subgroups", "without"),
)
CLASSIFIER_KEYS = tuple(entry.name for entry in dataclasses.fields(Classifier) if entry.name != "settings")


@dataclass(frozen=True)
class Params:
    dataset: str
    datasets: dict[str, Dataset]
    classifiers: dict[str, Classifier]
    split: Split = Split()
    score: Score = Score()

    @property
    def data(self) -> Dataset:
        """The dataset under study."""
        return self.datasets[self.dataset]

    @property
    def data_key(self) -> str:
        return f"datasets.{self.dataset}"

    def classifier(self, name: str) -> Classifier:
        if name not in self.classifiers:
            raise HeldoutError(f"params.yaml has no classifier {name!r}. {suggest(name, self.classifiers)}")
        return self.classifiers[name]


def parse_params(raw: Any) -> Params:
    """Check all that needs no model's code; `heldout.validation` checks the rest."""
    raw = _mapping(raw, "params.yaml")
    _check_keys(Params, raw, "")
    datasets = {
        name: parse_dataset(entry, f"datasets.{name}") for name, entry in _named(raw["datasets"], "datasets").items()
    }
    if not isinstance(raw["dataset"], str) or raw["dataset"] not in datasets:
        raise HeldoutError(
            f"dataset is {_shown(raw['dataset'])}, but datasets has no such entry. " + suggest(raw["dataset"], datasets)
        )
    split, score = parse_split(raw.get("split", {})), parse_score(raw.get("score", {}))
    return Params(raw["dataset"], datasets, parse_classifiers(raw["classifiers"], score), split, score)


def parse_dataset(raw: Any, where: str) -> Dataset:
    dataset = _section(Dataset, raw, where)
    for key in ("source", "external"):
        if _LOGIN_IN_URL.search(getattr(dataset, key) or ""):
            raise HeldoutError(
                f"{where}.{key} holds a login, token or signature, which would go into git and the report. "
                "Take it out: keep a login in ~/.netrc, or download the file into data/input/."
            )
    return dataset


def parse_split(raw: Any) -> Split:
    split = _section(Split, raw, "split")
    limits.TRIALS.check(split.trials, "split.trials")
    return split


def parse_score(raw: Any) -> Score:
    return _section(Score, raw, "score")


def parse_classifiers(raw: Any, score: Score) -> dict[str, Classifier]:
    entries = _named(raw, "classifiers")
    limits.CLASSIFIERS.check(len(entries), "classifiers")
    whole = {name: _with_members(name, entry, entries, score) for name, entry in entries.items()}
    return {name: parse_classifier(entry, f"classifiers.{name}", score) for name, entry in whole.items()}


def _with_members(name: str, entry: Any, entries: dict[str, Any], score: Score) -> Any:
    """A stack's entry with the other classifiers that it names written out, so that it stands by itself."""
    if not (isinstance(entry, dict) and entry.get("model") == "stack" and isinstance(entry.get("of"), list)):
        return entry
    others = {
        key: other | ({"tune_metric": other.get("tune_metric", score.metric)} if other.get("tune") else {})
        for key, other in entries.items()
        if key != name and isinstance(other, dict)
    }
    members = [
        {"name": item, **others[item]} if isinstance(item, str) and item in others else item for item in entry["of"]
    ]
    return entry | {"of": members}


def parse_classifier(raw: Any, where: str, score: Score) -> Classifier:
    raw = _mapping(raw, where)
    classifier = _section(Classifier, {key: raw[key] for key in CLASSIFIER_KEYS if key in raw}, where)
    settings = {str(key): raw[key] for key in sorted(raw, key=str) if key not in CLASSIFIER_KEYS}
    limits.CANDIDATES.check(math.prod(map(len, classifier.tune.values())), f"{where}.tune")
    for key in classifier.tune:
        if key in settings:
            raise HeldoutError(f"{where} both sets and tunes {key}. Remove one of the two.")
        if key in CLASSIFIER_KEYS:
            raise HeldoutError(f"{where}.tune takes only the model's settings. Add a classifier per {key}.")
    tune_metric = classifier.tune_metric or (score.metric if classifier.tune else None)
    return dataclasses.replace(classifier, settings=settings, tune_metric=tune_metric)


def baseline_name(classifiers: Collection[str]) -> str:
    """The name, in comparisons, of the model that ignores the features. It gives way to a classifier of that name."""
    return f"({BASELINE})" if BASELINE in classifiers else BASELINE


def hide_login(text: str) -> str:
    """`text`, unless it is a URL with a login."""
    return "a URL with a login" if _LOGIN_IN_URL.search(text) else text


def _section(kind: type[T], raw: Any, where: str) -> T:
    raw = _mapping(raw, where)
    _check_keys(kind, raw, f"{where}.")
    types = get_type_hints(kind, include_extras=True)
    return kind(**{key: convert(value, types[key], f"{where}.{key}") for key, value in raw.items()})


def _check_keys(kind: Any, raw: dict[Any, Any], prefix: str) -> None:
    fields = {entry.name: entry for entry in dataclasses.fields(kind)}
    for key in raw:
        if key not in fields:
            raise HeldoutError(f"{prefix}{key} is not a key that heldout knows. {suggest(key, fields)}")
    for key, entry in fields.items():
        if key not in raw and entry.default is entry.default_factory is dataclasses.MISSING:
            annotation = get_type_hints(kind, include_extras=True)[key]
            described = f", as {_description(annotation)}" if hasattr(annotation, "__metadata__") else ""
            raise HeldoutError(f"{prefix}{key} is missing. Add it{described}.")


def convert(value: Any, annotation: Any, where: str) -> Any:
    """`value` as the annotated type, or an error in the words of the annotation's description."""
    if annotation in (_Columns, _Values) and isinstance(value, Value):
        value = [value]
    try:
        return msgspec.convert(value, annotation)
    except msgspec.ValidationError:
        raise HeldoutError(f"{where} is {_shown(value)}, but must be {_description(annotation)}.") from None


def _description(annotation: Any) -> str:
    return get_args(annotation)[-1].description


def _mapping(raw: Any, where: str) -> dict[Any, Any]:
    if not isinstance(raw, dict):
        raise HeldoutError(f"{where} is {_shown(raw)}, but must hold `key: value` lines.")
    return raw


def _named(raw: Any, key: str) -> dict[str, Any]:
    """A section's entries, whose names end up in stage names, commands and file names."""
    entries = _mapping(raw, key)
    if not entries:
        raise HeldoutError(f"{key} is empty. Add at least one entry.")
    for name in entries:
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise HeldoutError(
                f"{key} has an entry named {_shown(name)}. Rename it: a name starts with a letter, "
                "and holds up to 40 letters, digits, _ and -."
            )
        twins = [other for other in entries if str(other).lower() == name.lower()]
        if len(twins) > 1:
            raise HeldoutError(f"{key} has {listing(twins)}, which differ only in case. Rename one.")
    return entries


def _shown(value: Any) -> str:
    if value is None:
        return "empty"
    return hide_login(str(value)) if _LOGIN_IN_URL.search(str(value)) else reprlib.repr(value)
