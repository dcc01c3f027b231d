"""The default study on awkward shapes: CPU time per trial beside a sparse logistic fit, and memory."""

import sys
import time

import msgspec
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measure import measure
from heldout.core.config import parse_params
from heldout.core.schema import Feature, Schema
from heldout.core.table import Table
from heldout.models.catalog import load_libraries
from heldout.running.parallel import run_study
from heldout.splitting import draw_trials
from heldout.tasks.classification import CLASSIFICATION
from tests.studies import ROOT, make_table

SHAPES = {
    "100,000 rows, 950 levels": {"rows": 100_000, "codes": 1, "levels": 950},
    "100,000 rows, 3 x 900 levels": {"rows": 100_000, "codes": 3, "levels": 900},
    "200 x 20,000": {"rows": 200, "features": 20_000},
    "20,000 rows, 100 classes": {"rows": 20_000, "features": 20, "classes": 100},
}
OTHERS = {
    "linear_svm": {"model": "linear_svm", "preprocess": ["impute", "scale", "onehot"], "C": 1},
    "tuned_nb": {"model": "naive_bayes", "tune": {"density": ["normal", "kernel"]}, "tune_metric": "accuracy"},
}


def awkward_shapes(folder):
    yield ["Table", "Work", "CPU s per trial", "Over the sparse fit", "Peak MB of the process"]
    for shape in SHAPES:
        cost = measure(ROOT, sys.executable, "-m", "benchmarks.shapes", shape, LOKY_MAX_CPU_COUNT="1")
        seconds = msgspec.json.decode(cost.output.splitlines()[-1])
        for work, taken in seconds.items():
            yield [shape, work, f"{taken:.2f}", f"{taken / seconds['sparse fit']:.1f}x", f"{cost.megabytes:.0f}"]


def make_shape(rows, features=8, classes=2, codes=0, levels=0):
    """Generated measurements, and `codes` categories whose levels lean towards one class or another."""
    values, labels = make_table(rows, features=features, classes=classes)
    rng = np.random.default_rng(1)
    columns = [Feature(f"x{j}", j) for j in range(features)]
    for j in range(features, features + codes):
        leanings = rng.gamma(4, size=(classes, levels))
        drawn = np.array([rng.choice(levels, rows, p=leaning / leaning.sum()) for leaning in leanings])
        values = np.column_stack([values, drawn[labels, np.arange(rows)]])
        columns.append(Feature(f"code{j}", j, tuple(f"c{level}" for level in range(levels))))
    schema = Schema((), len(columns), (), tuple(columns), tuple(map(str, range(classes))), (), None)
    return Table(CLASSIFICATION, schema, np.asfortranarray(values), labels)


def sparse_fit_seconds(table, rows):
    """scikit-learn's logistic regression on scaled, one-hot coded columns in a sparse matrix: the fit alone."""
    from scipy import sparse
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import OneHotEncoder, scale

    values, coded = table.values[rows], table.schema.categorical
    blocks = [sparse.csr_matrix(scale(values[:, ~coded]))]
    blocks += [OneHotEncoder().fit_transform(values[:, coded])] if coded.any() else []
    X = sparse.hstack(blocks, format="csr")
    start = time.process_time()
    LogisticRegression(max_iter=1000).fit(X, table.target[rows])
    return time.process_time() - start


def main(shape, *only):
    """Print the CPU seconds of one whole trial of each classifier, its predictions and importance included.

    A linear model's include the fit on all rows for its equation. The stack finds its members' work done.
    """
    table = make_shape(**SHAPES[shape])
    dataset = {"source": "generated", "label": "label"}
    entries = table.task.learning.default_entries(table) | OTHERS
    params = parse_params({"dataset": "t", "datasets": {"t": dataset}, "classifiers": entries}, [CLASSIFICATION])
    partition, memo = next(iter(draw_trials(table, params.split))), {}
    seconds = {"sparse fit": sparse_fit_seconds(table, partition.train)}
    for name in only or entries:
        load_libraries(params.entry(name), table)
        start = time.process_time()
        run_study(table, params, [partition], [name], memo)
        seconds[name] = time.process_time() - start
    print(msgspec.json.encode(seconds).decode())


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
