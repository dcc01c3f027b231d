"""Two revisions: each model's change on every metric, with a verdict."""

from typing import Any

from heldout.commands.diff.pairing import same_trials, warnings_for, why_unpaired
from heldout.commands.diff.printing import Printer, interval, number, number_style
from heldout.commands.revisions import Revision
from heldout.core.errors import listing
from heldout.core.rounding import rounded, significant
from heldout.inference.comparisons import Comparison
from heldout.inference.metric import MetricInfo
from heldout.inference.pairing import Version, changes

Entry = dict[str, Any]  # one model's change in one metric, as --json prints it


def between(old: Revision, new: Revision) -> dict[str, Any]:
    """The changes, as --json prints them. The metric and `rope` are those of the newer revision, if it has results."""
    judge = new if new.trials or not old.trials else old
    metric, metrics, unpaired = judge.metric, judge.metrics, why_unpaired(old, new)
    models: dict[str, Entry] = {}
    changed = {}
    for name in new.trials | old.trials:
        before, after = old.version(name), new.version(name)
        entry = models[name] = _entry(before, after, metric, metrics[metric]) | {"other_metrics": {}}
        if not (before and after):
            if old.trials and new.trials:
                entry["verdict"] = "added" if after else "removed"
        elif not unpaired and same_trials(before, after):
            entry["verdict"] = "unchanged"
        elif not unpaired:
            changed[name] = before, after

    for key, comparisons in changes(changed, judge.task, judge.rope).items() if changed else ():
        for name, comparison in comparisons.items():
            entry = _entry(*changed[name], key, metrics[key], comparison)
            if key == metric:
                models[name] |= entry
            elif entry["difference"] is not None:
                models[name]["other_metrics"][key] = entry
    return {
        "old": old.name,
        "new": new.name,
        "warnings": warnings_for(old, new),
        "params": old.changed_params(new),
        "metric": metric,
        "unpaired": unpaired,
        judge.task.models_key: models,
        "section": judge.task.models_key,
        "metrics": {key: {"title": info.title, "has_units": info.has_units} for key, info in metrics.items()},
    }


def _entry(
    before: Version | None, after: Version | None, metric: str, info: MetricInfo, comparison: Comparison | None = None
) -> Entry:
    old, new = (side.mean(metric) if side else float("nan") for side in (before, after))
    shorten = significant if info.has_units else rounded
    means = {"old": shorten(old), "new": shorten(new), "difference": shorten(new - old)}
    if comparison is None:
        return means | dict.fromkeys(("low", "high", "p_holm", "verdict"))
    ends = {"low": shorten(comparison.low), "high": shorten(comparison.high)}
    return means | ends | {"p_holm": significant(comparison.p_holm), "verdict": comparison.verdict}


def as_text(found: dict[str, Any], printer: Printer) -> str:
    """A table of the models, and for each model a table of the other metrics that clearly changed."""
    metric, metrics, models = found["metric"], found["metrics"], found[found["section"]]
    sides = [found["old"], found["new"]]
    columns = [*sides, "change", "95% interval", "verdict"]

    def figures(entry: Entry, key: str) -> list[str]:
        style = number_style([entry["old"], entry["new"]], metrics[key]["has_units"])
        scores = [number(entry["old"], style), number(entry["new"], style)]
        return [*scores, number(entry["difference"], f"+{style}"), interval(entry["low"], entry["high"], style)]

    params = {key: [values["old"], values["new"]] for key, values in found["params"].items()}
    parts = [*map(printer.text, found["warnings"]), printer.params(sides, params)]
    if rows := [[name, *figures(entry, metric), _verdict(entry, metrics)] for name, entry in models.items()]:
        parts.append(printer.table([[metrics[metric]["title"], *columns], *rows]))
    for name, entry in models.items():
        clear = {key: other for key, other in entry["other_metrics"].items() if other["verdict"] in ("better", "worse")}
        if rows := [[metrics[key]["title"], *figures(other, key), other["verdict"]] for key, other in clear.items()]:
            parts.append(printer.table([[f"{name} also", *columns], *rows]))
    if found["unpaired"]:
        parts.append(printer.text(f"No verdict: {found['unpaired']}."))
    return "\n\n".join(parts)


def _verdict(entry: Entry, metrics: dict[str, Any]) -> str:
    """The verdict on the study's metric, and the other metrics that say something else."""
    exceptions = []
    for verdict in ("better", "worse"):
        titles = [metrics[key]["title"] for key, other in entry["other_metrics"].items() if other["verdict"] == verdict]
        if titles and verdict != entry["verdict"]:
            exceptions.append(f"{verdict} on {listing(titles)}")
    return f"{entry['verdict']}, but {', and '.join(exceptions)}" if exceptions else entry["verdict"] or "-"
