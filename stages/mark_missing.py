"""Turn the listed columns' zeros into missing values, and count them."""

from heldout.commands.stage import run
from heldout.core.config import Params
from heldout.data.columns.missing import mark_missing
from heldout.project import paths
from heldout.project.storage.tables import load_table, save_table


def main(params: Params) -> None:
    table = load_table()
    marked = mark_missing(table, params.data, params.data_key)
    save_table(marked, paths.MARKED)
    columns = zip(marked.schema.features, table.values.T, strict=True)
    counts = [f"{f.name} {(values == 0).sum():,}" for f, values in columns if f.zero_is_missing]
    print(f"Zeros marked as missing: {', '.join(counts) or 'none'}.")


if __name__ == "__main__":
    run("mark_missing", main)
