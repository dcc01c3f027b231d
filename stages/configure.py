"""Check params.yaml, and write down what each other stage depends on."""

from heldout.commands.configure import check_pipeline, pin_packages, stamp_stages
from heldout.commands.stage import run
from heldout.core.config import Params
from heldout.project.validation import validate


def main(params: Params) -> None:
    check_pipeline(params)
    validate(params)
    pin_packages(params)
    stamp_stages(params)


if __name__ == "__main__":
    run("configure", main)
