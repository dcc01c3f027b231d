"""`heldout init`: a new git and DVC repository for one table, pinned to this environment."""

import contextlib
import re
import shlex
import shutil
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from heldout import __version__
from heldout.commands import starter
from heldout.core.config import Split, parse_dataset, possible_tasks
from heldout.core.errors import HeldoutError
from heldout.core.files import write_bytes
from heldout.core.table import Table
from heldout.core.yaml_text import parse_yaml
from heldout.data.columns.missing import mark_missing
from heldout.data.prepare import prepare
from heldout.data.readers.names import find_column
from heldout.data.sources.fetch import fetch, is_file, read_file
from heldout.project import git_setup, paths, scaffold
from heldout.project.programs import dvc, git
from heldout.splitting import draw_trials
from heldout.tasks import TASKS

OPTIONS = ("label", "positive", "drop", "group")  # the dataset keys that have an option of their own
_BUILT_IN_DATASETS: dict[str, dict[str, Any]] = {
    "nhanes": {
        "source": "builtin:nhanes",
        "label": "diabetes",
        "zero_is_missing": ["pulse", "glucose", "diastolic", "waist", "hdl", "bmi", "cholesterol"],
    },
    "pima": {"source": "builtin:pima", "label": "diabetes", "zero_is_missing": [3, 4, 6, 8]},
}


def dataset_keys(options: dict[str, Any], assignments: list[str]) -> dict[str, Any]:
    """The dataset's keys from the command line: the named options, then each --set KEY=VALUE."""
    keys = {key: value for key, value in options.items() if value is not None}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals or key == "source":
            raise HeldoutError(f"--set takes a dataset key and its value, such as header=true, not {assignment!r}.")
        keys[key] = value if key in ("separator", "external") else _typed_value(value)
    return keys


def _typed_value(text: str) -> Any:
    """YAML, except that a shell has often taken the quotes off: `[*, ?]` is a list of two marks."""
    if re.fullmatch(r"\[[^\'\"]+\]", text):
        return [_typed_value(item.strip()) for item in text[1:-1].split(",")]
    try:
        value = parse_yaml(text)
    except HeldoutError:
        return text
    return text if isinstance(value, dict) or (isinstance(value, list) and not text.startswith("[")) else value


def init(directory: Path, data: Path | None, keys: dict[str, Any]) -> None:
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise HeldoutError(f"{directory} already exists, and heldout never overwrites. Choose a new or empty folder.")
    if data is None and keys:
        raise HeldoutError(f"--{next(iter(keys))} describes a table, so it needs --data FILE.")
    if data is None:
        datasets, copies, understood = _BUILT_IN_DATASETS, {}, ""
        table, _ = prepare(
            fetch("builtin:nhanes"), parse_dataset(datasets["nhanes"], "nhanes"), "nhanes", [*TASKS.values()]
        )
    else:
        name, copies = starter.safe_name(data.name.partition(".")[0], "table"), _copies(data, keys.get("external"))
        entry, table, understood = _understand(data, keys, name)
        datasets = {name: entry | {key: copy.as_posix() for key, (_, copy) in copies.items()}}

    task, models = table.task, table.task.learning.default_entries(table)
    params = scaffold.render(scaffold.template("params.yaml.jinja"), task=task, datasets=datasets, models=models)
    readme = scaffold.render(
        scaffold.template("readme.md"),
        task=task,
        name=starter.safe_name(directory.resolve().name, "study"),
        source=f"`{copies['source'][1].as_posix()}`" if copies else "the NHANES diabetes table",
        pull=bool(copies),
        version=__version__,
    )
    texts = {paths.PARAMS: params, Path("README.md"): readme}
    if not copies:
        texts[paths.INPUT / "README.md"] = scaffold.template("input.md")
    files = (
        scaffold.fixed_files(task) | scaffold.pinning_files() | {path: text.encode() for path, text in texts.items()}
    )
    with _undone_on_failure(directory):
        for path, content in files.items():
            write_bytes(directory / path, content)
        # DVC's experiments need these formats, which are not the defaults of every git.
        git("-c", "init.defaultRefFormat=files", "init", "--quiet", "--object-format=sha1", cwd=directory)
        (directory / paths.INPUT).mkdir(parents=True, exist_ok=True)
        for original, copy in copies.values():
            shutil.copyfile(original, directory / copy)
        if copies:
            dvc("add", *(copy.as_posix() for _, copy in copies.values()), cwd=directory)
        _commit(directory)
        git_setup.install_hook(directory)
        git_setup.install_merge_driver(directory)
    print(f"{understood}\n\nMade {directory}. Next:\n\n  cd {shlex.quote(str(directory))}\n  dvc repro".lstrip())


