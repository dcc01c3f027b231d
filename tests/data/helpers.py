import numpy as np

from heldout.core.config import OtherColumns, parse_dataset, possible_tasks
from heldout.data.new_rows import read_new_file, read_new_rows
from heldout.data.prepare import prepare
from heldout.tasks import TASKS
from tests.helpers import as_bytes
from tests.studies import make_frame


def prepared(content, *, external=None, subgroups=(), folds=None, supplied=None, section=None, **keys):
    """The table and card of a DataFrame, or of a file's bytes. `section` is the one that lists the study's models."""
    keys = {"source": "t", "label": "label", "external": None if external is None else "e"} | keys
    dataset = parse_dataset(keys, "datasets.t")
    tasks = possible_tasks(TASKS.values(), [section], dataset, "datasets.t")
    others = OtherColumns(tuple(subgroups), folds, supplied or {})
    return prepare(content, dataset, "datasets.t", tasks, external=external, other_columns=others)


def with_column(values, name="extra", rows=40, **keys):
    """The table and card of a file with one numeric feature, and a column in which `values` repeat."""
    frame = make_frame(rows, features=1).assign(**{name: np.resize(np.array(values, dtype=object), rows)})
    return prepared(as_bytes(frame), **{"source": "t.csv", "independent": True} | keys)


def new_inputs(source, table):
    """New rows, from a DataFrame or a file's bytes, as the table's models would get them."""
    dataset = parse_dataset({"source": "t", "label": "label"}, "datasets.t")
    return read_new_rows(read_new_file(source, "new", table.schema, dataset), table.schema)


def clinics():
    """A study's table and an external one."""
    frame = make_frame(600, features=3).assign(
        id=[f"P{i}" for i in range(600)],
        sex=np.resize(["f", "m", "f"], 600),
        site=np.arange(600) // 100,
        age=np.random.default_rng(0).integers(20, 80, 600),
    )
    return frame[:400].copy(), frame[400:].copy()


def sentences(rows, words=8, seed=0):
    vocabulary = [first + second for first in ("zor", "qui", "vex", "pla", "mun") for second in ("bel", "dax", "tig")]
    return [" ".join(row) for row in np.random.default_rng(seed).choice(vocabulary, (rows, words))]
