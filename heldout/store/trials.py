"""What the train stage stores: predictions as Parquet, with a part per trial, and their record as JSON."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from heldout.config import Params
from heldout.models.predictions import Predictions
from heldout.resampling.job import Job
from heldout.resampling.parallel import predict_external, run_trials
from heldout.resampling.runs import Record, Run
from heldout.resampling.splitters import Partitions
from heldout.store import paths
from heldout.store.files import read_json, write_json
from heldout.store.parquet import count_parts, read_parts, write_parts
from heldout.table.typed import Table


def train_and_save(name: str, table: Table, params: Params, splits: Partitions) -> Record:
    """Write each trial as it ends. The external rows' predictions, if any, are one part more."""
    job, record = Job.of(name, table, params), Record()
    external = filter(None, [predict_external(name, job)])
    write_parts(
        paths.scores(name), map(_columns, itertools.chain(record.gather(run_trials(name, job, splits)), external))
    )
    write_json(paths.learned(name), record)
    return record


def load_record(name: str) -> Record:
    return read_json(paths.learned(name), Record)


def load_run(name: str) -> Run:
    record = load_record(name)
    trials, parts = len(record.train_accuracy), count_parts(paths.scores(name))
    external = next(iter(_Stored(name, record, trials, parts))) if parts > trials else None
    return Run(_Stored(name, record, 0, trials), record, external)


def clear_others(names: Iterable[str]) -> None:
    """Delete the outputs of classifiers that params.yaml no longer lists; DVC leaves them behind."""
    current = {path for name in names for path in (paths.scores(name), paths.learned(name))}
    for path in paths.TRAINED.iterdir():
        if path not in current and path.suffix in (".parquet", ".json", ".partial"):
            path.unlink()


def _columns(predictions: Predictions) -> dict[str, np.ndarray]:
    return {"predicted": predictions.predicted} | {f"score_{i}": s for i, s in enumerate(predictions.scores.T)}


@dataclass(frozen=True)
class _Stored:
    name: str
    record: Record
    start: int
    stop: int

    def __iter__(self) -> Iterator[Predictions]:
        for part in itertools.islice(read_parts(paths.scores(self.name)), self.start, self.stop):
            predicted = part.pop("predicted")
            yield Predictions(predicted, np.array(list(part.values())).T, self.record.gives_probabilities)
