"""params.yaml."""

from typing import Any

from heldout.base.yaml_text import parse_yaml
from heldout.config import Params, parse_params
from heldout.store import format_1, paths
from heldout.store.files import read_if_there
from heldout.store.origin import Read


def load_params() -> Params:
    return parse_params(read_params(read_if_there))


def read_params(read: Read) -> Any:
    """Plain values, with the meaning that they have for the release that the study belongs to."""
    content = read(paths.PARAMS)
    return parse_yaml(format_1.params(content) if format_1.is_study(read) else content)
