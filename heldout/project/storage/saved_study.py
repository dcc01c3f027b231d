"""A finished study in one file: a zip archive of the files that the pipeline's stages would have written.

Its members are JSON, Parquet, Arrow and skops files, so opening one runs no code of its own, as a pickle would.
"""

import tempfile
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from heldout import __version__
from heldout.core.config import Params
from heldout.core.errors import HeldoutError
from heldout.core.files import read_json, replacing, write_json
from heldout.core.partition import Partition
from heldout.core.stored import FORMAT, check_format
from heldout.core.table import Table
from heldout.data.card import Card
from heldout.inference.results import StudyResults
from heldout.project import paths
from heldout.project.storage.annex import with_annex
from heldout.project.storage.saved_params import load_params, save_params
from heldout.project.storage.splits import StoredSplits, save_splits
from heldout.project.storage.tables import load_card, load_for_training, save_prepared
from heldout.project.storage.trials import load_run, save_run
from heldout.running.runs import ModelRun

_ABOUT = "heldout_study.json"


@dataclass(frozen=True)
class FinishedStudy:
    """All that a study consists of."""

    params: Params
    table: Table
    card: Card
    splits: list[Partition]
    runs: dict[str, ModelRun]
    results: StudyResults
    versions: dict[str, str]  # of the packages that the results come from


@dataclass(frozen=True)
class _About:
    format: int
    heldout: str
    versions: dict[str, str]


def save_study(study: FinishedStudy, path: Path) -> None:
    if path.exists() and not _is_saved_study(path):
        raise HeldoutError(f"{path} exists and is not a saved study, so it was left alone. Choose another name.")
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        write_json(root / _ABOUT, _About(FORMAT, __version__, study.versions))
        save_params(study.params, root)
        save_prepared(study.table, study.card, root)
        save_splits(study.splits, root)
        for name, run in study.runs.items():
            save_run(name, run, root)
        write_json(root / paths.SUMMARY, study.results)
        with replacing(path) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
            for file in sorted(filter(Path.is_file, root.rglob("*"))):
                archive.write(file, file.relative_to(root))


def load_study(path: Path, trusted: Sequence[str]) -> FinishedStudy:
    if not path.is_file():
        raise HeldoutError(f"there is no file {path}. Give the path that you gave to `save`.")
    if not _is_saved_study(path):
        raise HeldoutError(
            f"{path} is not a whole file from a study's `save`. An exported model opens with heldout.predictor.load."
        )
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(path) as archive:
        try:
            archive.extractall(folder)
        except (zipfile.BadZipFile, zlib.error):
            raise HeldoutError(f"{path} is damaged. Use another copy, or run the study again.") from None
        root = Path(folder)
        check_format(read_json(root / _ABOUT, dict)["format"], str(path))
        params = load_params(root, trusted)
        table = with_annex(load_for_training(root), root / paths.ANNEX)
        stored = {name: load_run(name, root) for name in params.models}
        return FinishedStudy(
            params,
            table,
            load_card(root),
            list(StoredSplits(len(table.target), root)),
            {name: replace(run, trials=list(run.trials)) for name, run in stored.items()},
            read_json(root / paths.SUMMARY, params.task.scoring.results_type),
            read_json(root / _ABOUT, _About).versions,
        )


def _is_saved_study(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return _ABOUT in archive.namelist()
