"""Turn the held-out answers into metrics, curves, comparisons and a verdict."""

import hashlib

from heldout.base import paths
from heldout.base.columnar import read_parts
from heldout.base.files import read_json, rounded_throughout, write_json
from heldout.base.params import Params
from heldout.base.stage import run
from heldout.base.table import Card, Table
from heldout.base.text import aligned
from heldout.scoring.outputs import Fingerprint, write_results
from heldout.scoring.results import HeldOut, score_study
from heldout.scoring.verdict import leaderboard, verdict
from heldout.trials.records import clear_others, load_answers, load_records


def main(params: Params) -> None:
    clear_others(params.classifiers)
    table, card, score = Table.load(paths.TABLE, with_values=False), read_json(paths.CARD, Card), params.score
    classifiers = {}
    for name in params.classifiers:
        records = load_records(name)
        answers = load_answers(name, all(record.gives_probabilities for record in records))
        classifiers[name] = HeldOut(answers, [record.train_accuracy for record in records])
    splits = (part["row"] for part in read_parts(paths.SPLITS))
    classes = list(table.schema.classes)
    study = score_study(table.labels, classes, splits, classifiers, score.threshold, score.metric, score.rope)

    drawn = hashlib.sha256()
    for part in read_parts(paths.SPLITS):
        drawn.update(part["row"].tobytes() + b"end")
    digests = card.digests
    ratio = round(study.test_to_train, 9)
    write_json(
        paths.FINGERPRINT,
        Fingerprint(len(table.labels), digests.source, digests.labels, digests.features, drawn.hexdigest()[:16], ratio),
    )
    write_results(study)
    write_json(paths.SUMMARY, rounded_throughout(study))

    print(*card.findings, *([f"The positive class is {classes[1]}."] if len(classes) == 2 else []), sep="\n")
    print(f"\n{aligned(leaderboard(study))}\n")
    print(*verdict(study), sep="\n")


if __name__ == "__main__":
    run(main, uses=lambda params: (params.classifiers, params.score))
