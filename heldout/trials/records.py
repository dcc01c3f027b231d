"""What the train stage stores: answers for the held-out rows as Parquet, and what each trial learned as JSON."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout.base import paths
from heldout.base.columnar import read_parts, write_parts
from heldout.base.files import read_json, write_json
from heldout.scoring.metrics import Answers


@dataclass(frozen=True)
class TrialRecord:
    train_accuracy: float
    gives_probabilities: bool
    chosen: str
    inner_scores: dict[str, float]
    learned: dict[str, dict[str, float | None]]
    warnings: list[str]


def save_trials(name: str, outcomes: Iterable[tuple[dict[str, np.ndarray], dict[str, Any]]]) -> list[TrialRecord]:
    records = []

    def parts() -> Iterator[dict[str, np.ndarray]]:
        for columns, fields in outcomes:
            records.append(TrialRecord(**fields))
            yield columns

    write_parts(paths.scores(name), parts())
    write_json(paths.learned(name), records)
    return records


def load_records(name: str) -> list[TrialRecord]:
    return read_json(paths.learned(name), list[TrialRecord])


def load_answers(name: str, are_log_odds: bool) -> Iterator[tuple[np.ndarray, Answers]]:
    """Each trial's test rows, and the answers for them."""
    for part in read_parts(paths.scores(name)):
        rows, predicted = part.pop("row"), part.pop("predicted")
        yield rows, Answers(predicted, np.array(list(part.values())).T, are_log_odds)


def clear_others(names: Iterable[str]) -> None:
    """Delete the outputs of classifiers that params.yaml no longer lists; DVC leaves them behind."""
    current = {path for name in names for path in (paths.scores(name), paths.learned(name))}
    for path in paths.TRAINED.iterdir():
        if path not in current and path.suffix in (".parquet", ".json", ".partial"):
            path.unlink()
