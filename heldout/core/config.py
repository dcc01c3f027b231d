"""The keys of params.yaml, which are also the arguments of `compare`, typed and validated in one place.

Each field's annotation holds its type, its range, and the words in which an error describes them.
"""

# Annotations stay text until they are read, so that a Classifier can be pickled by value for a cluster.
from __future__ import annotations

import dataclasses
import math
import re
import reprlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeVar, get_args, get_type_hints

import msgspec
from msgspec import Meta

from heldout.core import limits
from heldout.core.errors import HeldoutError, listing, suggest
from heldout.core.task import Task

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
    text: _Columns = ()
    task: Annotated[_Text | None, Meta(description="classification or regression")] = None
    weight: Annotated[ColumnName | None, _COLUMN] = None
    group: Annotated[ColumnName | None, _COLUMN] = None
    time: Annotated[ColumnName | None, _COLUMN] = None
    external: Annotated[_Text | None, _SOURCE] = None
    independent: Annotated[Literal["auto"] | bool, Meta(description="auto, true or false")] = "auto"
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
    trials: Annotated[
        Literal["auto"] | Annotated[int, Meta(ge=1)], Meta(description="auto, or a whole number, 1 or more")
    ] = "auto"
    test_fraction: _Fraction = 0.2
    stratify: Annotated[bool, _SWITCH] = True
    column: Annotated[ColumnName | None, _COLUMN] = None
    learning_curve: Annotated[
        tuple[_Fraction, ...],
        Meta(max_length=20, description="a list of shares above 0 and below 1, such as [0.25, 0.5]"),
    ] = ()


@dataclass(frozen=True)
class Costs:
    """What each kind of mistake costs, in any unit."""

    false_positive: Annotated[float, Meta(gt=0, le=1e30)]
    false_negative: Annotated[float, Meta(gt=0, le=1e30)]


@dataclass(frozen=True)
class Score:
    threshold: Annotated[Literal["auto"] | _Fraction, Meta(description="auto, or a number above 0 and below 1")] = (
        "auto"
    )
    # A name, an import path or, from `compare`, a function or scorer. `parse_score` fills in the task's default.
    metric: Any = None
    rope: Annotated[float, Meta(ge=0, lt=1, description="a number from 0 to below 1")] = 0.01
    subgroups: _Columns = ()
    costs: Annotated[
        Costs | None, Meta(description="two numbers above 0, such as {false_positive: 1, false_negative: 20}")
    ] = None
    reference: Annotated[_Text | None, Meta(description="the name of one of the study's models")] = None
    importance: Annotated[Literal["auto"] | bool, Meta(description="auto, true or false")] = "auto"


@dataclass(frozen=True)
class ModelEntry:
    """One of the models that a study compares. It has either a `model` or a `column`."""

    model: Any = None  # a built-in model's name, an import path or, from `compare`, an estimator object
    column: Annotated[ColumnName | None, _COLUMN] = None  # of predictions that the table holds already
    input: Annotated[Literal["raw", "marked"], Meta(description="raw or marked")] = "marked"
    preprocess: Annotated[
        tuple[Literal["impute", "scale", "splines", "onehot"], ...] | None,
        Meta(description="a list of some of impute, scale, splines and onehot"),
    ] = None
    tune: Annotated[
        dict[str, Annotated[list[Any], Meta(min_length=1)]],
        Meta(description="settings with a list of values each, such as {C: [0.1, 1, 10]}"),
    ] = field(default_factory=dict)
    tune_metric: Any = None  # as score.metric; `parse_entry` fills in score.metric where there is tuning
    folds: Annotated[int, Meta(ge=2, le=100, description="a whole number from 2 to 100")] = 10
    without: _Columns = ()
    only: _Columns = ()
    # Every key that heldout does not own. These go to the model.
    settings: dict[str, Any] = field(default_factory=dict)


COLUMN_KEYS = (  # those that name columns
    *("label", "zero_is_missing", "drop", "keep", "categorical", "numeric", "group", "time"),
    *("text", "weight", "subgroups", "without", "only", "column"),
)
ENTRY_KEYS = tuple(entry.name for entry in dataclasses.fields(ModelEntry) if entry.name != "settings")


