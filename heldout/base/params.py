"""The keys of params.yaml, typed and validated in one place.

Each field's annotation holds its type, its range, and the words in which an error describes them.
"""

# Annotations stay text until they are read, so that a Classifier can be pickled by value for a cluster.
from __future__ import annotations

import dataclasses
import math
import re
import reprlib
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeVar, get_args, get_type_hints

import msgspec
import yaml
import yamlcore
from msgspec import Meta

from heldout.base import limits, paths
from heldout.base.errors import HeldoutError, listing, suggest

T = TypeVar("T")

Column = Annotated[int, Meta(ge=1)] | Annotated[str, Meta(min_length=1)]
Value = bool | int | float | str
_COLUMN = Meta(description="a column's name, or its position counted from 1")
_Columns = Annotated[tuple[Column, ...], Meta(description="a list of column names or positions counted from 1, or []")]
_Values = Annotated[tuple[Value, ...], Meta(description="a value, or a list of values")]
_SWITCH = Meta(description="true or false")
_Fraction = Annotated[float, Meta(gt=0, lt=1, description="a number above 0 and below 1")]
_Metric = Annotated[
    Literal["accuracy", "balanced_accuracy", "roc_auc", "brier"],
    Meta(description="accuracy, balanced_accuracy, roc_auc or brier"),
]

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,39}")
_IMPORT_PATH = re.compile(r"(?!.*\b__)[A-Za-z_]\w*(\.[A-Za-z_]\w*)+")
_LOGIN_IN_URL = re.compile(r"://[^/?#]*@|://[^/:@]*:(?!\d*([/?#]|$))[^@]*@")


@dataclass(frozen=True)
class Dataset:
    source: Annotated[str, Meta(min_length=1, description="builtin:NAME, a path under data/input/ or an http(s) URL")]
    label: Annotated[Column, _COLUMN]
    zero_is_missing: _Columns
    positive: _Values = ()
    drop: _Columns = ()
    keep: _Columns = ()
    categorical: _Columns = ()
    group: Annotated[Column | None, _COLUMN] = None
    missing_markers: _Values = ()
    header: Annotated[bool | None, _SWITCH] = None
    separator: Annotated[
        Annotated[str, Meta(pattern=r"\A(tab|space|[\t !#-/:-@\[-`{-~])\Z")] | None,
        Meta(description="tab, space, or one punctuation mark in quotes, such as ';'"),
    ] = None
    sheet: Annotated[Column | None, Meta(description="a sheet's name, or its position counted from 1")] = None


@dataclass(frozen=True)
class Split:
    seed: Annotated[int, Meta(ge=0, lt=2**32, description="a whole number from 0 to 4294967295")]
    trials: Annotated[int, Meta(ge=1, description="a whole number, 1 or more")] = 20
    test_fraction: _Fraction = 0.2
    stratify: Annotated[bool, _SWITCH] = True


@dataclass(frozen=True)
class Score:
    threshold: _Fraction = 0.5
    metric: _Metric = "accuracy"
    rope: Annotated[float, Meta(ge=0, lt=1, description="a number from 0 to below 1")] = 0.01


@dataclass(frozen=True)
class Classifier:
    model: Annotated[str, Meta(description="naive_bayes, linear_svm or a classifier's import path")]
    input: Annotated[Literal["raw", "marked"], Meta(description="raw or marked")] = "marked"
    preprocess: Annotated[
        tuple[Literal["impute", "scale", "splines", "onehot"], ...] | None,
        Meta(description="a list of some of impute, scale, splines and onehot"),
    ] = None
    tune: Annotated[
        dict[str, Annotated[list[Any], Meta(min_length=1)]],
        Meta(description="settings with a list of values each, such as {C: [0.1, 1, 10]}"),
    ] = field(default_factory=dict)
    tune_metric: _Metric = "accuracy"
    folds: Annotated[int, Meta(ge=2, le=100, description="a whole number from 2 to 100")] = 10
    # Every key that heldout does not own. These go to the model.
    settings: dict[str, Any] = field(default_factory=dict)


_BUILT_IN_SETTINGS: dict[str, dict[str, Any]] = {
    "naive_bayes": {
        "density": Annotated[Literal["normal", "kernel"], Meta(description="normal or kernel")],
        "prior": Annotated[Literal["uniform", "empirical"], Meta(description="uniform or empirical")],
        "keep_missing_log_sd": Annotated[bool, _SWITCH],
    },
    "linear_svm": {
        "C": Annotated[
            Literal["auto"] | Annotated[float, Meta(ge=1e-30, le=1e30)],
            Meta(description="auto, or a number from 1e-30 to 1e30"),
        ]
    },
}


@dataclass(frozen=True)
class Params:
    dataset: str
    datasets: dict[str, Dataset]
    split: Split
    classifiers: dict[str, Classifier]
    score: Score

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


def load_params() -> Params:
    return parse_params(parse_yaml(paths.PARAMS.read_bytes()))


