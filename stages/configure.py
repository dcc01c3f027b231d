"""Check params.yaml, and write down what each other stage depends on."""

from heldout.commands.configure import stamp_stages, track_code
from heldout.commands.stage import run
from heldout.core.config import Params
from heldout.project.validation import validate


def main(params: Params) -> None:
    validate(params)
    track_code(params)
    stamp_stages(params)


if __name__ == "__main__":
    run("configure", main)