@dataclass(frozen=True)
class OtherColumns:
    """The columns that are named outside the dataset's own keys, and that are read along with the table."""

    subgroups: tuple[ColumnName, ...] = ()  # score.subgroups
    folds: ColumnName | None = None  # split.column
    supplied: dict[str, ColumnName] = field(default_factory=dict)  # each model's `column`, by the model's name
    all_supplied: bool = False  # whether every model is such a column, so that nothing is fitted

    @classmethod
    def of(cls, split: Split, score: Score, models: Mapping[str, ModelEntry]) -> OtherColumns:
        supplied = {name: entry.column for name, entry in models.items() if entry.column is not None}
        return cls(score.subgroups, split.column, supplied, bool(models) and len(supplied) == len(models))


@dataclass(frozen=True)
class Params:
    task: Task
    dataset: str
    datasets: dict[str, Dataset]
    models: dict[str, ModelEntry]  # the section `classifiers` or `regressors`
    split: Split
    score: Score

    @property
    def data(self) -> Dataset:
        """The dataset under study."""
        return self.datasets[self.dataset]

    @property
    def data_key(self) -> str:
        return f"datasets.{self.dataset}"

    @property
    def other_columns(self) -> OtherColumns:
        return OtherColumns.of(self.split, self.score, self.models)

    def entry_key(self, name: str) -> str:
        """Where a model's entry stands in params.yaml, for errors."""
        return f"{self.task.models_key}.{name}"

    def entry(self, name: str) -> ModelEntry:
        if name not in self.models:
            raise HeldoutError(f"params.yaml has no {self.task.model_noun} {name!r}. {suggest(name, self.models)}")
        return self.models[name]


def parse_params(raw: Any, tasks: Collection[Task]) -> Params:
    """Check all that needs no model's code; `heldout.project.validation` checks the rest."""
    raw = _mapping(raw, "params.yaml")
    _refuse_unknown_keys(raw, ["dataset", "datasets", *(task.models_key for task in tasks), "split", "score"], "")
    if missing := [key for key in ("dataset", "datasets") if key not in raw]:
        raise HeldoutError(f"{missing[0]} is missing. Add it.")
    datasets = {
        name: parse_dataset(entry, f"datasets.{name}") for name, entry in _named(raw["datasets"], "datasets").items()
    }
    if not isinstance(raw["dataset"], str) or raw["dataset"] not in datasets:
        raise HeldoutError(
            f"dataset is {_shown(raw['dataset'])}, but datasets has no such entry. " + suggest(raw["dataset"], datasets)
        )
    if not any(task.models_key in raw for task in tasks):
        raise HeldoutError(f"{' or '.join(task.models_key for task in tasks)} is missing. Add it.")
    [task] = possible_tasks(tasks, raw, datasets[raw["dataset"]], f"datasets.{raw['dataset']}")
    split, score = parse_split(raw.get("split", {})), parse_score(raw.get("score", {}), task)
    return Params(task, raw["dataset"], datasets, parse_entries(raw[task.models_key], score, task), split, score)


def possible_tasks(tasks: Collection[Task], sections: Collection[str], dataset: Dataset, where: str) -> list[Task]:
    """Those that the dataset's `task` and the section of models leave open. The label column decides among them."""
    by_name = {task.name: task for task in tasks}
    if dataset.task is not None and dataset.task not in by_name:
        raise HeldoutError(f"{where}.task is {_shown(dataset.task)}. {suggest(dataset.task, by_name)}")
    listed = [task for task in tasks if task.models_key in sections]
    if len(listed) > 1:
        raise HeldoutError(f"a study cannot have both {listing(task.models_key for task in listed)}. Remove one.")
    if dataset.task is None:
        return listed or list(tasks)
    named = by_name[dataset.task]
    if listed and listed[0] is not named:
        raise HeldoutError(
            f"{where}.task is {named.name}, but the study lists {listed[0].models_key}. "
            f"List {named.models_key} in their place, or remove `task`."
        )
    return [named]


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
    if split.trials != "auto":
        limits.TRIALS.check(split.trials, "split.trials")
    return split


def parse_score(raw: Any, task: Task) -> Score:
    score = _section(Score, raw, "score")
    _check_metric(score.metric, "score.metric")
    return dataclasses.replace(score, metric=task.default_metric) if score.metric is None else score


