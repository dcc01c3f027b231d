"""Parse the source once into a typed table, and say what was understood."""

from heldout.base import paths
from heldout.base.files import write_json
from heldout.base.params import Params
from heldout.base.stage import run
from heldout.tables.prepare import prepare


def main(params: Params) -> None:
    table, card = prepare(paths.RAW, params.data, params.data_key)
    table.save(paths.TABLE)
    write_json(paths.CARD, card)
    print(*card.describe(), sep="\n")


if __name__ == "__main__":
    run(main, uses=lambda params: params.data)
