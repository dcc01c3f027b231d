"""params.yaml."""

from typing import Any

from heldout.core.config import Params, parse_params
from heldout.core.files import read_if_there
from heldout.core.yaml_text import parse_yaml
from heldout.project import format_1, paths
from heldout.project.origin import Read
from heldout.tasks import TASKS


def load_params() -> Params:
    return parse_params(read_params(read_if_there), TASKS.values())


def read_params(read: Read) -> Any:
    """Plain values, with the meaning that they have for the release that the study belongs to."""
    content = read(paths.PARAMS)
    return parse_yaml(format_1.params(content) if format_1.is_study(read) else content)
