"""`heldout diff`: what changed between versions of a study, and whether it made a real difference.

`changes` compares two revisions, and `standings` three or more. Both ask `pairing` whether the revisions tested the
same rows, and use `printing` for their tables.
"""

import json
from typing import Any

from heldout.commands.diff import changes, standings
from heldout.commands.diff.printing import Printer
from heldout.commands.revisions import WORKSPACE_NAME, load_revision


def diff(names: list[str], form: str | None) -> None:
    """Print the comparison as text, or in the `form` md or json."""
    found = compare_revisions(*names)
    as_text = standings.as_text if "standings" in found else changes.as_text
    print(json.dumps(found, indent=2) if form == "json" else as_text(found, Printer(markdown=form == "md")))


def compare_revisions(first: str = "HEAD", second: str = WORKSPACE_NAME, *more: str) -> dict[str, Any]:
    """The comparison as --json prints it: the changes between two revisions, or the standings among several."""
    if more:
        return standings.among([load_revision(name) for name in dict.fromkeys([first, second, *more])])
    return changes.between(load_revision(first), load_revision(second))
