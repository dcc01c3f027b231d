"""Turn the listed columns' zeros into missing values, and count them."""

import numpy as np

from heldout.base import paths
from heldout.params import Params
from heldout.tables.missing import mark_missing
from heldout.tables.table import Table
from stages import run


def main(params: Params) -> None:
    table = Table.load(paths.TABLE)
    marked = mark_missing(table, params.data, params.data_key)
    marked.save(paths.MARKED)
    columns = zip(marked.schema.features, table.values.T, strict=True)
    counts = [f"{f.name} {np.count_nonzero(values == 0):,}" for f, values in columns if f.zero_is_missing]
    print(f"Zeros marked as missing: {', '.join(counts) or 'none'}.")


if __name__ == "__main__":
    run(main, uses=lambda params: params.data.zero_is_missing)
