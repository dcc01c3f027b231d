"""Read and edit params.yaml."""

import re
from typing import Any

import yaml

from heldout.core.config import Params, parse_params
from heldout.core.yaml_text import parse_yaml
from heldout.project import paths
from heldout.project.migrations import format_1, format_2
from heldout.project.snapshot import WORKSPACE, Snapshot
from heldout.tasks import TASKS

_DATE = re.compile(r"\d{4}-\d\d?-\d\d?([Tt ][\d:.+ Z-]+)?")


def load_params() -> Params:
    """The workspace's params, typed and checked."""
    return parse_params(read_params(WORKSPACE), TASKS.values())


def read_params(snapshot: Snapshot) -> Any:
    """Plain values, which mean today what the file meant to the release that the study belongs to."""
    return parse_yaml(migrated_params(snapshot))


def migrated_params(snapshot: Snapshot) -> bytes:
    """The content of params.yaml. For a study of an earlier release, what has changed its meaning is written out."""
    content = snapshot.read(paths.PARAMS)
    if format_1.is_study(snapshot):
        return format_2.migrate_params(format_1.migrate_params(content))
    return format_2.migrate_params(content) if format_2.is_study(snapshot) else content


def with_dates_quoted(text: str) -> str:
    """heldout reads 1900-01-01 as text. DVC reads it as a date, and then stops with an "unexpected error"."""
    for token in reversed(list(yaml.scan(text, yaml.SafeLoader))):
        if isinstance(token, yaml.ScalarToken) and token.plain and _DATE.fullmatch(token.value):
            text = f'{text[: token.start_mark.index]}"{token.value}"{text[token.end_mark.index :]}'
    return text
