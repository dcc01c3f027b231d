"""Edit stages in the text of dvc.yaml, leaving every other line and comment as it is."""

import textwrap
from typing import Any

import yaml

from heldout.core.yaml_text import parse_yaml


def parse_stages(text: str) -> dict[str, Any]:
    return (parse_yaml(text, "dvc.yaml") or {}).get("stages", {})


def deps_of(stage: dict[str, Any]) -> list[str]:
    return stage.get("do", stage).get("deps", [])


def stage_texts(text: str) -> dict[str, str]:
    lines = text.splitlines(keepends=True)
    return {name: textwrap.dedent("".join(lines[span])) for name, span in _spans(text).items()}


def with_deps(name: str, stage: dict[str, Any], deps: list[str]) -> str:
    """The text of a stage with other deps."""
    changed = stage | ({"do": stage["do"] | {"deps": deps}} if "do" in stage else {"deps": deps})
    return yaml.safe_dump({name: changed}, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110)


def replace_stages(text: str, stages: dict[str, str]) -> str:
    """Put these texts in the place of the stages of their names. New ones go first, and an empty one removes."""
    lines, spans = text.splitlines(keepends=True), _spans(text)
    first = min(span.start for span in spans.values())
    indent = lines[first][: len(lines[first]) - len(lines[first].lstrip())]
    for name, span in reversed(spans.items()):
        if stages.get(name):
            lines[span] = [textwrap.indent(stages[name], indent)]
        elif name in stages:
            del lines[span.start : span.stop + (lines[span.stop : span.stop + 1] == ["\n"])]
    lines[first:first] = [
        textwrap.indent(new, indent) + "\n" for name, new in stages.items() if new and name not in spans
    ]
    return "".join(lines)


def _spans(text: str) -> dict[str, slice]:
    """Each stage's lines, without the comments and blank lines that follow it."""
    lines, spans = text.splitlines(), {}
    stages = next(value for key, value in yaml.compose(text, yaml.SafeLoader).value if key.value == "stages")
    for key, value in stages.value:
        end = value.end_mark
        stop = end.line + bool(end.line < len(lines) and lines[end.line][: end.column].strip())
        while not lines[stop - 1].strip() or lines[stop - 1].lstrip().startswith("#"):
            stop -= 1
        spans[key.value] = slice(key.start_mark.line, stop)
    return spans
