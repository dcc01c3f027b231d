"""Tables and figures for the terminal, or as Markdown."""

import json
import math
import re
from dataclasses import dataclass
from typing import Any

from heldout.core.terminal import aligned


@dataclass(frozen=True)
class Printer:
    markdown: bool

    def text(self, text: str) -> str:
        """In Markdown, a user's names stay text."""
        return re.sub(r"([\\`*\[\]<>|&~$]|\b_|_\b)", r"\\\1", text) if self.markdown else text

    def table(self, rows: list[list[str]]) -> str:
        """The first row is the header."""
        if not self.markdown:
            return aligned(rows)
        lines = ["| " + " | ".join(map(self.text, row)) + " |" for row in rows]
        return "\n".join([lines[0], "|" + " --- |" * len(rows[0]), *lines[1:]])

    def params(self, revisions: list[str], values: dict[str, list[Any]]) -> str:
        """Each param's value in each revision."""
        rows = [[key, *map(_param, row)] for key, row in values.items()]
        return self.table([["param", *revisions], *rows]) if rows else "No params changed."


def number_style(scores: list[float | None], has_units: bool) -> str:
    """A format for these scores and their differences: four decimals, or five digits for a metric with units."""
    size = max((abs(score) for score in scores if score), default=1)
    if not has_units:
        return ".4f"
    return f",.{max(0, 4 - math.floor(math.log10(size)))}f" if 1e-3 <= size < 1e12 else ".4g"


def number(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)


def interval(low: float | None, high: float | None, style: str) -> str:
    return "-" if low is None or high is None else f"{low:+{style}} to {high:+{style}}"


def _param(value: Any) -> str:
    return "-" if value is None else json.dumps(value, ensure_ascii=False).strip('"')
