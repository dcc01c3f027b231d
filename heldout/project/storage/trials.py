"""What the train stage stores: a model's predictions as Parquet, with a part per trial, and its record as JSON."""

import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from heldout.core.config import Params
from heldout.core.files import read_json, write_json
from heldout.core.partition import Partitions
from heldout.core.predictions import Predictions
from heldout.core.table import Table
from heldout.project import memo, paths
from heldout.project.storage.parquet import count_parts, read_note, read_parts, write_parts
from heldout.project.storage.salt import salt
from heldout.project.tracking.stamps import stamp_of
from heldout.running.members import shared_members
from heldout.running.parallel import run_study
from heldout.running.runs import ModelRun, TrainingRecord

_FLAGS = ("are_log_odds", "has_scores", "has_labels")


def train_and_save(name: str, table: Table, params: Params, splits: Partitions) -> TrainingRecord:
    """The work of the stage train@NAME."""
    stamps = {one: stamp_of(f"train@{one}", params).as_bytes() for one in [name, *shared_members(name, params)]}
    memo.forget(name)
    run = run_study(table, params, splits, [name], memo.FolderMemo(stamps))[name]
    save_run(name, run)
    return run.record


def save_run(name: str, run: ModelRun, root: Path = Path()) -> None:
    """The predictions for the external rows, if there are any, are one part more."""
    first, salted = next(iter(run.trials)), {"salt": salt(root)}
    note = msgspec.json.encode({flag: bool(getattr(first, flag)) for flag in _FLAGS} | salted)
    parts = itertools.chain(run.trials, filter(None, [run.external]))
    write_parts(root / paths.scores(name), map(_columns, parts), note)
    write_json(root / paths.learned(name), vars(run.record) | salted)


def load_record(name: str, root: Path = Path()) -> TrainingRecord:
    return read_json(root / paths.learned(name), TrainingRecord)


def load_run(name: str, root: Path = Path()) -> ModelRun:
    """A run whose trials are read from the file each time that they are needed."""
    record, path = load_record(name, root), root / paths.scores(name)
    external = next(iter(_StoredPredictions(path, record.trials, count_parts(path))), None)
    return ModelRun(_StoredPredictions(path, 0, record.trials), record, external)


def clear_others(names: Collection[str]) -> None:
    """Delete the outputs of models that params.yaml no longer lists, which DVC leaves behind."""
    memo.forget_others(names)
    current = {path for name in names for path in (paths.scores(name), paths.learned(name))}
    for path in paths.TRAINED.iterdir():
        if path not in current and path.suffix in (".parquet", ".json", ".partial"):
            path.unlink()


def _columns(predictions: Predictions) -> dict[str, np.ndarray]:
    return {"predicted": predictions.predicted} | {f"score_{i}": s for i, s in enumerate(predictions.scores.T)}


@dataclass(frozen=True)
class _StoredPredictions:
    path: Path
    start: int
    stop: int

    def __iter__(self) -> Iterator[Predictions]:
        if self.start == self.stop:
            return
        note = msgspec.json.decode(read_note(self.path))
        for part in itertools.islice(read_parts(self.path), self.start, self.stop):
            predicted = part.pop("predicted")
            scores = np.array(list(part.values())).reshape(len(part), len(predicted)).T
            yield Predictions(predicted, scores, **{flag: note[flag] for flag in _FLAGS})
