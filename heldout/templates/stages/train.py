"""In every trial, fit the model named on the command line, and predict the test rows."""

import sys

from heldout.commands.stage import run
from heldout.core.config import Params
from heldout.project.storage.splits import StoredSplits
from heldout.project.storage.tables import load_for_training
from heldout.project.storage.trials import train_and_save


def main(params: Params, name: str) -> None:
    table = load_for_training()
    record = train_and_save(name, table, params, StoredSplits(len(table.target)))
    for warning, count in record.warnings.items():
        print(f"{name} warned in {count} of {record.trials} trials: {warning}")
    for note in record.notes:
        print(f"{name}: {note}")


if __name__ == "__main__":
    run(f"train@{sys.argv[1]}", lambda params: main(params, sys.argv[1]))
