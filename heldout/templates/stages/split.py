"""Draw the test rows of every trial, shared by all models."""

from heldout.commands.stage import run
from heldout.core.config import Params
from heldout.project.storage.splits import save_splits
from heldout.project.storage.tables import load_table
from heldout.splitting import draw_trials


def main(params: Params) -> None:
    save_splits(draw_trials(load_table(with_values=False), params.split))


if __name__ == "__main__":
    run("split", main)
