"""The files that heldout gives a study, from its templates."""

import json
import re
import sysconfig
from pathlib import Path
from typing import Any

import jinja2

from heldout.core.task import Task
from heldout.core.yaml_text import parse_yaml
from heldout.inference.tables import TABLES
from heldout.project import paths
from heldout.project.environment.library import build_wheel
from heldout.project.environment.pins import pins_text

PIPELINE_TEMPLATE = "pipeline.yaml"
# Templates go by other names, so that git and DVC do not act on them inside the library.
LINE_FILES = {".gitignore": "git.ignore", ".gitattributes": "git.attributes", ".dvcignore": "dvc.ignore"}


def template(name: str) -> str:
    return (paths.TEMPLATES / name).read_text(encoding="utf-8")


def render(text: str, /, **values: Any) -> str:
    """Fill in a template's text. It may include a file by its path within the library."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(paths.LIBRARY),
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["yaml"] = _as_yaml
    return environment.from_string(text).render(values, python=sysconfig.get_python_version())


def render_pipeline(text: str, task: Task) -> str:
    """dvc.yaml from its template. The section of models, the curves and the pictures are the task's."""
    return render(text, task=task, tables=TABLES, curves=task.scoring.curves, pictures=task.reporting.pictures)


def plot_template(task: Task) -> bytes:
    """The chart that `dvc plots` draws for each curve."""
    return render(template("plot_template.json"), task=task).encode()


def fixed_files(task: Task) -> dict[Path, bytes]:
    """What is the same in every study of a task."""
    return (
        stage_files()
        | starting_files()
        | {Path(path): template(name).encode() for path, name in LINE_FILES.items()}
        | {
            Path(".dvc/config"): template("dvc.config").encode(),
            paths.PIPELINE: render_pipeline(template(PIPELINE_TEMPLATE), task).encode(),
            paths.PLOT_TEMPLATE: plot_template(task),
        }
    )


def stage_files() -> dict[Path, bytes]:
    """The scripts under stages/."""
    stages = sorted((paths.TEMPLATES / paths.STAGES).glob("*.py"))
    return {paths.STAGES / file.name: template(f"{paths.STAGES}/{file.name}").encode() for file in stages}


def starting_files() -> dict[Path, bytes]:
    """Files that are the user's to change. DVC needs src/ to exist, and git keeps no empty folder."""
    return {
        paths.SRC / "README.md": template("src.md").encode(),
        paths.WORKFLOW: render(template("workflow.yml")).encode(),
    }


def pinning_files(earlier_pins: str = "") -> dict[Path, bytes]:
    """All that a colleague needs to install this very environment."""
    name, wheel = build_wheel()
    return {paths.WHEELS / name: wheel, paths.PINS: pins_text(name, earlier_pins).encode()}


def _as_yaml(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_as_yaml, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_yaml(key)}: {_as_yaml(item)}" for key, item in value.items()) + "}"
    is_plain = isinstance(value, str) and re.fullmatch(r"[A-Za-z][\w./-]*(:\w+)?", value) and parse_yaml(value) == value
    return value if is_plain else json.dumps(value, ensure_ascii=False)
