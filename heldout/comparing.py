"""`heldout.compare`: the pipeline's chain of calls, with nothing written between them."""

import datetime
import os
from collections.abc import Mapping
from typing import Any

from heldout.core.config import (
    COLUMN_KEYS,
    ENTRY_KEYS,
    OtherColumns,
    Params,
    Score,
    Split,
    parse_dataset,
    parse_entries,
    parse_score,
    parse_split,
    possible_tasks,
)
from heldout.core.errors import HeldoutError
from heldout.core.task import Task
from heldout.data.columns.missing import mark_missing
from heldout.data.prepare import prepare
from heldout.data.sources.fetch import fetch
from heldout.inference.evaluation import evaluate
from heldout.project.environment.pins import installed_versions
from heldout.project.storage.saved_study import FinishedStudy
from heldout.project.tracking.stamps import NUMERICAL
from heldout.project.validation import validate
from heldout.running.isolation import ONE_AT_A_TIME
from heldout.running.parallel import run_study
from heldout.splitting import draw_trials
from heldout.study import Study
from heldout.tasks import TASKS

_DATASET = "table"
_WHERE = f"datasets.{_DATASET}"


def compare(
    data: Any,
    label: int | str,
    *,
    classifiers: Mapping[str, Any] | None = None,
    regressors: Mapping[str, Any] | None = None,
    split: Mapping[str, Any] | None = None,
    score: Mapping[str, Any] | None = None,
    **dataset: Any,
) -> Study:
    """Tell which model is really better on a table. It needs no git or DVC, and writes nothing.

    Parameters
    ----------
    data : pandas DataFrame, or the path or URL of a table
    label : the column to predict, by its name or else its position counted from 1
    classifiers, regressors : by name, entries as in params.yaml or estimator objects; by default five built-in models
        An estimator gets the feature columns as a DataFrame, and does its own preprocessing.
    split, score : those sections of params.yaml; every key has a default
    **dataset : any key of a dataset in params.yaml, such as `group`, `time`, `drop` or `external`

    Raises
    ------
    HeldoutError : for bad input, with the cause and the fix

    Examples
    --------
    >>> study = compare(frame, "outcome", classifiers={"nb": {"model": "naive_bayes"}, "mine": pipeline})
    >>> print(study.verdict)
    >>> study.predictor().predict(new_rows)
    """
    sections = {"classifiers": classifiers, "regressors": regressors}
    listed = {key: models for key, models in sections.items() if models is not None}
    try:
        with ONE_AT_A_TIME:
            return _compare(data, dataset | {"label": label}, listed, split, score)
    except HeldoutError as error:
        # Here a dataset's keys are arguments, and there is no file of params.
        message = str(error).replace(f"{_WHERE}.", "").replace(" in params.yaml", "")
        raise HeldoutError(message) from error.__cause__


def _compare(data: Any, keys: dict[str, Any], listed: dict[str, Any], split: Any, score: Any) -> Study:
    if "source" in keys:
        raise HeldoutError("compare takes no `source`. Give the table as its first argument.")
    for section, defaults in [("split", Split()), ("score", Score())]:
        if misplaced := [key for key in keys if key in vars(defaults)]:
            raise HeldoutError(f"{misplaced[0]} is a key of {section}. Give it as {section}={{{misplaced[0]!r}: ...}}.")
    external = keys.pop("external", None)
    keys = _by_name(_plain(keys), data) | {"source": _name(data, "the DataFrame")}
    keys |= {} if external is None else {"external": _name(external, "the external DataFrame")}
    dataset = parse_dataset(keys, _WHERE)
    tasks = possible_tasks(TASKS.values(), listed, dataset, _WHERE)
    split, score = parse_split(_by_name(_section(split), data)), _by_name(_section(score), data)

    def params_for(task: Task, models: Any) -> Params:
        parsed = parse_score(score, task)
        entries = parse_entries(_as_entries(models, task, data), parsed, task)
        params = Params(task, _DATASET, {_DATASET: dataset}, entries, split, parsed)
        validate(params)
        return params

    # Models that the user listed are checked before the table is read. The defaults depend on the table.
    params = params_for(tasks[0], listed[tasks[0].models_key]) if listed else None
    other_columns = OtherColumns.of(split, parse_score(score, tasks[0]), params.models if params else {})
    external = None if external is None else _content(external)
    table, card = prepare(_content(data), dataset, _WHERE, tasks, external=external, other_columns=other_columns)
    if dataset.zero_is_missing:
        mark_missing(table, dataset, _WHERE)  # refuses a wrong column, even if every model's input is raw
    params = params or params_for(table.task, table.task.learning.default_entries(table))
    splits = list(draw_trials(table, params.split))
    runs = run_study(table, params, splits)
    results = evaluate(table, splits, runs, params.score)
    return Study(FinishedStudy(params, table, card, splits, runs, results, installed_versions(NUMERICAL)))


def _as_entries(models: Any, task: Task, data: Any) -> dict[str, Any]:
    """The models as params.yaml would list them. An estimator object is the `model` of its entry."""
    if not isinstance(models, Mapping):
        raise HeldoutError(
            f'{task.models_key} must be a dict by name, such as {{"trees": {{"model": "forest"}}, "mine": pipeline}}.'
        )
    return {
        name: _by_name(_plain(entry), data) if isinstance(entry, Mapping) else {"model": entry}
        for name, entry in models.items()
    }


def _by_name(section: Any, data: Any) -> Any:
    """Where a DataFrame's columns are named by numbers, a number is such a name, as in pandas, and not a position."""
    columns = getattr(data, "columns", ())
    if not isinstance(section, dict) or all(isinstance(name, str) for name in columns):
        return section

    def named(column: Any) -> Any:
        if isinstance(column, list | tuple):
            return [named(item) for item in column]
        return str(column) if type(column) is int and column in columns else column

    keys = set(COLUMN_KEYS) & set(ENTRY_KEYS) if "model" in section else set(COLUMN_KEYS)
    return {key: named(value) if key in keys else value for key, value in section.items()}


def _name(data: Any, for_a_frame: str) -> str:
    return os.fsdecode(data) if isinstance(data, str | os.PathLike) else for_a_frame


def _content(data: Any) -> Any:
    return fetch(os.fsdecode(data)) if isinstance(data, str | os.PathLike) else data


def _section(given: Any) -> Any:
    return {} if given is None else _plain(given)


def _plain(value: Any) -> Any:
    """With numpy's and pandas's numbers and arrays as Python's own, which is what YAML would have given."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | range):
        return [_plain(item) for item in value]
    if isinstance(value, datetime.date):
        return value.isoformat().removesuffix("T00:00:00")
    return value.tolist() if hasattr(value, "tolist") and not isinstance(value, type) else value