def parse_yaml(text: bytes | str, name: str = "params.yaml") -> Any:
    """Read YAML 1.2, as DVC does: 1e-07 is a number and `yes` is text."""
    try:
        return yaml.load(text, getattr(yamlcore, "CCoreLoader", yamlcore.CoreLoader))
    except (yaml.YAMLError, ValueError) as error:
        # The library's own message quotes the line, which may hold a secret.
        mark = getattr(error, "problem_mark", None)
        raise HeldoutError(
            f"{name} is not valid YAML{f' at line {mark.line + 1}' if mark else ''}. "
            "Save it as UTF-8, indent with spaces, give each key once, and quote text that holds ': ' or '#'."
        ) from None


def parse_params(raw: Any) -> Params:
    raw = _mapping(raw, "params.yaml")
    _check_keys(Params, raw, "")
    datasets = {name: parse_dataset(entry, f"datasets.{name}") for name, entry in _named(raw, "datasets").items()}
    if not isinstance(raw["dataset"], str) or raw["dataset"] not in datasets:
        raise HeldoutError(
            f"dataset is {_shown(raw['dataset'])}, but datasets has no such entry. " + suggest(raw["dataset"], datasets)
        )
    split = _section(Split, raw["split"], "split")
    limits.TRIALS.check(split.trials, "split.trials")
    entries = _named(raw, "classifiers")
    limits.CLASSIFIERS.check(len(entries), "classifiers")
    classifiers = {name: parse_classifier(entry, f"classifiers.{name}") for name, entry in entries.items()}
    return Params(raw["dataset"], datasets, split, classifiers, _section(Score, raw["score"], "score"))


def parse_dataset(raw: Any, where: str) -> Dataset:
    dataset = _section(Dataset, raw, where)
    if _LOGIN_IN_URL.search(dataset.source):
        raise HeldoutError(
            f"{where}.source holds a login, and params.yaml goes into git. Take it out: "
            "keep the login in ~/.netrc, or download the file into data/input/."
        )
    return dataset


def parse_classifier(raw: Any, where: str) -> Classifier:
    raw = _mapping(raw, where)
    owned = [entry.name for entry in dataclasses.fields(Classifier) if entry.name != "settings"]
    classifier = _section(Classifier, {key: raw[key] for key in owned if key in raw}, where)
    settings = {str(key): value for key, value in raw.items() if key not in owned}
    limits.CANDIDATES.check(math.prod(map(len, classifier.tune.values())), f"{where}.tune")
    for key in classifier.tune:
        if key in settings:
            raise HeldoutError(f"{where} both sets and tunes {key}. Remove one of the two.")
        if key in owned:
            raise HeldoutError(f"{where}.tune takes only the model's settings. Add a classifier per {key}.")

    if classifier.model in _BUILT_IN_SETTINGS:
        known = _BUILT_IN_SETTINGS[classifier.model]
        given = [(f"{where}.{key}", key, value) for key, value in settings.items()]
        given += [(f"{where}.tune.{key}", key, v) for key, values in classifier.tune.items() for v in values]
        for place, key, value in given:
            if key not in known:
                raise HeldoutError(f"{place} is not a setting of {classifier.model}. {suggest(key, [*known, *owned])}")
            _convert(value, known[key], place)
    elif not _IMPORT_PATH.fullmatch(classifier.model):
        raise HeldoutError(
            f"{where}.model is {_shown(classifier.model)}, but must be {', '.join(_BUILT_IN_SETTINGS)} "
            "or an import path such as sklearn.ensemble.RandomForestClassifier."
        )
    return dataclasses.replace(classifier, settings=settings)


def _section(kind: type[T], raw: Any, where: str) -> T:
    raw = _mapping(raw, where)
    _check_keys(kind, raw, f"{where}.")
    types = get_type_hints(kind, include_extras=True)
    return kind(**{key: _convert(value, types[key], f"{where}.{key}") for key, value in raw.items()})


def _check_keys(kind: Any, raw: dict[Any, Any], prefix: str) -> None:
    fields = {entry.name: entry for entry in dataclasses.fields(kind)}
    for key in raw:
        if key not in fields:
            raise HeldoutError(f"{prefix}{key} is not a key that heldout knows. {suggest(key, fields)}")
    for key, entry in fields.items():
        if key not in raw and entry.default is entry.default_factory is dataclasses.MISSING:
            described = f", as {_description(get_type_hints(kind, include_extras=True)[key])}" if prefix else ""
            raise HeldoutError(f"{prefix}{key} is missing from params.yaml. Add it{described}.")


def _convert(value: Any, annotation: Any, where: str) -> Any:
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
    if "<<" not in raw:
        return raw
    # DVC follows YAML's merge key, which the 1.2 loader leaves as it is.
    merged = {key: value for key, value in raw.items() if key != "<<"}
    for base in raw["<<"] if isinstance(raw["<<"], list) else [raw["<<"]]:
        merged = _mapping(base, f"{where}.<<") | merged
    return merged


def _named(raw: dict[Any, Any], key: str) -> dict[str, Any]:
    """A section's entries, whose names end up in stage names, commands and file names."""
    entries = _mapping(raw[key], key)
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
    return "a URL with a login" if _LOGIN_IN_URL.search(str(value)) else reprlib.repr(value)
