"""Read the source into a typed table, check it for data leakage, and say what was understood."""

from heldout.commands.old_splits import advice_on_old_splits
from heldout.commands.stage import run
from heldout.core.config import Dataset, Params
from heldout.core.table import Table
from heldout.data.card import Card
from heldout.data.prepare import prepare
from heldout.project import paths
from heldout.project.storage.tables import save_prepared


def main(params: Params) -> None:
    source = paths.RAW.read_bytes()
    external = paths.RAW_EXTERNAL.read_bytes() if params.data.external else None

    def read(dataset: Dataset) -> tuple[Table, Card]:
        others = params.other_columns
        return prepare(source, dataset, params.data_key, [params.task], external=external, other_columns=others)

    with advice_on_old_splits(params, read):
        table, card = read(params.data)
    save_prepared(table, card)
    print(*card.describe(private=True), sep="\n")


if __name__ == "__main__":
    run("prepare", main)
