"""What the train stage stores: predictions as Parquet, with a part per trial, and their record as JSON."""

import itertools
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from heldout.core.config import Params
from heldout.core.files import read_json, write_json
from heldout.core.predictions import Predictions
from heldout.core.table import Table
from heldout.models.catalog import stack_members
from heldout.project import paths
from heldout.project.memo import FolderMemo
from heldout.project.stamps import stamp_of
from heldout.project.storage.parquet import count_parts, read_parts, write_parts
from heldout.running.job import Job
from heldout.running.parallel import start_run
from heldout.running.runs import ModelRun, TrainingRecord
from heldout.splitting import Partitions

_MEMO = Path(".dvc/tmp/heldout/memo")


def train_and_save(name: str, table: Table, params: Params, splits: Partitions) -> TrainingRecord:
    """Write each trial as it ends. The external rows' predictions, if any, are one part more."""
    run = start_run(name, Job.of(name, table, params, _memo(params)), splits)
    write_parts(paths.scores(name), map(_columns, itertools.chain(run.trials, filter(None, [run.external]))))
    write_json(paths.learned(name), run.record)
    return run.record


def _memo(params: Params) -> FolderMemo | None:
    """Where members leave their scores for the study's stacks, whose stamps cover all of the members' code."""
    stacks = [name for name, classifier in params.models.items() if stack_members(classifier)]
    code = b"".join(stamp_of(f"train@{name}", params).as_bytes() for name in stacks)
    return FolderMemo(_MEMO, code.decode()) if stacks else None


def load_record(name: str) -> TrainingRecord:
    return read_json(paths.learned(name), TrainingRecord)


def load_run(name: str) -> ModelRun:
    record = load_record(name)
    trials, parts = len(record.train_accuracy), count_parts(paths.scores(name))
    external = next(iter(_Stored(name, record, trials, parts))) if parts > trials else None
    return ModelRun(_Stored(name, record, 0, trials), record, external)


def clear_others(names: Iterable[str]) -> None:
    """Delete the outputs of classifiers that params.yaml no longer lists, which DVC leaves behind, and the memo."""
    shutil.rmtree(_MEMO, ignore_errors=True)
    current = {path for name in names for path in (paths.scores(name), paths.learned(name))}
    for path in paths.TRAINED.iterdir():
        if path not in current and path.suffix in (".parquet", ".json", ".partial"):
            path.unlink()


def _columns(predictions: Predictions) -> dict[str, np.ndarray]:
    return {"predicted": predictions.predicted} | {f"score_{i}": s for i, s in enumerate(predictions.scores.T)}


@dataclass(frozen=True)
class _Stored:
    name: str
    record: TrainingRecord
    start: int
    stop: int

    def __iter__(self) -> Iterator[Predictions]:
        for part in itertools.islice(read_parts(paths.scores(self.name)), self.start, self.stop):
            predicted = part.pop("predicted")
            scores = np.array(list(part.values())).T
            yield Predictions(predicted, scores, self.record.gives_probabilities, self.record.gives_scores)
