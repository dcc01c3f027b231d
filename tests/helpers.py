import json
import re
import sys
import time

import numpy as np
import pandas as pd
import yaml

from heldout.core.config import parse_dataset, possible_tasks
from heldout.core.schema import Feature, Schema
from heldout.core.table import Table
from heldout.data.prepare import prepare
from heldout.tasks import TASKS
from heldout.tasks.classification import CLASSIFICATION
from tests.studies import ROOT, run, write_params

NA = np.nan
FIRST_RELEASE = "99f7381"


def as_bytes(content):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    return content.encode() if isinstance(content, str) else content


def read(content, label="label", **keys):
    """The table and card of a file with this content."""
    dataset = parse_dataset({"source": "t.csv", "label": label, "zero_is_missing": []} | keys, "datasets.t")
    return prepare(as_bytes(content), dataset, "datasets.t", possible_tasks(TASKS.values(), (), dataset, "datasets.t"))


def names(table):
    return [feature.name for feature in table.schema.features]


def table_of(X, y, groups=None):
    features = tuple(Feature(f"x{j}", j) for j in range(X.shape[1]))
    schema = Schema((), X.shape[1], (), features, tuple(map(str, range(y.max() + 1))), (), None)
    return Table(CLASSIFICATION, schema, X, y, groups)


def frame_of(X, y):
    return pd.DataFrame(X).add_prefix("x").assign(label=y)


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


def commit(folder, message="Run the study"):
    run(folder, "git", "add", "--all")
    run(folder, "git", "commit", "--allow-empty", "--message", message)


def metrics_of(folder, name):
    return json.loads((folder / f"metrics/{name}.json").read_text())


def assert_up_to_date(folder):
    assert json.loads(run(folder, "dvc", "status", "--json")) == {}


def extract_commit(commit, folder):
    """Put this repository's files, as they were at a commit, into a folder."""
    folder.mkdir(exist_ok=True)
    run(ROOT, "git", "archive", "--output", folder / "files.tar", commit)
    run(folder, "tar", "--extract", "--file", "files.tar")
