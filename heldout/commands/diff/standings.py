"""Three or more revisions: which of all their models could be the best, allowing for the choice among them."""

from typing import Any

from heldout.commands.diff.pairing import same_trials, warnings_for, why_unpaired
from heldout.commands.diff.printing import Printer, interval, number, number_style
from heldout.commands.revisions import Revision
from heldout.core.errors import HeldoutError
from heldout.core.rounding import rounded, significant
from heldout.inference.pairing import Version, standings


def among(revisions: list[Revision]) -> dict[str, Any]:
    """The standings, as --json prints them. The first revision sets the metric, and the trials to pair with."""
    first = revisions[0]
    if reason := why_unpaired(first, first):
        raise HeldoutError(f"the others are compared with {first.name}, but {reason}.")
    unpaired = {revision.name: reason for revision in revisions[1:] if (reason := why_unpaired(first, revision))}
    candidates = _distinct_models([revision for revision in revisions if revision.name not in unpaired])
    metric, info = first.metric, first.metrics[first.metric]
    versions = {f"{model} in {revision}": version for (revision, model), version in candidates.items()}
    found, corrected = standings(versions, first.task, metric, first.rope)

    shorten = significant if info.has_units else rounded
    rows: list[dict[str, Any]] = [
        {
            "revision": revision,
            "model": model,
            "score": shorten(version.mean(metric)),
            "gap": shorten(standing.gap.value),
            "gap_low": shorten(standing.gap.low),
            "gap_high": shorten(standing.gap.high),
            "standing": standing.verdict,
        }
        for ((revision, model), version), standing in zip(candidates.items(), found.values(), strict=True)
    ]
    changed = dict.fromkeys(key for revision in revisions[1:] for key in first.changed_params(revision))
    return {
        "revisions": [revision.name for revision in revisions],
        "warnings": warnings_for(*revisions),
        "params": {key: [revision.shown_param(key) for revision in revisions] for key in changed},
        "metric": metric,
        "unpaired": unpaired,
        "standings": sorted(rows, key=lambda row: (row["score"] is None, -info.direction * (row["score"] or 0))),
        "corrected": shorten(corrected),
        "metrics": {metric: {"title": info.title, "has_units": info.has_units}},
    }


def _distinct_models(revisions: list[Revision]) -> dict[tuple[str, str], Version]:
    """By revision and name. A model that did not change is one candidate, under the first revision that has it."""
    distinct: dict[tuple[str, str], Version] = {}
    for revision in revisions:
        for name in revision.trials:
            version = revision.version(name)
            if version and not any(other.name == name and same_trials(other, version) for other in distinct.values()):
                distinct[revision.name, name] = version
    return distinct


def as_text(found: dict[str, Any], printer: Printer) -> str:
    """The params that differ, the standings, and what to expect of the leader."""
    metric, rows = found["metrics"][found["metric"]], found["standings"]
    style = number_style([row["score"] for row in rows], metric["has_units"])
    table = [["revision", "model", metric["title"], "gap", "95% interval", "standing"]]
    for row in rows:
        gap = [number(row["gap"], f"+{style}"), interval(row["gap_low"], row["gap_high"], style)]
        table.append([row["revision"], row["model"], number(row["score"], style), *gap, row["standing"] or "-"])
    sentences = ["The gap is how far a model is behind the best of the others."]
    if found["corrected"] is not None:
        sentences.append(
            f"Picking the best of {len(rows)} models can flatter it. Allowing for that, expect about "
            f"{number(found['corrected'], style)} from {rows[0]['model']} in {rows[0]['revision']} on new data."
        )
    sentences += [f"{name} is left out: {reason}." for name, reason in found["unpaired"].items()]
    parts = [*map(printer.text, found["warnings"]), printer.params(found["revisions"], found["params"])]
    return "\n\n".join([*parts, printer.table(table), *map(printer.text, sentences)])
