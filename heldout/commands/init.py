"""`heldout init`: a new git and DVC repository with its own copy of the pipeline."""

import contextlib
import re
import shlex
import shutil
import signal
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from heldout.base.errors import HeldoutError
from heldout.base.yaml_text import parse_yaml
from heldout.commands import starter
from heldout.commands.tools import dvc, git
from heldout.config import parse_dataset
from heldout.readers.names import find_column
from heldout.resampling.splitters.random import draw_splits
from heldout.sources.fetch import read_file
from heldout.store import paths
from heldout.store.files import write_bytes
from heldout.table.missing import mark_missing
from heldout.table.prepare import prepare
from heldout.table.typed import Table

_LIBRARY = Path(__file__).parents[1]
# A wheel carries these inside the package (see pyproject.toml); a checkout or a study has them beside it.
_PIPELINE = _LIBRARY / "pipeline" if (_LIBRARY / "pipeline").is_dir() else _LIBRARY.parent
PIPELINE_FILES = (
    *(".dvc/config", ".dvcignore", ".gitattributes", ".gitignore", "data/input/README.md"),
    *("dvc.yaml", "params.yaml", "plots/template.json", "requirements.txt", "stages"),
)


def dataset_keys(options: dict[str, Any], assignments: list[str]) -> dict[str, Any]:
    """The dataset's keys from the command line: the named options, then each --set KEY=VALUE."""
    keys = {key: value for key, value in options.items() if value is not None}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals or key == "source":
            raise HeldoutError(f"--set takes a dataset key and its value, such as header=true, not {assignment!r}.")
        keys[key] = value if key == "separator" else parse_yaml(value, f"the value of --set {key}")
    return keys


def init(directory: Path, data: Path | None, keys: dict[str, Any]) -> None:
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise HeldoutError(f"{directory} already exists, and heldout never overwrites. Choose a new or empty folder.")
    if data is None and keys:
        raise HeldoutError(f"--{next(iter(keys))} describes a table, so it needs --data FILE.")
    params, source, understood = (_PIPELINE / paths.PARAMS).read_text(encoding="utf-8"), None, ""
    if data is not None:
        name = starter.safe_name(data.name.partition(".")[0], "table")
        suffixes = "".join(
            suffix for suffix in data.suffixes[-2:] if re.fullmatch(r"\.(?!dvc|md|partial)\w+", suffix, re.A)
        )
        source = paths.INPUT / (
            data.name if re.fullmatch(r"\w[\w-]*" + re.escape(suffixes), data.name, re.A) else name + suffixes
        )
        entry, table, understood = _understand(data, source, keys, name)
        params = starter.starter_params(params, name, entry, len(table.labels))

    with _undone_on_failure(directory):
        _copy_pipeline(directory)
        write_bytes(directory / paths.PARAMS, params.encode())
        readme = starter.README.format(
            name=starter.safe_name(directory.resolve().name, "study"),
            source=f"`{source.as_posix()}`" if source else "the NHANES diabetes table",
            pull=starter.PULL if source else "",
        )
        write_bytes(directory / "README.md", readme.encode())
        git("init", "--quiet", cwd=directory)
        if data and source:
            shutil.copyfile(data, directory / source)
            dvc("add", source.as_posix(), cwd=directory)
        _commit(directory)
    print(f"{understood}\n\nMade {directory}. Next:\n\n  cd {shlex.quote(str(directory))}\n  dvc repro".lstrip())


def _understand(data: Path, source: Path, keys: dict[str, Any], name: str) -> tuple[dict[str, Any], Table, str]:
    """Read the table as the study will. Return its entry for params.yaml, the table, and a description."""
    if "label" not in keys:
        raise HeldoutError("--data needs --label COLUMN: the name or position of the column to predict.")
    if not data.is_file():
        raise HeldoutError(f"there is no file {data}. Give --data the path of your table.")
    where = f"datasets.{name}"
    entry = {"source": source.as_posix(), "label": keys["label"], "zero_is_missing": []} | keys
    try:
        dataset = replace(parse_dataset(entry, where), source=str(data))
        table, card = prepare(read_file(data), dataset, where)
        table = mark_missing(table, dataset, where)
    except HeldoutError as error:
        message = re.sub(rf"{where}\.(label|positive|drop|group)\b", r"--\1", str(error)).replace(f"{where}.", "--set ")
        hint = " With init, give such a key as --set KEY=VALUE." if "`" in message else ""
        raise HeldoutError(message + hint) from None
    # Refuse now a table that `dvc repro` could not split.
    try:
        next(draw_splits(table.labels, table.groups, trials=1, test_fraction=0.2, stratify=True, seed=0))
    except HeldoutError:
        raise HeldoutError(
            f"{data} has too few rows to hold some out. Some class needs five rows or more, in two groups or more."
        ) from None

    def as_written(column: Any) -> int | str:
        """The file's own name for a column, or its position where a name would not single it out."""
        names = table.schema.columns
        index = find_column(names, column, "", "")
        return (
            names[index] if names[index] and names.count(names[index]) == 1 and "${" not in names[index] else index + 1
        )

    entry |= {key: as_written(entry[key]) for key in ("label", "group") if entry.get(key) is not None}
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


def _copy_pipeline(directory: Path) -> None:
    skipped = shutil.ignore_patterns("__pycache__", "pipeline")
    shutil.copytree(_LIBRARY, directory / "heldout", ignore=skipped, copy_function=shutil.copyfile)
    for name in PIPELINE_FILES:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        if (_PIPELINE / name).is_dir():
            shutil.copytree(_PIPELINE / name, directory / name, ignore=skipped, copy_function=shutil.copyfile)
        else:
            shutil.copyfile(_PIPELINE / name, directory / name)


def _commit(directory: Path) -> None:
    git("add", "--all", cwd=directory)
    # DVC's experiments are commits too, so where git knows no user, this repository gets a stand-in.
    for key, stand_in in [("user.name", "heldout"), ("user.email", "heldout@localhost")]:
        if not git("config", key, cwd=directory, may_fail=True):
            git("config", key, stand_in, cwd=directory)
    git("commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message", "Start the study", cwd=directory)
