"""In every trial, fit the classifier named on the command line, and answer for the test rows."""

import sys
from collections import Counter

from heldout.base import paths
from heldout.base.columnar import count_parts, read_parts
from heldout.base.params import Params
from heldout.base.stage import run
from heldout.base.table import Table
from heldout.trials.job import Job
from heldout.trials.parallel import run_trials
from heldout.trials.records import save_trials


def main(params: Params, name: str) -> None:
    classifier = params.classifier(name)
    table = Table.load(paths.MARKED if classifier.input == "marked" else paths.TABLE)
    splits = (part["row"] for part in read_parts(paths.SPLITS))
    job = Job.of(classifier, table, params.split.seed)
    records = save_trials(name, run_trials(name, job, splits, count_parts(paths.SPLITS)))
    for warning, count in Counter(warning for record in records for warning in record.warnings).most_common(3):
        print(f"{name} warned in {count} of {len(records)} trials: {warning}", file=sys.stderr)


if __name__ == "__main__":
    name = " ".join(sys.argv[1:])
    run(lambda params: main(params, name), uses=lambda params: (params.classifier(name), params.split.seed))
