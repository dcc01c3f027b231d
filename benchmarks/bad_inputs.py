"""`python -m benchmarks.bad_inputs [COUNT [FIRST]]`: damaged tables and params must give a result or our own error."""

import bz2
import contextlib
import faulthandler
import gzip
import io
import json
import math
import random
import sys
import tempfile
import warnings
from collections import Counter

import yaml

from heldout.base.errors import HeldoutError
from heldout.commands.predict import predict
from heldout.store import paths
from heldout.store.params import load_params
from stages import download, mark_missing, prepare, report, score, split, train
from tests.studies import default_params, make_frame

HANG_SECONDS = 60
CELLS = [
    *(
        "",
        " ",
        "NA",
        "?",
        "nan",
        "inf",
        "-inf",
        "1e999",
        "1e99",
        "-1e99",
        "1e-320",
        "0",
        "-0",
        "1,5",
        "1.234.567",
        "12%",
    ),
    *(
        '"',
        '"a',
        'a"b',
        "=1+1",
        "<b>",
        "#",
        "2020-01-01",
        "é",
        "\0",
        "\n",
        "\r",
        "x" * 5000,
        "9" * 400,
        "\uff11",
        "\u0663",
    ),
    *("Total", "label", "x1", "yes", "$3", "\\", "\t", ";", "True", "1e", "+", "."),
]
VALUES = [
    *(
        None,
        True,
        False,
        0,
        -1,
        1,
        2,
        3,
        9,
        0.5,
        0.001,
        0.999,
        1e-30,
        1e30,
        10**30,
        math.nan,
        math.inf,
        "",
        " ",
        "auto",
    ),
    *(
        "x1",
        "x2",
        "label",
        "kernel",
        "brier",
        "roc_auc",
        "raw",
        "tab",
        "space",
        ",",
        "²",
        "os.system",
        "a.b",
        "builtin:x",
    ),
    *(
        "sklearn.svm.SVR",
        "../x",
        "data/input",
        "data/input/\0",
        [],
        {},
        [[]],
        [0],
        [1],
        ["x1"],
        [1, 2, 3],
        [None],
        ["splines"],
    ),
    *(["scale"], {"C": []}, {"C": [1, 100]}, {"density": ["kernel", "x"]}, {1: 2}, {"<<": 1}),
]
KEYS = {
    "table": ["positive", "drop", "keep", "categorical", "group", "missing_markers", "header", "separator", "sheet"],
    "classifier": ["input", "preprocess", "tune", "tune_metric", "folds", "C", "density", "settings", "random_state"],
}
PEERS = ["tree.DecisionTreeClassifier", "neighbors.KNeighborsClassifier", "svm.SVC", "naive_bayes.GaussianNB"]


