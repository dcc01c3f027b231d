"""The short form of the report, for a terminal or a notebook."""

import html
from collections.abc import Sequence

from heldout.core.terminal import aligned
from heldout.inference.results import StudyResults
from heldout.report.verdict import leaderboard, verdict


def summary(results: StudyResults, findings: Sequence[str]) -> str:
    parts = ["\n".join(findings), aligned(leaderboard(results)), "\n".join(verdict(results))]
    return "\n\n".join(filter(None, parts))


def summary_html(results: StudyResults, findings: Sequence[str]) -> str:
    header, *rows = [[html.escape(cell) for cell in row] for row in leaderboard(results)]
    lines = [f"<p>{html.escape(sentence)}</p>" for sentence in [*verdict(results), *findings]]
    lines += ["<table>", "<tr>" + "".join(f"<th>{cell}</th>" for cell in header) + "</tr>"]
    lines += ["<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows]
    # The classes keep a notebook from reading the dollar signs in a column's name as mathematics.
    return "\n".join(['<div class="tex2jax_ignore mathjax_ignore">', *lines, "</table></div>"])
