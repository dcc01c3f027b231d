"""Get the bytes of the source, and of the external one."""

from heldout.commands.stage import run
from heldout.core.config import Params
from heldout.core.files import write_bytes
from heldout.project import paths
from heldout.project.tracking.sources import fetch_input


def main(params: Params) -> None:
    write_bytes(paths.RAW, fetch_input(params.data.source))
    # DVC wants every output to exist, and warns of an empty one.
    write_bytes(paths.RAW_EXTERNAL, fetch_input(params.data.external) if params.data.external else b"none\n")


if __name__ == "__main__":
    run("download", main)