def _copies(data: Path, external: Any) -> dict[str, tuple[Path, Path]]:
    """By its key, each of the user's files with its place in the study."""
    copies = {"source": (data, paths.INPUT / starter.safe_file_name(data))}
    if isinstance(external, str) and is_file(external):
        name = starter.safe_file_name(Path(external))
        is_taken = name.lower() == copies["source"][1].name.lower()
        copies["external"] = Path(external), paths.INPUT / (f"external_{name}" if is_taken else name)
    return copies


def _understand(data: Path, keys: dict[str, Any], name: str) -> tuple[dict[str, Any], Table, str]:
    """Read the table as the study will. Return its entry for params.yaml, the table, and a description."""
    if "label" not in keys:
        raise HeldoutError("--data needs --label COLUMN: the name or position of the column to predict.")
    if not data.is_file():
        raise HeldoutError(f"there is no file {data}. Give --data the path of your table.")
    where = f"datasets.{name}"
    entry = {"source": str(data), "label": keys["label"], "zero_is_missing": []} | keys
    try:
        dataset = parse_dataset(entry, where)
        external = fetch(dataset.external) if dataset.external else None
        table, card = prepare(
            read_file(data), dataset, where, possible_tasks(TASKS.values(), (), dataset, where), external=external
        )
        table = mark_missing(table, dataset, where)
    except HeldoutError as error:
        message = re.sub(rf"{where}\.({'|'.join(OPTIONS)})\b", r"--\1", str(error)).replace(f"{where}.", "--set ")
        hint = " With init, give such a key as --set KEY=VALUE." if "`" in message and "--set" not in message else ""
        raise HeldoutError(message + hint) from None
    try:
        next(iter(draw_trials(table, Split())))
    except HeldoutError as error:
        raise HeldoutError(f"{data} cannot be split into training and test rows: {error}") from None

    def as_written(column: Any) -> int | str:
        """The file's own name for a column, or its position where a name would not single it out."""
        names = table.schema.columns
        index = find_column(names, column, "", "")
        return (
            names[index] if names[index] and names.count(names[index]) == 1 and "${" not in names[index] else index + 1
        )

    entry |= {key: as_written(entry[key]) for key in ("label", "group", "time") if entry.get(key) is not None}
    entry |= {"drop": list(map(as_written, dataset.drop))} if dataset.drop else {}
    return entry, table, starter.describe(table, card)


@contextlib.contextmanager
def _undone_on_failure(directory: Path) -> Iterator[None]:
    """Make `directory`, which is absent or empty, and put things back as they were if the block fails."""
    made = [folder for folder in (directory.resolve(), *directory.resolve().parents) if not folder.exists()]
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        directory.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for path in made[-1:] or list(directory.iterdir()):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            elif path.exists():
                path.unlink()
        raise


def _commit(directory: Path) -> None:
    git("add", "--all", cwd=directory)
    # DVC's experiments are commits too, so where git knows no user, this repository gets a stand-in.
    for key, stand_in in [("user.name", "heldout"), ("user.email", "heldout@localhost")]:
        if not git("config", key, cwd=directory, may_fail=True):
            git("config", key, stand_in, cwd=directory)
    git("commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message", "Start the study", cwd=directory)
