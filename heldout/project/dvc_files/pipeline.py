"""Read the stages of dvc.yaml, and edit its text so that every other line and comment stays as it is."""

import textwrap
from typing import Any

import yaml

from heldout.core.yaml_text import parse_yaml

Stage = dict[str, Any]


def parse_stages(text: str) -> dict[str, Stage]:
    return (parse_yaml(text, "dvc.yaml") or {}).get("stages", {})


def deps_of(stage: Stage) -> list[str]:
    """A `foreach` stage keeps these under `do`."""
    return stage.get("do", stage).get("deps", [])


def outs_of(stage: Stage) -> list[str]:
    """An output is written as a path, or as a path with options."""
    body = stage.get("do", stage)
    listed = [*body.get("outs", []), *body.get("metrics", []), *body.get("plots", [])]
    return [out if isinstance(out, str) else next(iter(out)) for out in listed]


def with_deps(name: str, stage: Stage, deps: list[str]) -> str:
    """The text of a stage with other deps."""
    changed = stage | ({"do": stage["do"] | {"deps": deps}} if "do" in stage else {"deps": deps})
    return yaml.safe_dump({name: changed}, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110)


def entry_texts(text: str, section: str) -> dict[str, str]:
    """The text of each entry of `stages` or `plots`, by its name."""
    lines = text.splitlines(keepends=True)
    return {name: textwrap.dedent("".join(lines[span])) for name, span in _spans(text, section).items()}


def replace_entries(text: str, section: str, entries: dict[str, str]) -> str:
    """Put these texts in the place of the entries of their names. New ones go first, and an empty one removes."""
    lines, spans = text.splitlines(keepends=True), _spans(text, section)
    if not spans:
        added = "".join(entries.values())
        return f"{text}\n{section}:\n{textwrap.indent(added, '  ')}" if added else text
    first = min(span.start for span in spans.values())
    indent = lines[first][: len(lines[first]) - len(lines[first].lstrip())]
    for name, span in reversed(spans.items()):
        if entries.get(name):
            lines[span] = [textwrap.indent(entries[name], indent)]
        elif name in entries:
            del lines[span.start : span.stop + (lines[span.stop : span.stop + 1] == ["\n"])]
    lines[first:first] = [textwrap.indent(new, indent) for name, new in entries.items() if name not in spans]
    if not any(entries.get(name, "kept") for name in spans | entries):
        lines.remove(f"{section}:\n")  # DVC refuses an empty section
    return "".join(lines)


def _spans(text: str, section: str) -> dict[str, slice]:
    """Each entry's lines, without the comments and blank lines that follow it."""
    lines, spans = text.splitlines(), {}
    found = next((value for key, value in yaml.compose(text, yaml.SafeLoader).value if key.value == section), None)
    for entry in found.value if found else ():
        if isinstance(entry, yaml.ScalarNode):  # a plot that is only a path
            key = value = entry
        else:
            key, value = entry if isinstance(entry, tuple) else entry.value[0]
        end = value.end_mark
        stop = end.line + bool(end.line < len(lines) and lines[end.line][: end.column].strip())
        while not lines[stop - 1].strip() or lines[stop - 1].lstrip().startswith("#"):
            stop -= 1
        spans[key.value] = slice(key.start_mark.line, stop)
    return spans
