"""Get the source's bytes."""

from heldout.base import paths
from heldout.params import Params
from heldout.tables.sources import fetch
from stages import run


def main(params: Params) -> None:
    fetch(params.data.source, paths.RAW)


if __name__ == "__main__":
    run(main, uses=lambda params: params.data.source)