def _check_metric(metric: Any, where: str) -> None:
    if not (metric is None or isinstance(metric, str) or callable(metric)):
        raise HeldoutError(f"{where} is {_shown(metric)}, but must be the name of a metric, such as roc_auc.")


def parse_entries(raw: Any, score: Score, task: Task) -> dict[str, ModelEntry]:
    entries = _named(raw, task.models_key)
    limits.MODELS.check(len(entries), task.models_key)
    if score.reference is not None and score.reference not in entries:
        raise HeldoutError(
            f"score.reference is {_shown(score.reference)}, but {task.models_key} has no such entry. "
            + suggest(score.reference, entries)
        )
    whole = {
        name: _with_members(entry, {key: entries[key] for key in entries if key != name}, score, task)
        for name, entry in entries.items()
    }
    return {name: parse_entry(entry, f"{task.models_key}.{name}", score) for name, entry in whole.items()}


def _with_members(entry: Any, others: dict[str, Any], score: Score, task: Task) -> Any:
    """A stack's entry with the `others` that it names written out, so that it can be fitted by itself."""
    if not (isinstance(entry, dict) and entry.get("model") == "stack"):
        return entry
    if "of" not in entry and not (isinstance(entry.get("tune"), dict) and "of" in entry["tune"]):
        # Its default members are the study's own models of those names, where the user has changed their settings.
        changed = {name: others[name] for name in task.stack_members if _has_own_settings(name, others.get(name))}
        return _with_members(entry | {"of": list(task.stack_members)}, changed, score, task) if changed else entry
    if not isinstance(entry.get("of"), list):
        return entry

    def written_out(member: Any) -> Any:
        if isinstance(member, str) and isinstance(others.get(member), dict):
            rest = {name: other for name, other in others.items() if name != member}
            member = {"name": member, **_with_members(others[member], rest, score, task)}
        elif isinstance(member, dict):
            member = _with_members(member, others, score, task)
        return {"tune_metric": score.metric} | member if isinstance(member, dict) and member.get("tune") else member

    return entry | {"of": [written_out(member) for member in entry["of"]]}


def _has_own_settings(name: str, entry: Any) -> bool:
    """Whether an entry is the built-in model of its name, with other settings but on the same columns as a stack."""
    if not isinstance(entry, dict) or entry.get("model") != name:
        return False
    return len(entry) > 1 and not entry.keys() & {"without", "only", "input"}


def parse_entry(raw: Any, where: str, score: Score) -> ModelEntry:
    raw = _mapping(raw, where)
    classifier = _section(ModelEntry, {key: raw[key] for key in ENTRY_KEYS if key in raw}, where)
    _check_metric(classifier.tune_metric, f"{where}.tune_metric")
    if classifier.column is not None and (others := [key for key in raw if key != "column"]):
        raise HeldoutError(f"{where} has a `column` of predictions, so nothing is fitted. Remove `{others[0]}`.")
    if classifier.column is None and "model" not in raw:
        raise HeldoutError(f"{where}.model is missing. Add it, or name a `column` of predictions.")
    settings = {str(key): raw[key] for key in sorted(raw, key=str) if key not in ENTRY_KEYS}
    limits.CANDIDATES.check(math.prod(map(len, classifier.tune.values())), f"{where}.tune")
    for key in classifier.tune:
        if key in settings:
            raise HeldoutError(f"{where} both sets and tunes {key}. Remove one of the two.")
        if key in ENTRY_KEYS:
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
    _refuse_unknown_keys(raw, fields, prefix)
    for key, entry in fields.items():
        if key not in raw and entry.default is entry.default_factory is dataclasses.MISSING:
            annotation = get_type_hints(kind, include_extras=True)[key]
            described = f", as {_description(annotation)}" if hasattr(annotation, "__metadata__") else ""
            raise HeldoutError(f"{prefix}{key} is missing. Add it{described}.")


def _refuse_unknown_keys(raw: dict[Any, Any], known: Collection[str], prefix: str) -> None:
    for key in raw:
        if key not in known:
            raise HeldoutError(f"{prefix}{key} is not a key that heldout knows. {suggest(key, known)}")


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
