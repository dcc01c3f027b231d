"""Draw the test rows of every trial, shared by all classifiers."""

from heldout.base import paths
from heldout.base.columnar import write_parts
from heldout.base.params import Params
from heldout.base.stage import run
from heldout.base.table import Table
from heldout.trials.splits import draw_splits


def main(params: Params) -> None:
    table, split = Table.load(paths.TABLE, with_values=False), params.split
    splits = draw_splits(table.labels, table.units, split.trials, split.test_fraction, split.stratify, split.seed)
    write_parts(paths.SPLITS, ({"row": rows.astype("int32")} for rows in splits))


if __name__ == "__main__":
    run(main, uses=lambda params: params.split)
