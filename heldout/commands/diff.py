"""`heldout diff`: which params changed between two versions of a study, and whether it made a real difference."""

import json
import re
from typing import Any

import numpy as np

from heldout.commands.revisions import Revision, load_revision
from heldout.core.config import Score
from heldout.core.errors import HeldoutError, listing
from heldout.core.rounding import rounded
from heldout.core.terminal import aligned
from heldout.inference.comparisons import judge
from heldout.inference.metrics import ALL_METRICS, METRICS
from heldout.inference.pairing import Version, change
from heldout.inference.tables import comparison_row

Entry = dict[str, Any]  # one classifier's change in one metric, as --json prints it


def diff(old_name: str, new_name: str, form: str | None) -> None:
    """Print the changes as text, or in the `form` md or json."""
    changes = compare(load_revision(old_name), load_revision(new_name))
    print(json.dumps(changes, indent=2) if form == "json" else _as_text(changes, markdown=form == "md"))


def compare(old: Revision, new: Revision) -> dict[str, Any]:
    """The changes, as --json prints them."""
    metric, rope = new.params.get("score.metric", "roc_auc"), new.params.get("score.rope", Score.rope)
    if not (isinstance(metric, str) and metric in METRICS and isinstance(rope, int | float)):
        raise HeldoutError(f"score.metric or score.rope is not valid in {new.name}. `dvc repro` says what to fix.")
    unpaired = _why_unpaired(old, new)
    classifiers: dict[str, Entry] = {}
    changed = {}
    for name in new.trials | old.trials:
        before, after = _version(old, name), _version(new, name)
        entry = classifiers[name] = _entry(before, after, metric) | {"other_metrics": {}}
        if not (before and after):
            if old.trials and new.trials:
                entry["verdict"] = "added" if after else "removed"
        elif not unpaired and _same_trials(before, after):
            entry["verdict"] = "unchanged"
        elif not unpaired:
            changed[name] = before, after

    for key in ALL_METRICS:
        for name, entry in _judged(changed, key, rope).items():
            if key == metric:
                classifiers[name] |= entry
            elif entry["difference"] is not None:
                classifiers[name]["other_metrics"][key] = entry
    return {
        "old": old.name,
        "new": new.name,
        "warnings": [side.warning for side in (old, new) if side.warning],
        "params": old.changed_params(new),
        "metric": metric,
        "unpaired": unpaired,
        "classifiers": classifiers,
    }


def _version(revision: Revision, name: str) -> Version | None:
    return (
        Version(name, revision.trials[name], revision.pairing) if revision.pairing and name in revision.trials else None
    )


def _same_trials(before: Version, after: Version) -> bool:
    shared = before.by_trial.keys() & after.by_trial.keys()
    return all(np.array_equal(before.by_trial[key], after.by_trial[key], equal_nan=True) for key in shared)


def _entry(before: Version | None, after: Version | None, metric: str) -> Entry:
    old, new = (float(side.trials(metric).mean) if side else np.nan for side in (before, after))
    means = {"old": rounded(old), "new": rounded(new), "difference": rounded(new - old)}
    return means | dict.fromkeys(("low", "high", "p_holm", "verdict"))


def _judged(changed: dict[str, tuple[Version, Version]], metric: str, rope: float) -> dict[str, Entry]:
    """Each changed classifier's entry on one metric, with Holm's correction over them."""
    changes = {name: change(*sides, metric) for name, sides in changed.items()}
    allowed = all(allows for _, allows in changes.values())
    entries = {}
    for comparison in judge({(name, name): noise for name, (noise, _) in changes.items()}, metric, rope, allowed):
        figures = {key: comparison_row(comparison)[key] for key in ("low", "high", "p_holm", "verdict")}
        entries[comparison.first] = _entry(*changed[comparison.first], metric) | figures
    return entries


def _why_unpaired(old: Revision, new: Revision) -> str | None:
    """The features may differ in any way: trials pair up as long as they test the same rows on the same labels."""
    a, b = old.pairing, new.pairing
    if a is None or b is None:
        return f"{old.name if a is None else new.name} has no results. Run `dvc repro`, and commit what it writes"
    if old.warning or new.warning:
        return f"the results in {old.name if old.warning else new.name} are out of date"
    if a.rows != b.rows or old.pairing_keys.isdisjoint(new.pairing_keys):
        return "the two sides have different rows, labels or splits, so their trials cannot be paired"
    return None


def _as_text(changes: dict[str, Any], markdown: bool) -> str:
    def plain(text: str) -> str:
        return re.sub(r"([\\`*\[\]<>|&~$]|\b_|_\b)", r"\\\1", text) if markdown else text

    def table(rows: list[list[str]]) -> str:
        if not markdown:
            return aligned(rows)
        lines = ["| " + " | ".join(map(plain, row)) + " |" for row in rows]
        return "\n".join([lines[0], "|" + " --- |" * len(rows[0]), *lines[1:]])

    def shown(value: Any, style: str = "") -> str:
        if value is None:
            return "-"
        return format(value, style) if style else json.dumps(value, ensure_ascii=False).strip('"')

    def figures(entry: Entry) -> list[str]:
        interval = "-" if entry["low"] is None else f"{entry['low']:+.4f} to {entry['high']:+.4f}"
        return [shown(entry["old"], ".4f"), shown(entry["new"], ".4f"), shown(entry["difference"], "+.4f"), interval]

    sides = [changes["old"], changes["new"]]
    params = [[key, shown(values["old"]), shown(values["new"])] for key, values in changes["params"].items()]
    parts = [*map(plain, changes["warnings"]), table([["param", *sides], *params]) if params else "No params changed."]
    columns, classifiers = [*sides, "change", "95% interval", "verdict"], changes["classifiers"]
    if rows := [[name, *figures(entry), _verdict_with_cost(entry)] for name, entry in classifiers.items()]:
        parts.append(table([[METRICS[changes["metric"]].title, *columns], *rows]))
    for name, entry in classifiers.items():
        rows = [
            [ALL_METRICS[key].title, *figures(other), other["verdict"]]
            for key, other in entry["other_metrics"].items()
            if other["verdict"] in ("better", "worse")
        ]
        if rows:
            parts.append(table([[f"{name} also", *columns], *rows]))
    if changes["unpaired"]:
        parts.append(plain(f"No verdict: {changes['unpaired']}."))
    return "\n\n".join(parts)


def _verdict_with_cost(entry: Entry) -> str:
    costs = [ALL_METRICS[key].title for key, other in entry["other_metrics"].items() if other["verdict"] == "worse"]
    if costs and entry["verdict"] != "worse":
        return f"{entry['verdict']}, but worse on {listing(costs)}"
    return entry["verdict"] or "-"
