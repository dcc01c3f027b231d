"""Parse the source once into a typed table, and say what was understood."""

from heldout.commands.stage import run
from heldout.core.config import Params
from heldout.data.prepare import prepare
from heldout.project import paths
from heldout.project.storage.tables import save_prepared


def main(params: Params) -> None:
    source, external = paths.RAW.read_bytes(), paths.RAW_EXTERNAL.read_bytes() if params.data.external else None
    table, card = prepare(
        source, params.data, params.data_key, [params.task], external=external, other_columns=params.other_columns
    )
    save_prepared(table, card)
    print(*card.describe(), sep="\n")


if __name__ == "__main__":
    run("prepare", main)
