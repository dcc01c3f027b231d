"""Turn the held-out predictions into metrics, curves, comparisons and a verdict."""

from heldout.commands.stage import run
from heldout.config import Params
from heldout.evaluation.pairing import pairing_of
from heldout.evaluation.results import evaluate
from heldout.report.summary import summary
from heldout.store.fingerprint import write_fingerprint
from heldout.store.metrics_folder import clear_old_metrics
from heldout.store.results import write_results
from heldout.store.splits import StoredSplits
from heldout.store.tables import load_card, load_for_scoring
from heldout.store.trials import clear_others, load_run
from heldout.store.watching import lock_watched


def main(params: Params) -> None:
    clear_others(params.classifiers)
    table = load_for_scoring()
    splits = StoredSplits(len(table.labels))
    results = evaluate(table, splits, {name: load_run(name) for name in params.classifiers}, params.score)
    clear_old_metrics(params.classifiers)
    write_results(results)
    write_fingerprint(params, results.ranking[0], pairing_of(table, splits, results))
    lock_watched()
    print(summary(results, load_card().findings))


if __name__ == "__main__":
    run("score", main)
