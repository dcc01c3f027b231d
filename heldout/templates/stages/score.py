"""Turn the held-out predictions into metrics, curves, comparisons and a verdict."""

from heldout.commands.stage import run
from heldout.core.config import Params
from heldout.inference.evaluation import evaluate
from heldout.inference.pairing import pairing_of
from heldout.project.metrics_folder import clear_old_metrics
from heldout.project.results import write_results
from heldout.project.storage.splits import StoredSplits
from heldout.project.storage.tables import load_card, load_for_scoring
from heldout.project.storage.trials import clear_others, load_run
from heldout.project.tracking.fingerprint import write_fingerprint
from heldout.report.summary import summary


def main(params: Params) -> None:
    clear_others(params.models)
    table = load_for_scoring()
    splits = StoredSplits(len(table.target))
    results = evaluate(table, splits, {name: load_run(name) for name in params.models}, params.score)
    clear_old_metrics(params.models)
    write_results(params.task, results)
    write_fingerprint(params, splits, results.ranking[0], pairing_of(results))
    print(summary(params.task, results, load_card()))


if __name__ == "__main__":
    run("score", main)
