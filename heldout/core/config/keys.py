"""The keys of params.yaml, which are also the arguments of `compare`.

Each field's annotation holds its type, its range, and the words in which an error describes them.
"""

import dataclasses
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

from msgspec import Meta

from heldout.core.errors import HeldoutError, suggest
from heldout.core.task import Task

_BASELINE = "baseline"

_Text = Annotated[str, Meta(min_length=1)]
ColumnName = Annotated[int, Meta(ge=1)] | _Text
Value = bool | int | float | str
_SOURCE = Meta(description="builtin:NAME, a path under data/input/ or an http(s) URL")
_COLUMN = Meta(description="a column's name, or its position counted from 1")
Columns = Annotated[
    tuple[ColumnName, ...], Meta(description="a list of column names or positions counted from 1, or []")
]
Values = Annotated[tuple[Value, ...], Meta(description="a value, or a list of values")]
_SWITCH = Meta(description="true or false")
_AutoOrSwitch = Annotated[Literal["auto"] | bool, Meta(description="auto, true or false")]
_Fraction = Annotated[float, Meta(gt=0, lt=1, description="a number above 0 and below 1")]


@dataclass(frozen=True)
class Dataset:
    source: Annotated[_Text, _SOURCE]
    label: Annotated[ColumnName, _COLUMN]
    zero_is_missing: Columns = ()
    positive: Values = ()
    drop: Columns = ()
    keep: Columns = ()
    categorical: Columns = ()
    numeric: Columns = ()
    text: Columns = ()
    task: Annotated[_Text | None, Meta(description="classification or regression")] = None
    weight: Annotated[ColumnName | None, _COLUMN] = None
    group: Annotated[ColumnName | None, _COLUMN] = None
    time: Annotated[ColumnName | None, _COLUMN] = None
    external: Annotated[_Text | None, _SOURCE] = None
    independent: _AutoOrSwitch = "auto"
    missing_markers: Values = ()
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
    # The region of practical equivalence: the largest gap between two models that does not matter to the user.
    rope: Annotated[float, Meta(ge=0, lt=1, description="a number from 0 to below 1")] = 0.01
    subgroups: Columns = ()
    costs: Annotated[
        Costs | None, Meta(description="two numbers above 0, such as {false_positive: 1, false_negative: 20}")
    ] = None
    reference: Annotated[_Text | None, Meta(description="the name of one of the study's models")] = None
    importance: _AutoOrSwitch = "auto"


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
    without: Columns = ()
    only: Columns = ()
    # Every key that heldout does not own. These go to the model.
    settings: dict[str, Any] = field(default_factory=dict)


COLUMN_KEYS = (  # those that name columns
    *("label", "zero_is_missing", "drop", "keep", "categorical", "numeric", "group", "time"),
    *("text", "weight", "subgroups", "without", "only", "column"),
)
# The keys beside a `model` that are heldout's. All others go to the model, which may have a `column` of its own.
ENTRY_KEYS = tuple(key.name for key in dataclasses.fields(ModelEntry) if key.name not in ("column", "settings"))


@dataclass(frozen=True)
class OtherColumns:
    """The columns that are named outside the dataset's own keys, and that are read along with the table."""

    subgroups: tuple[ColumnName, ...] = ()  # score.subgroups
    folds: ColumnName | None = None  # split.column
    supplied: dict[str, ColumnName] = field(default_factory=dict)  # each model's `column`, by the model's name
    all_supplied: bool = False  # whether every model is such a column, so that nothing is fitted

    @classmethod
    def of(cls, split: Split, score: Score, models: Mapping[str, ModelEntry]) -> Self:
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


def baseline_name(models: Collection[str]) -> str:
    """The name, in comparisons, of the model that ignores the features. It gives way to a model of that name."""
    return f"({_BASELINE})" if _BASELINE in models else _BASELINE
