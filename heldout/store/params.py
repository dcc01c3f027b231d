"""params.yaml."""

from heldout.base.yaml_text import parse_yaml
from heldout.config import Params, parse_params
from heldout.store import paths


def load_params() -> Params:
    return parse_params(parse_yaml(paths.PARAMS.read_bytes()))
