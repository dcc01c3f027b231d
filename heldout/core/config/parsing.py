"""From the plain values of params.yaml to typed params. The first fault is an error that names its key and its fix."""

import dataclasses
import math
from collections.abc import Collection
from typing import Any

from heldout.core import limits
from heldout.core.config.keys import ENTRY_KEYS, Dataset, ModelEntry, Params, Score, Split
from heldout.core.config.stacks import with_members
from heldout.core.config.values import as_mapping, holds_login, named_entries, parse_section, refuse_unknown_keys, shown
from heldout.core.errors import HeldoutError, listing, suggest
from heldout.core.task import Task


def parse_params(raw: Any, tasks: Collection[Task]) -> Params:
    """Check all that needs no model's code; `heldout.project.validation` checks the rest."""
    raw = as_mapping(raw, "params.yaml")
    refuse_unknown_keys(raw, ["dataset", "datasets", *(task.models_key for task in tasks), "split", "score"], "")
    if missing := [key for key in ("dataset", "datasets") if key not in raw]:
        raise HeldoutError(f"{missing[0]} is missing. Add it.")
    datasets = {
        name: parse_dataset(entry, f"datasets.{name}")
        for name, entry in named_entries(raw["datasets"], "datasets").items()
    }
    if not isinstance(raw["dataset"], str) or raw["dataset"] not in datasets:
        raise HeldoutError(
            f"dataset is {shown(raw['dataset'])}, but datasets has no such entry. " + suggest(raw["dataset"], datasets)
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
        raise HeldoutError(f"{where}.task is {shown(dataset.task)}. {suggest(dataset.task, by_name)}")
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
    dataset = parse_section(Dataset, raw, where)
    for key in ("source", "external"):
        if holds_login(getattr(dataset, key) or ""):
            raise HeldoutError(
                f"{where}.{key} holds a login, token or signature, which would go into git and the report. "
                "Take it out: keep a login in ~/.netrc, or download the file into data/input/."
            )
    return dataset


def parse_split(raw: Any) -> Split:
    split = parse_section(Split, raw, "split")
    if split.trials != "auto":
        limits.TRIALS.check(split.trials, "split.trials")
    return split


def parse_score(raw: Any, task: Task) -> Score:
    score = parse_section(Score, raw, "score")
    _check_metric(score.metric, "score.metric")
    return dataclasses.replace(score, metric=task.default_metric) if score.metric is None else score


def _check_metric(metric: Any, where: str) -> None:
    if not (metric is None or isinstance(metric, str) or callable(metric)):
        raise HeldoutError(f"{where} is {shown(metric)}, but must be the name of a metric, such as roc_auc.")


def parse_entries(raw: Any, score: Score, task: Task) -> dict[str, ModelEntry]:
    entries = named_entries(raw, task.models_key)
    limits.MODELS.check(len(entries), task.models_key)
    if score.reference is not None and score.reference not in entries:
        raise HeldoutError(
            f"score.reference is {shown(score.reference)}, but {task.models_key} has no such entry. "
            + suggest(score.reference, entries)
        )
    whole = {
        name: with_members(entry, {key: entries[key] for key in entries if key != name}, score, task)
        for name, entry in entries.items()
    }
    return {name: parse_entry(entry, f"{task.models_key}.{name}", score) for name, entry in whole.items()}


def parse_entry(raw: Any, where: str, score: Score) -> ModelEntry:
    raw = as_mapping(raw, where)
    if "model" not in raw:
        return _supplied_entry(raw, where)
    entry = parse_section(ModelEntry, {key: raw[key] for key in ENTRY_KEYS if key in raw}, where)
    _check_metric(entry.tune_metric, f"{where}.tune_metric")
    settings = {str(key): raw[key] for key in sorted(raw, key=str) if key not in ENTRY_KEYS}
    limits.CANDIDATES.check(math.prod(map(len, entry.tune.values())), f"{where}.tune")
    for key in entry.tune:
        if key in settings:
            raise HeldoutError(f"{where} both sets and tunes {key}. Remove one of the two.")
        if key in ENTRY_KEYS:
            raise HeldoutError(f"{where}.tune takes only the model's settings. Add an entry per {key}.")
    tune_metric = entry.tune_metric or (score.metric if entry.tune else None)
    return dataclasses.replace(entry, settings=settings, tune_metric=tune_metric)


def _supplied_entry(raw: dict[Any, Any], where: str) -> ModelEntry:
    """An entry without a `model`, whose predictions are a column of the table."""
    if raw.get("column") is None:
        raise HeldoutError(f"{where}.model is missing. Add it, or name a `column` of predictions.")
    if others := [key for key in raw if key != "column"]:
        raise HeldoutError(f"{where} has a `column` of predictions, so nothing is fitted. Remove `{others[0]}`.")
    return parse_section(ModelEntry, raw, where)
