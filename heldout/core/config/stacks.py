"""Write out the members that a stack names, so that its entry can be fitted, and stamped, by itself."""

from typing import Any

from heldout.core.config.keys import Score
from heldout.core.task import Task


def with_members(entry: Any, others: dict[str, Any], score: Score, task: Task) -> Any:
    """A stack's entry with the `others` that it names written out, so that it can be fitted by itself."""
    if not (isinstance(entry, dict) and entry.get("model") == "stack"):
        return entry
    tunes_members = isinstance(entry.get("tune"), dict) and "of" in entry["tune"]
    if "of" not in entry and not tunes_members:
        # Its default members are the study's own models of those names, where the user has changed their settings.
        changed = {name: others[name] for name in task.stack_members if _has_own_settings(name, others.get(name))}
        return with_members(entry | {"of": list(task.stack_members)}, changed, score, task) if changed else entry
    if not isinstance(entry.get("of"), list):
        return entry

    def written_out(member: Any) -> Any:
        if isinstance(member, str) and isinstance(others.get(member), dict):
            rest = {name: other for name, other in others.items() if name != member}
            member = {"name": member, **with_members(others[member], rest, score, task)}
        elif isinstance(member, dict):
            member = with_members(member, others, score, task)
        is_tuned = isinstance(member, dict) and member.get("tune")
        return {"tune_metric": score.metric} | member if is_tuned else member

    return entry | {"of": [written_out(member) for member in entry["of"]]}


def _has_own_settings(name: str, entry: Any) -> bool:
    """Whether an entry is the built-in model of its name, with other settings but on the same columns as a stack."""
    if not isinstance(entry, dict) or entry.get("model") != name:
        return False
    return len(entry) > 1 and not entry.keys() & {"without", "only", "input"}
