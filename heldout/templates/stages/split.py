"""Draw the test rows of every trial, shared by all classifiers."""

from heldout.commands.stage import run
from heldout.config import Params
from heldout.resampling.splitters import draw_trials
from heldout.store.splits import save_splits
from heldout.store.tables import load_table


def main(params: Params) -> None:
    save_splits(draw_trials(load_table(with_values=False), params.split))


if __name__ == "__main__":
    run("split", main)
