"""The short form of the report, for a terminal."""

from heldout.core.task import Task
from heldout.core.terminal import aligned
from heldout.data.card import Card
from heldout.inference.results import StudyResults
from heldout.report.verdict import verdict
from heldout.report.wording import UNDEFINED, number_format


def summary(task: Task, results: StudyResults, card: Card) -> str:
    """What the checks found, the standings, and the verdict, which comes last so that it stays on the screen."""
    parts = ["\n".join(card.findings), aligned(standings(task, results)), "\n".join(verdict(task, results, card))]
    return "\n\n".join(filter(None, parts))


def standings(task: Task, results: StudyResults) -> list[list[str]]:
    """Rows of text, starting with the header."""
    others = [metric for metric in task.reporting.main_metrics if metric != results.metric][:2]
    shown = number_format(results)
    rows = [[task.model_noun, results.metric, "95% interval", "standing", *others]]
    for name in results.ranking:
        estimates, standing = results.results[name].estimates, results.results[name].standing
        score = estimates[results.metric]
        rest = [number_format(results, metric)(estimates[metric].value) for metric in others]
        rows.append([name, shown(score.value), shown.interval(score.low, score.high), standing.verdict or "", *rest])
    rest = [number_format(results, metric)(results.baseline[metric].value) for metric in others]
    rows.append(["(baseline)", shown(results.baseline[results.metric].value), "", "", *rest])
    return [[cell.replace(UNDEFINED, "-") for cell in row] for row in rows]  # not every terminal has the dash
