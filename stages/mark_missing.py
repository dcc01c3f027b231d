"""Turn the listed columns' zeros into missing values, and count them."""

import numpy as np

from heldout.base import paths
from heldout.base.params import Params
from heldout.base.stage import run
from heldout.base.table import Table
from heldout.tables.missing import mark_missing


def main(params: Params) -> None:
    table = Table.load(paths.TABLE)
    marked = mark_missing(table, params.data, params.data_key)
    marked.save(paths.MARKED)
    columns = zip(marked.schema.features, table.values.T, strict=True)
    counts = [f"{f.name} {np.count_nonzero(values == 0):,}" for f, values in columns if f.zero_is_missing]
    print(f"Zeros marked as missing: {', '.join(counts) or 'none'}.")


if __name__ == "__main__":
    run(main, uses=lambda params: params.data.zero_is_missing)
