"""Parse the source once into a typed table, and say what was understood."""

from heldout.commands.stage import run
from heldout.config import Params
from heldout.store import paths
from heldout.store.tables import save_prepared
from heldout.table.prepare import prepare


def main(params: Params) -> None:
    source, external = paths.RAW.read_bytes(), paths.RAW_EXTERNAL.read_bytes() if params.data.external else None
    table, card = prepare(source, params.data, params.data_key, external=external, subgroups=params.score.subgroups)
    save_prepared(table, card)
    print(*card.describe(), sep="\n")


if __name__ == "__main__":
    run("prepare", main)
