"""The files that heldout gives a study, from its templates."""

import json
import re
import shlex
import sys
from pathlib import Path
from typing import Any

import jinja2

from heldout.core.files import write_bytes
from heldout.core.yaml_text import parse_yaml
from heldout.project import paths
from heldout.project.library import build_wheel
from heldout.project.pins import pins_text
from heldout.project.programs import git

PIPELINE_TEMPLATE = "pipeline.yaml"
# Templates go by other names, so that git and DVC do not act on them here.
LINE_FILES = {".gitignore": "git.ignore", ".gitattributes": "git.attributes", ".dvcignore": "dvc.ignore"}
_OTHER_FILES = {".dvc/config": "dvc.config", "dvc.yaml": PIPELINE_TEMPLATE, "plots/template.json": "plot_template.json"}


def template(name: str) -> str:
    return (paths.TEMPLATES / name).read_text(encoding="utf-8")


def render(name: str, /, **values: Any) -> str:
    environment = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined)
    environment.filters["yaml"] = _as_yaml
    return environment.from_string(template(name)).render(values)


def fixed_files() -> dict[Path, bytes]:
    """What is the same in every study."""
    return stage_files() | {Path(path): template(name).encode() for path, name in (LINE_FILES | _OTHER_FILES).items()}


def stage_files() -> dict[Path, bytes]:
    stages = sorted((paths.TEMPLATES / paths.STAGES).glob("*.py"))
    return {paths.STAGES / file.name: template(f"{paths.STAGES}/{file.name}").encode() for file in stages}


def pinning_files(earlier_pins: str = "") -> dict[Path, bytes]:
    """All that a colleague needs to install this very environment."""
    name, wheel = build_wheel()
    return {paths.WHEELS / name: wheel, paths.PINS: pins_text(name, earlier_pins).encode()}


def install_hook(root: Path) -> None:
    """Have `git checkout` bring the table along, unless the user has such a hook, or a shared folder of hooks."""
    hook = root / ".git/hooks/post-checkout"
    if (root / ".git").is_dir() and not hook.exists() and not git("config", "core.hooksPath", cwd=root, may_fail=True):
        python = shlex.quote(Path(sys.executable).as_posix())
        write_bytes(hook, render("post-checkout.sh", python=python, note=paths.UNSWAPPED.as_posix()).encode())
        hook.chmod(0o755)


def _as_yaml(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_as_yaml, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_yaml(key)}: {_as_yaml(item)}" for key, item in value.items()) + "}"
    is_plain = isinstance(value, str) and re.fullmatch(r"[A-Za-z][\w./-]*(:\w+)?", value) and parse_yaml(value) == value
    return value if is_plain else json.dumps(value, ensure_ascii=False)
