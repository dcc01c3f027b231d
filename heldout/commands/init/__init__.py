"""`heldout init`: a new git and DVC repository for one table, pinned to this environment.

`options` reads the command line, `names` makes safe file names, `repository` writes the first commit, and `description`
tells the user how the table was read.
"""

import shlex
from pathlib import Path
from typing import Any

from heldout import __version__
from heldout.commands.init.description import describe
from heldout.commands.init.names import safe_file_name, safe_name
from heldout.commands.init.options import as_options
from heldout.commands.init.repository import create_repository
from heldout.core.config import Split, parse_dataset, possible_tasks
from heldout.core.errors import HeldoutError
from heldout.core.table import Table
from heldout.data.card import Card
from heldout.data.columns.missing import mark_missing
from heldout.data.prepare import prepare
from heldout.data.readers.names import find_column
from heldout.data.sources.fetch import fetch, is_file, read_file
from heldout.project import paths, scaffold
from heldout.splitting import draw_trials
from heldout.tasks import TASKS

_BUILT_IN_DATASETS: dict[str, dict[str, Any]] = {
    "nhanes": {
        "source": "builtin:nhanes",
        "label": "diabetes",
        "zero_is_missing": ["pulse", "glucose", "diastolic", "waist", "hdl", "bmi", "cholesterol"],
    },
    "pima": {"source": "builtin:pima", "label": "diabetes", "zero_is_missing": [3, 4, 6, 8]},
}


def init(directory: Path, data: Path | None, keys: dict[str, Any]) -> None:
    """Make a study of the file `data`, or else of NHANES. `keys` are those of its entry under `datasets`."""
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise HeldoutError(f"{directory} already exists, and heldout never overwrites. Choose a new or empty folder.")
    if data is None:
        if keys:
            raise HeldoutError(f"{next(iter(keys))} describes a table, so it needs --data FILE.")
        datasets, copies = _BUILT_IN_DATASETS, {}
        table, card = _read(fetch("builtin:nhanes"), datasets["nhanes"], "nhanes")
    else:
        if "label" not in keys:
            raise HeldoutError("--data needs --label COLUMN: the name or position of the column to predict.")
        if not data.is_file():
            raise HeldoutError(f"there is no file {data}. Give --data the path of your table.")
        name = safe_name(data.name.partition(".")[0], "table")
        entry = {"source": str(data), "label": keys["label"], "zero_is_missing": []} | keys
        table, card = _read(read_file(data), entry, name)
        places = _places(data, keys.get("external"))
        copies = {place: Path(entry[key]) for key, place in places.items()}
        datasets = {name: _with_column_names(entry, table) | {key: place.as_posix() for key, place in places.items()}}

    create_repository(directory, _files(directory, table, datasets, copies), copies)
    if data is not None:
        print(describe(table, card), end="\n\n")
    print(f"Made {directory}. Next:\n\n  cd {shlex.quote(str(directory))}\n  dvc repro")


def _read(content: bytes, entry: dict[str, Any], name: str) -> tuple[Table, Card]:
    """Read and split the table as the study will, so that a fault or a question comes before anything is made."""
    where = f"datasets.{name}"
    with as_options(where):
        dataset = parse_dataset(entry, where)
        tasks = possible_tasks(TASKS.values(), (), dataset, where)
        external = fetch(dataset.external) if dataset.external else None
        table, card = prepare(content, dataset, where, tasks, external=external)
        table = mark_missing(table, dataset, where)
    try:
        next(iter(draw_trials(table, Split())))
    except HeldoutError as error:
        raise HeldoutError(f"{dataset.source} cannot be split into training and test rows: {error}") from None
    return table, card


def _places(data: Path, external: str | None) -> dict[str, Path]:
    """Where the study keeps its copy of each of the user's files, by the file's key."""
    places = {"source": paths.INPUT / safe_file_name(data)}
    if external and is_file(external):
        name = safe_file_name(Path(external))
        is_taken = name.lower() == places["source"].name.lower()
        places["external"] = paths.INPUT / (f"external_{name}" if is_taken else name)
    return places


def _with_column_names(entry: dict[str, Any], table: Table) -> dict[str, Any]:
    """Name columns as the file does, or by their position where a name would not single one out."""
    names = table.schema.columns

    def as_written(column: Any) -> Any:
        if isinstance(column, list):
            return [as_written(item) for item in column]
        index = find_column(names, column, "", "")
        is_usable = names[index] and names.count(names[index]) == 1 and "${" not in names[index]
        return names[index] if is_usable else index + 1

    return entry | {key: as_written(entry[key]) for key in ("label", "group", "time", "drop") if entry.get(key)}


def _files(directory: Path, table: Table, datasets: dict[str, Any], copies: dict[Path, Path]) -> dict[Path, bytes]:
    """All that goes into the first commit, apart from the tables' .dvc files."""
    task = table.task
    params = scaffold.render(
        scaffold.template("params.yaml.jinja"),
        task=task,
        datasets=datasets,
        models=task.learning.default_entries(table),
    )
    readme = scaffold.render(
        scaffold.template("readme.md"),
        task=task,
        name=safe_name(directory.resolve().name, "study"),
        source=f"`{next(iter(copies)).as_posix()}`" if copies else "the NHANES diabetes table",
        pull=bool(copies),
        version=__version__,
    )
    texts = {paths.PARAMS: params, Path("README.md"): readme}
    if not copies:
        texts[paths.INPUT / "README.md"] = scaffold.template("input.md")
    return scaffold.fixed_files(task) | scaffold.pinning_files() | {path: text.encode() for path, text in texts.items()}
