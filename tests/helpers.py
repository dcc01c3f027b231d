import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from benchmarks.studies import run, write_params
from heldout.base.params import parse_classifier, parse_dataset
from heldout.base.table import Feature, Schema, Table
from heldout.models.base import log_probabilities
from heldout.models.naive_bayes import NaiveBayesModel
from heldout.scoring.results import HeldOut, score_study
from heldout.tables.prepare import prepare
from heldout.trials.fitting import fit_classifier
from heldout.trials.job import Job
from heldout.trials.splits import draw_splits

NA = np.nan


def as_bytes(content):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    return content.encode() if isinstance(content, str) else content


def read(content, label="label", **keys):
    """The table and card of a file with this content."""
    dataset = parse_dataset({"source": "t.csv", "label": label, "zero_is_missing": []} | keys, "datasets.t")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "t").write_bytes(as_bytes(content))
        return prepare(Path(folder, "t"), dataset, "datasets.t")


def names(table):
    return [feature.name for feature in table.schema.features]


def fitted(model, X, y, categorical=None):
    X, y = np.asarray(X, dtype=float), np.asarray(y)
    model.fit(X, y, y.max() + 1, np.zeros(X.shape[1], dtype=bool) if categorical is None else np.array(categorical))
    return model


def bayes_probabilities(X, y, new, categorical=None, **settings):
    model = fitted(NaiveBayesModel(**settings), X, y, categorical)
    return np.exp(log_probabilities(model.scores(np.asarray(new, dtype=float))))


def table_of(X, y, units=None):
    features = tuple(Feature(f"x{j}", j) for j in range(X.shape[1]))
    schema = Schema((), X.shape[1], (), features, tuple(map(str, range(y.max() + 1))), (), None)
    return Table(schema, X, y, units)


def job_of(entry, table):
    return Job.of(parse_classifier(entry, "classifier"), table, seed=0)


def run_study(table, entries, trials=20, seed=0, metric="accuracy", threshold=0.5):
    """Split, train and score in this process."""
    splits = list(draw_splits(table.labels, table.units, trials, 0.2, True, seed))

    def answers(job):
        for trial, test in enumerate(splits):
            train = job.rows.take(np.setdiff1d(np.arange(len(table.labels)), test))
            yield test, fit_classifier(job.classifier, train, np.random.default_rng(trial)).answers(table.values[test])

    held_out = {name: HeldOut(answers(job_of(entry, table)), [1.0] * trials) for name, entry in entries.items()}
    return score_study(table.labels, list(table.schema.classes), splits, held_out, threshold, metric, 0.01)


def heldout(folder, *arguments, **options):
    return run(folder, sys.executable, "-m", "heldout", *arguments, **options)


def edit_params(folder, changes):
    """Set dotted keys in params.yaml; None deletes one."""
    params = yaml.safe_load((folder / "params.yaml").read_text())
    for key, value in changes.items():
        *path, last = key.split(".")
        section = params
        for part in path:
            section = section[part]
        section[last] = value
        if value is None:
            del section[last]
    write_params(folder, params)


def stages_run(output):
    return re.findall(r"Running stage '(.+?)'", output)


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result
