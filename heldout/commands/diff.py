"""`heldout diff`: which params changed between two versions of a study, and whether it made a real difference."""

import json
import re
from typing import Any

import numpy as np

from heldout.base.errors import HeldoutError
from heldout.base.rounding import rounded
from heldout.base.text import aligned
from heldout.commands.revisions import Revision, load_revision
from heldout.config import Score
from heldout.evaluation.comparisons import judge
from heldout.evaluation.metrics import METRICS, mean_of_defined
from heldout.evaluation.tables import comparison_row

# plots/trials.csv keeps six decimals, so a constant change can come back varying by this much.
_STORED_PRECISION = 2.5e-6


def diff(old_name: str, new_name: str, form: str | None) -> None:
    changes = compare(load_revision(old_name), load_revision(new_name))
    print(json.dumps(changes, indent=2) if form == "json" else _as_text(changes, markdown=form == "md"))


def compare(old: Revision, new: Revision) -> dict[str, Any]:
    metric, rope = new.params.get("score.metric", Score.metric), new.params.get("score.rope", Score.rope)
    if not (isinstance(metric, str) and metric in METRICS and isinstance(rope, int | float)):
        raise HeldoutError(f"score.metric or score.rope is not valid in {new.name}. `dvc repro` says what to fix.")
    unpaired = _why_unpaired(old, new)
    classifiers: dict[str, dict[str, Any]] = {}
    differences = {}
    for name in new.trials | old.trials:
        before, after = old.trials.get(name), new.trials.get(name)
        means = [mean_of_defined(side[metric]) if side else np.nan for side in (before, after)]
        entry = classifiers[name] = {"old": rounded(means[0]), "new": rounded(means[1])}
        entry |= {
            "difference": rounded(means[1] - means[0]),
            "low": None,
            "high": None,
            "p_holm": None,
            "verdict": None,
        }
        if not (before and after):
            entry["verdict"] = None if not (old.trials and new.trials) else "added" if after else "removed"
        elif unpaired:
            continue
        elif all(np.array_equal(before[key], after[key], equal_nan=True) for key in before.keys() & after.keys()):
            entry["verdict"] = "unchanged"
        else:
            change = after[metric] - before[metric]
            differences[name, name] = (
                np.full(len(change), change.mean()) if np.ptp(change) < _STORED_PRECISION else change
            )
    if new.pairing:
        for comparison in judge(differences, metric, new.pairing.test_to_train, rope):
            entry = classifiers[comparison.first]
            entry |= {key: value for key, value in comparison_row(comparison).items() if key in entry}

    keys = [key for key in old.params | new.params if old.params.get(key) != new.params.get(key)]
    return {
        "old": old.name,
        "new": new.name,
        "warnings": [side.warning for side in (old, new) if side.warning],
        "params": {key: {"old": old.params.get(key), "new": new.params.get(key)} for key in keys},
        "metric": metric,
        "unpaired": unpaired,
        "classifiers": classifiers,
    }


def _why_unpaired(old: Revision, new: Revision) -> str | None:
    a, b = old.pairing, new.pairing
    if a is None or b is None:
        return f"{old.name if a is None else new.name} has no results. Run `dvc repro`, and commit what it writes"
    if a.rows != b.rows:
        return "the two sides have different rows, so their trials cannot be paired"
    if a.labels != b.labels:
        return "the two sides have different labels, so their trials cannot be paired"
    if a.splits != b.splits:
        return "the two sides have different splits, so their trials cannot be paired"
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

    sides = [changes["old"], changes["new"]]
    params = [[key, shown(change["old"]), shown(change["new"])] for key, change in changes["params"].items()]
    parts = [*map(plain, changes["warnings"]), table([["param", *sides], *params]) if params else "No params changed."]
    rows = [
        [
            name,
            *(shown(entry[side], ".4f") for side in ("old", "new")),
            shown(entry["difference"], "+.4f"),
            "-" if entry["low"] is None else f"{entry['low']:+.4f} to {entry['high']:+.4f}",
            entry["verdict"] or "-",
        ]
        for name, entry in changes["classifiers"].items()
    ]
    if rows:
        parts.append(table([[METRICS[changes["metric"]].title, *sides, "change", "95% interval", "verdict"], *rows]))
    if changes["unpaired"]:
        parts.append(plain(f"No verdict: {changes['unpaired']}."))
    return "\n\n".join(parts)
