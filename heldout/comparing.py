"""`heldout.compare`: the pipeline's chain of calls, with nothing written between them."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from heldout.base.errors import HeldoutError
from heldout.config import COLUMN_KEYS, Params, Score, Split, parse_classifiers, parse_dataset, parse_score, parse_split
from heldout.evaluation.results import evaluate
from heldout.models.starters import starter_classifiers
from heldout.resampling.parallel import run_study
from heldout.resampling.splitters import draw_trials
from heldout.sources.fetch import fetch
from heldout.study import Study
from heldout.table.missing import mark_missing
from heldout.table.prepare import prepare
from heldout.validation import validate

_DATASET = "table"
_WHERE = f"datasets.{_DATASET}"


def compare(
    data: Any,
    label: int | str,
    *,
    classifiers: Mapping[str, Any] | None = None,
    split: Mapping[str, Any] | None = None,
    score: Mapping[str, Any] | None = None,
    **dataset: Any,
) -> Study:
    """Tell which classifier is really better on a table. It needs no git or DVC, and writes nothing.

    Parameters
    ----------
    data : pandas DataFrame, or the path or URL of a table
    label : the column to predict, by its name or else its position counted from 1
    classifiers : by name, entries as in params.yaml or estimator objects; by default those of `heldout init`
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
    try:
        return _compare(data, dataset | {"label": label}, classifiers, split, score)
    except HeldoutError as error:
        # Here a dataset's keys are arguments, and there is no file of params.
        message = str(error).replace(f"{_WHERE}.", "").replace(" in params.yaml", "")
        raise HeldoutError(message) from error.__cause__


def _compare(data: Any, keys: dict[str, Any], classifiers: Any, split: Any, score: Any) -> Study:
    if "source" in keys:
        raise HeldoutError("compare takes no `source`. Give the table as its first argument.")
    for section, defaults in [("split", Split()), ("score", Score())]:
        if misplaced := [key for key in keys if key in vars(defaults)]:
            raise HeldoutError(f"{misplaced[0]} is a key of {section}. Give it as {section}={{{misplaced[0]!r}: ...}}.")
    external = keys.pop("external", None)
    keys = _by_name(_plain(keys), data) | {"source": _name(data, "the DataFrame")}
    keys |= {} if external is None else {"external": _name(external, "the external DataFrame")}
    dataset = parse_dataset(keys, _WHERE)
    params = Params(
        _DATASET, {_DATASET: dataset}, {}, parse_split(_section(split)), parse_score(_by_name(_section(score), data))
    )
    if classifiers is not None:
        params = _with_classifiers(params, classifiers, data)

    external = None if external is None else _content(external)
    table, card = prepare(_content(data), dataset, _WHERE, external=external, subgroups=params.score.subgroups)
    if dataset.zero_is_missing:
        mark_missing(table, dataset, _WHERE)  # refuses a wrong column, even if every classifier's input is raw
    if classifiers is None:
        params = _with_classifiers(params, starter_classifiers(table), data)

    splits = list(draw_trials(table, params.split))
    runs = run_study(table, params, splits)
    return Study(params, table, card, splits, runs, evaluate(table, splits, runs, params.score))


def _with_classifiers(params: Params, classifiers: Any, data: Any) -> Params:
    if not isinstance(classifiers, Mapping):
        raise HeldoutError(
            'classifiers must be a dict by name, such as {"nb": {"model": "naive_bayes"}, "mine": pipeline}.'
        )
    entries = {
        name: _by_name(_plain(entry), data) if isinstance(entry, Mapping) else {"model": entry}
        for name, entry in classifiers.items()
    }
    params = replace(params, classifiers=parse_classifiers(entries, params.score))
    validate(params)
    return params


def _by_name(section: Any, data: Any) -> Any:
    """Where a DataFrame's columns are named by numbers, a number is such a name, as in pandas, and not a position."""
    columns = getattr(data, "columns", ())
    if not isinstance(section, dict) or all(isinstance(name, str) for name in columns):
        return section

    def named(column: Any) -> Any:
        if isinstance(column, list | tuple):
            return [named(item) for item in column]
        return str(column) if type(column) is int and column in columns else column

    return {key: named(value) if key in COLUMN_KEYS else value for key, value in section.items()}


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
    return value.tolist() if hasattr(value, "tolist") and not isinstance(value, type) else value