def bad_table(rng):
    shape = {"features": rng.choice([1, 2, 3, 3, 30]), "classes": rng.choice([2, 2, 2, 3, 7])}
    shape |= rng.choice([{}, {}, {"gaps": 0.3}, {"gaps": 0.95}, {"levels": 3}])
    frame = make_frame(rng.choice([1, 3, 7, 12, 40, 40, 40, 100]), **shape, seed=rng.randrange(1000))
    if rng.random() < 0.3:
        frame["x1"] = rng.choice(
            [0, 1e99, frame.label, frame.index * 1e-200, frame.index // 5, frame.label * 1e60, "a"]
        )
    form = rng.choice(["text"] * 8 + ["parquet", "xlsx", "arff"])
    out = io.BytesIO()
    if form == "parquet":
        frame.to_parquet(out)
    elif form == "xlsx":
        frame.to_excel(out, index=False)
    else:
        rows = [list(frame.columns), *frame.astype(str).fillna("").to_numpy().tolist()]
        for _ in range(rng.choice([0, 0, 1, 1, 3])):
            damage_rows(rows, rng)
        separator = "," if form == "arff" else rng.choice(",,,;\t |")
        lines = [separator.join(row) for row in rows]
        if form == "arff":
            lines[:1] = ["@relation r", *(f"@attribute {name} numeric" for name in frame.columns), "@data"]
        out.write(rng.choice(["\n", "\n", "\r\n", "\r"]).join(lines).encode(rng.choice(["utf-8"] * 9 + ["utf-16"])))
    data = rng.choice([bytes] * 8 + [gzip.compress, bz2.compress])(out.getvalue())
    return damage_bytes(data, rng) if rng.random() < 0.15 else data


def damage_rows(rows, rng):
    row = rng.choice([rows[0], rows[-1], rng.choice(rows), rng.choice(rows)])
    column, cell = rng.randrange(len(row)), rng.choice(CELLS)
    kind = rng.randrange(7)
    if kind < 3:
        row[column] = cell
    elif kind == 3:
        row[column:] = [cell] * rng.choice([1, 2, 40])
    elif kind == 4:
        rows.insert(rng.choice([0, rng.randrange(len(rows))]), rng.choice([[cell], list(row), [cell] * len(row)]))
    elif kind == 5:
        for other in rows[1 :: rng.choice([1, 2])]:
            other[min(column, len(other) - 1)] = cell
    elif len(rows) > 1:
        del rows[0]


def damage_bytes(data, rng):
    place = rng.randrange(len(data) + 1)
    noise = rng.randbytes(rng.choice([1, 8]))
    return rng.choice([data[:place], data[place:], data[:place] + noise + data[place + len(noise) :]])


def bad_params(rng):
    params = default_params()
    table = {"source": "data/input/table", "label": rng.choice(["label"] * 12 + [2, 4]), "zero_is_missing": []}
    choices = params["classifiers"] | {"peer": {"model": f"sklearn.{rng.choice(PEERS)}"}}
    classifiers = {name: choices[name] for name in rng.sample(list(choices), rng.choice([1, 2, 3]))}
    params |= {"dataset": "table", "datasets": {"table": table}, "classifiers": classifiers}
    params["split"] |= {"trials": rng.choice([1, 2, 3]), "stratify": rng.random() < 0.7}
    params["score"]["metric"] = rng.choice(["accuracy", "balanced_accuracy", "roc_auc", "brier"])
    sections = [(params, []), (params["split"], []), (params["score"], []), (classifiers, ["a b", 1, "a.b"])]
    sections += [(table, KEYS["table"])] * 4 + [(entry, KEYS["classifier"]) for entry in classifiers.values()]
    for _ in range(rng.choice([0, 0, 0, 0, 1, 1, 2])):
        section, optional = rng.choice(sections)
        key = rng.choice([*section, *optional, "unknown"])
        section[key] = rng.choice(VALUES)
        if rng.random() < 0.1:
            del section[key]
    text = yaml.safe_dump(params, sort_keys=False).encode()
    return damage_bytes(text, rng) if rng.random() < 0.05 else text


def run_stages(with_report):
    params = load_params()
    for stage in (download, prepare, mark_missing, split):
        stage.main(params)
    for name in params.classifiers:
        train.main(params, name)
    score.main(params)
    for path in paths.METRICS.iterdir():
        figures = json.loads(path.read_text()).values()
        assert all(value is None or 0 <= value <= 1 for value in figures), path.read_text()
    if with_report:
        report.main(params)
    predict(next(iter(params.classifiers)), paths.INPUT / "table")


def try_case(seed, with_report=True):
    """Run one case through the stages' own code, and say how it ended. Any other ending raises."""
    rng = random.Random(seed)
    silent = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), warnings.catch_warnings():
        paths.INPUT.mkdir(parents=True)
        (paths.INPUT / "table").write_bytes(bad_table(rng))
        paths.PARAMS.write_bytes(bad_params(rng))
        warnings.simplefilter("error")
        try:
            with contextlib.redirect_stdout(silent), contextlib.redirect_stderr(silent):
                run_stages(with_report)
        except HeldoutError as error:
            if len(str(error)) > 1000:
                raise AssertionError(f"a long message: {error}") from None
            return "error"
    return "result"


if __name__ == "__main__":
    count, first = (int(word) for word in [*sys.argv[1:], *["2000", "0"][len(sys.argv) - 1 :]])
    endings = Counter()
    for seed in range(first, first + count):
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        try:
            endings[try_case(seed)] += 1
        except Exception as error:
            endings["fault"] += 1
            print(f"case {seed}: {error!r:.300}", flush=True)
    print(dict(endings))
    sys.exit(bool(endings["fault"]))
