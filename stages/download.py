"""Get the source's bytes."""

from heldout.base import paths
from heldout.base.params import Params
from heldout.base.stage import run
from heldout.tables.sources import fetch


def main(params: Params) -> None:
    fetch(params.data.source, paths.RAW)


if __name__ == "__main__":
    run(main, uses=lambda params: params.data.source)
